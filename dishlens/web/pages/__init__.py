"""One module for each page: its `router` holds the page and the JSON routes that it calls."""
