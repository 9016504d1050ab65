"""schema.org markup in each of its syntaxes, read into plain objects as JSON-LD has them."""
