"""From a name as written to its canonical name."""
