"""Find the rows of a dataset that a person should look at."""
