"""Turn a site into raw recipes and photos."""
