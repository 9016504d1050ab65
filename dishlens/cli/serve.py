"""The command that serves the web pages."""

import sys
from typing import Annotated

import typer

from dishlens.cli.common import Commands, print_result
from pipelines.store.workspace import Workspace

commands = Commands()


@commands.command()
def serve(
    workspace: Workspace,
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="0 takes any free port.")] = 8000,
    host: Annotated[
        str, typer.Option(metavar="H", help="Off loopback, visitors need a token: $DISHLENS_TOKEN, else a new one.")
    ] = "127.0.0.1",
) -> None:
    """Serve the pages: the dataset, curation, search and the report."""
    from dishlens.web import server

    def announce(url: str) -> None:
        print_result({"url": url}, f"Open {url} (Ctrl+C stops the server).")
        sys.stdout.flush()

    server.serve(workspace, host, port, announce)
