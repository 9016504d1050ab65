"""Answer questions with trained models."""
