"""Helpers for tests that run servers."""

import os
import shutil
import socket
import time
from contextlib import ExitStack, suppress

import psutil
import pytest

PATIENCE = 900  # Seconds. Only a hang takes this long, however busy the machine is.


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def wait_for(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Waited in vain for {what}."
        time.sleep(0.3)
    return result


def family(pid):
    """A process and all its descendants."""
    with suppress(psutil.NoSuchProcess):
        return [parent := psutil.Process(pid), *parent.children(recursive=True)]
    return []


def kill_family(pid):
    """SIGKILL for all at once, as when a machine fails: they are stopped first, so none reacts to another's end."""
    stopped = set()
    while running := set(family(pid)) - stopped:
        for process in running:
            with suppress(psutil.NoSuchProcess):
                process.suspend()
        stopped |= running
    for process in stopped:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def require_programs(*names, path=None):
    if missing := [name for name in names if not shutil.which(name, path=path)]:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{', '.join(missing)} must be installed")
