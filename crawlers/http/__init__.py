"""Polite fetching: where a request may go, when, and what its answer means."""
