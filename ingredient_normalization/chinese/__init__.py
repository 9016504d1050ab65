"""Read Chinese lines."""
