"""Commands that import recipes and build datasets."""

import typer

commands = typer.Typer()
