"""Run the real command in a process of its own, and make trouble for it at a chosen write.

The processes are forked from one that has loaded the heavy libraries, which saves most of their time.
"""

import io
import multiprocessing
import os
import resource
import signal
import sys
import threading
import traceback
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(
    [
        "timm",
        "torch._dynamo",
        "dishlens.cli",
        "ingredient_normalization.building",
        "pipelines.dataset.photo_facts",
        "pipelines.dataset.gate.suite",
        "pipelines.reporting.run_report",
        "training.evaluation",
    ]
)
STAGE_FILES = ("importing", "train", "evaluate", "promote", "forget", "bundle")  # And each step's stage.py
WRITES = ("open", "os.mkdir", "os.remove", "os.rename", "shutil.rmtree")


@dataclass(frozen=True)
class Trouble:
    """At a stage's nth step on disk: a `kill`, after a delay; a `full` disk; or a `limit` on the size of files."""

    kind: str
    stage: str
    step: int
    delay: float = 0

    def strike(self, root):
        if self.kind == "limit":
            resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
        elif self.kind == "full":
            with (root.parent / "filler").open("wb", buffering=0) as file, suppress(OSError):
                while True:
                    file.write(bytes(2**16))
        elif self.delay:
            threading.Timer(self.delay, os.kill, (os.getpid(), signal.SIGKILL)).start()
        else:
            os.kill(os.getpid(), signal.SIGKILL)


class Job:
    """After `finish`: `status`, `stdout`, `stderr`, and `steps`, which counts each stage's steps on disk.

    Steps count under `watched`, by default the workspace.
    """

    def __init__(self, root, *arguments, trouble=None, watched=None):
        self._results, sender = CONTEXT.Pipe(duplex=False)
        words = list(map(str, arguments))
        self.process = CONTEXT.Process(target=_run, args=(root, words, trouble, watched or root, sender))
        self.process.start()
        sender.close()
        self.stdout, self.stderr, self.steps = "", "", Counter()

    def finish(self, *statuses):
        with suppress(EOFError):
            self.stdout, self.stderr, self.steps = self._results.recv()
        self.process.join()
        self.status = self.process.exitcode
        assert self.status in (statuses or [0]), self.stderr
        assert "Traceback" not in self.stderr, self.stderr
        return self


def _stage():
    files = (Path(frame.f_code.co_filename) for frame, _ in traceback.walk_stack(sys._getframe()))
    ours = [file for file in files if "pipelines" in file.parts and file.stem in ("stage", *STAGE_FILES)]
    stages = [file.parent.name if file.stem == "stage" else file.stem for file in ours]
    return stages[-1] if stages else None


def _run(root, arguments, trouble, watched, sender):
    from dishlens.cli import main

    steps = Counter()

    def watch(event, details):
        if event not in WRITES or not str(details[0]).startswith(f"{watched}/") or f"{root}/locks" in str(details[0]):
            return
        if (event != "open" or details[2] & (os.O_WRONLY | os.O_RDWR)) and (stage := _stage()):
            steps[stage] += 1
            if trouble and (trouble.stage, trouble.step) == (stage, steps[stage]):
                trouble.strike(root)

    sys.addaudithook(watch)
    sys.argv = ["dishlens", "--workspace", str(root), *arguments]
    sys.stdout, sys.stderr = io.StringIO(), io.StringIO()
    try:
        main()
    except Exception:
        traceback.print_exc()
        raise
    finally:
        sender.send((sys.stdout.getvalue(), sys.stderr.getvalue(), steps))
