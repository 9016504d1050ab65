"""Get recipes and photos into the raw data: from tables, crawls and saved pages."""
