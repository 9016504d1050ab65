"""Stored features of photos and texts, and the encoders that compute them."""
