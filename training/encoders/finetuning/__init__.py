"""Fine-tune a backbone on labelled photos, and use the result as a photo encoder."""
