"""Frozen networks that turn photos and texts into features."""
