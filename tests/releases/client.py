"""Use dishlens as a user's program does. Commands run in this process, so that torch is loaded only once."""

import io
import json
import runpy
import sys
import threading
import time
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer


def _main(arguments):
    sys.argv = ["dishlens", *map(str, arguments)]
    try:
        runpy.run_module("dishlens", run_name="__main__")
    except SystemExit as end:
        return end.code or 0
    return 0


def output(*arguments, status=0):
    """What a command prints. It must end with `status`."""
    with redirect_stdout(io.StringIO()) as printed, redirect_stderr(io.StringIO()) as logged:
        found = _main(arguments)
    assert found == status, f"{arguments} ended with {found}, not {status}:\n{printed.getvalue()}{logged.getvalue()}"
    return printed.getvalue()


def lines(*arguments, status=0):
    return list(map(json.loads, output(*arguments, "--json", status=status).splitlines()))


def answer(*arguments, status=0):
    (line,) = lines(*arguments, status=status)
    return line


def serve():
    """Start `dishlens serve`, which lasts as long as this process, and give what it announces."""
    server = threading.Thread(target=_main, args=[["serve", "--port", 0, "--json"]], daemon=True)
    with redirect_stdout(io.StringIO()) as printed:
        server.start()
        while server.is_alive() and not printed.getvalue().endswith("\n"):
            time.sleep(0.05)
    return json.loads(printed.getvalue())


@contextmanager
def mirror(folder):
    """Serve a folder on loopback, and yield its address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()
