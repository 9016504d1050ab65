"""Fine-tune the backbone on labelled photos."""
