"""The curator's decisions, and the queue of doubtful merges."""
