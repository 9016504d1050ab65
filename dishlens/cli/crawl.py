"""Commands that collect recipes from sites and saved pages."""

import typer

commands = typer.Typer()
