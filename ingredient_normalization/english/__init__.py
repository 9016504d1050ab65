"""Read English lines."""
