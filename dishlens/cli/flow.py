"""Commands that span the stages."""

import typer

commands = typer.Typer()
