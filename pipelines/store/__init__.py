"""The workspace and how things are kept in it: atomic files, stage outputs, ledgers, raw recipes and photos."""
