"""The process that `launch` starts: a job on standard input, log lines and a result on standard output."""

import gc
import json
import logging
import os
import signal
import sqlite3
import sys
import threading
import warnings
from pathlib import Path
from typing import Any, TextIO

from pipelines.errors import DishlensError
from pipelines.ingest.crawling.launch import Job


class _ToParent(logging.Handler):
    def __init__(self, channel: TextIO) -> None:
        super().__init__()
        self._channel = channel

    def emit(self, record: logging.LogRecord) -> None:
        print(json.dumps({"level": record.levelno, "text": record.getMessage()}), file=self._channel, flush=True)


def _end_with_parent() -> None:
    while os.read(sys.stdin.fileno(), 1):
        pass
    os._exit(1)  # Every step of a crawl is safe to cut off.


def _run(job: Job) -> dict[str, Any]:
    from crawlers.http.rules import Rules
    from crawlers.records import Stop
    from crawlers.sources import rebuilt
    from crawlers.spider import run_spider
    from pipelines.ingest.crawling import verdict
    from pipelines.ingest.crawling.store import CrawlStore
    from pipelines.store.raw import writing
    from pipelines.store.workspace import Workspace

    workspace, source = Workspace(Path(job.workspace)), rebuilt(*job.source)
    with writing(workspace, job.name) as raw:
        store = CrawlStore(workspace, raw, source, job.limit)
        if not job.photos_only:
            with raw.connection:
                store.frontier.begin(source.url, source.mirror)
        try:
            run_spider(source, store, Rules(**job.rules), photos_only=job.photos_only)
            error = None if job.photos_only else verdict.failure(store)
        except Stop as stop:
            error = str(stop)
        store.copies.mark_placeholders()
        store.frontier.finish()
        intake = store.intake()
        intake.outcomes = verdict.outcomes(store)
        return {"counts": intake.as_json(), "error": error and f"The crawl of {job.name} failed: {error}"}


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    channel, sys.stdout = sys.stdout, sys.stderr
    job = Job(**json.loads(sys.stdin.readline() or sys.exit(1)))
    threading.Thread(target=_end_with_parent, daemon=True).start()
    gc.set_threshold(20_000)  # Fewer collections, each of which walks the many objects of the loaded libraries
    warnings.simplefilter("ignore")
    logging.getLogger().addHandler(logging.NullHandler())
    for package in ("crawlers", "pipelines"):
        logging.getLogger(package).addHandler(_ToParent(channel))
        logging.getLogger(package).setLevel(logging.INFO)
    try:
        result = _run(job)
    except DishlensError as error:
        result = {"error": str(error)}
    except (OSError, sqlite3.OperationalError) as error:
        result = {"error": f"The crawl of {job.name} cannot write to the workspace ({error}). Mend that, and rerun."}
    print(json.dumps(result), file=channel, flush=True)


if __name__ == "__main__":
    main()
