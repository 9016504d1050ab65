"""Trained models in a workspace: what they read, how they are stored, and their use."""
