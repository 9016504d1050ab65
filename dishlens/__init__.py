"""dishlens: recipe and photo datasets, and the models that search and caption them."""
