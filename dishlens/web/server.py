"""Listen on an address, and serve the pages there."""

import os
import secrets
import socket
from collections.abc import Callable

import uvicorn

from dishlens.web.app import create_app
from dishlens.web.guard import is_loopback
from pipelines.errors import DishlensError
from pipelines.store.workspace import Workspace

TOKEN_VARIABLE = "DISHLENS_TOKEN"


def serve(workspace: Workspace, host: str, port: int, announce: Callable[[str], None]) -> None:
    """Serve until interrupted. `announce` gets the address to open, which holds the token if one was generated."""
    with _listen(host, port) as listener:
        address, port = listener.getsockname()[:2]
        given = os.environ.get(TOKEN_VARIABLE, "").strip()
        generated = "" if given or is_loopback(address) else secrets.token_urlsafe(24)
        app = create_app(workspace, given or generated)
        shown = socket.gethostname() if address in ("0.0.0.0", "::") else address
        announce(f"http://{f'[{shown}]' if ':' in shown else shown}:{port}/{generated and f'?token={generated}'}")
        # An access log would hold the token.
        config = uvicorn.Config(app, log_level="warning", access_log=False, ws="none", timeout_graceful_shutdown=5)
        uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host.strip("[]"), port), family=family)
    except (OSError, TypeError) as error:  # A host name that cannot be encoded is a TypeError.
        reason = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise DishlensError(f"Cannot listen on {host}, port {port}: {reason}. Try another --port or --host.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Else each answer waits 40 ms for an ACK.
    return listener
