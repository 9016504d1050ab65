"""Look after a workspace: check it, free space, take recipes down, and export a dataset."""
