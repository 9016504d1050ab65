"""Measures of retrieval and of generated titles, as pure functions on plain values."""
