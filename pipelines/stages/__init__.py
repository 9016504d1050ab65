"""One module per stage. The command line and the DAGs call the same functions."""
