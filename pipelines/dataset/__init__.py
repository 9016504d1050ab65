"""Turn raw recipes into dataset versions, and let only sound ones through."""
