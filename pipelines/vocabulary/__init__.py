"""Build the ingredient vocabulary, and curate it."""
