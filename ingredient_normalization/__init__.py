"""Turn ingredient lines into canonical names, and keep the vocabulary."""
