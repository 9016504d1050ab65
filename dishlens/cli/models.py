"""Commands that train, evaluate and use models."""

import typer

commands = typer.Typer()
