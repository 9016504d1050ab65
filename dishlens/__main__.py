"""Lets `python -m dishlens` stand for the command."""

from dishlens.cli import main

main()
