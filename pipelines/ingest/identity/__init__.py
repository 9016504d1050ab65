"""Which source a table belongs to, and which recipe each of its rows is, however it was edited or renamed."""
