"""Write a dataset version for other tools: shards that hold the photos, the vocabulary, and a card."""
