"""The command that serves the web pages."""

import sys
from typing import Annotated

import typer

from dishlens.cli.common import JsonOption, WorkspaceOption, open_workspace, print_result

commands = typer.Typer()


@commands.command()
def serve(
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="0 takes any free port.")] = 8000,
    host: Annotated[
        str, typer.Option(metavar="H", help="Off loopback, visitors need a token: $DISHLENS_TOKEN, else a new one.")
    ] = "127.0.0.1",
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Serve the curation, search and report pages."""
    from dishlens.web import server

    def announce(url: str) -> None:
        print_result({"url": url}, f"Open {url} (Ctrl+C stops the server).", as_json)
        sys.stdout.flush()

    server.serve(open_workspace(workspace), host, port, announce)
