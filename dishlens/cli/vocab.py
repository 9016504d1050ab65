"""Commands that build, use and curate the vocabulary."""

import typer

commands = typer.Typer()
