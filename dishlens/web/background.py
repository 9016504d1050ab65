"""Build in a process of its own, so that the server goes on answering. The process reports in lines of JSON."""

import json
import sqlite3
import subprocess
import sys
import threading
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from pipelines import flow, progress
from pipelines.errors import DishlensError
from pipelines.store.workspace import Workspace

Target = Literal["vocabulary", "dataset"]


@dataclass(frozen=True)
class State:
    """Of the latest build, which has this `number`. `total` is 0 while nothing is counted."""

    number: int = 0
    running: bool = False
    step: str = "Building"
    done: int = 0
    total: int = 0
    error: str = ""


class Builder:
    """One build at a time. Whoever asks for another meanwhile shares the one that runs."""

    def __init__(self, workspace: Workspace) -> None:
        self._root, self._starting = workspace.root, threading.Lock()
        self.state = State()

    def start(self, target: Target) -> None:
        with self._starting:
            if not self.state.running:
                command = [sys.executable, "-P", "-m", __name__, str(self._root), target]
                process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True)
                self.state = State(self.state.number + 1, running=True)
                threading.Thread(target=self._follow, args=[process], daemon=True).start()

    def _follow(self, process: "subprocess.Popen[str]") -> None:
        with process:
            for line in process.stdout or ():
                if line.startswith('{"'):
                    self.state = replace(self.state, **json.loads(line))
        stopped = f"The build stopped with status {process.returncode}. The server's log may say why."
        self.state = replace(self.state, running=False, error=self.state.error or stopped * bool(process.returncode))


def _report(**changes: object) -> None:
    print(json.dumps(changes), flush=True)


def _build(root: str, target: str) -> None:
    try:
        workspace = Workspace(Path(root))
        with progress.reporting_to(lambda step, done, total: _report(step=step, done=done, total=total or 0)):
            if target == "dataset":
                flow.build(workspace)
            else:
                flow.STAGES["vocabulary"].run(workspace)
    except BrokenPipeError:
        return  # The server has gone, and a build can be cut off at any point.
    except (DishlensError, OSError, sqlite3.OperationalError) as error:
        _report(error=str(error))


if __name__ == "__main__":
    _build(*sys.argv[1:])
