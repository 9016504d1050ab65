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
from typing import Any

from pipelines.errors import DishlensError


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return json.dumps({"level": record.levelno, "text": record.getMessage()})


def _end_with_parent() -> None:
    while os.read(sys.stdin.fileno(), 1):
        pass
    os._exit(1)  # Every step of a crawl is safe to cut off.


def _run(root: str, name: str, spec: list[Any], rules: Any, limit: int | None, photos_only: bool) -> dict[str, Any]:
    from crawlers.http.rules import Rules
    from crawlers.records import HostUnavailable
    from crawlers.sources import from_spec
    from crawlers.spider import run_spider
    from pipelines.ingest.crawling import diagnosis
    from pipelines.ingest.crawling.crawl_store import CrawlStore
    from pipelines.store.raw import writing
    from pipelines.store.workspace import Workspace

    workspace, source = Workspace(Path(root)), from_spec(*spec)
    with writing(workspace, name) as raw:
        store = CrawlStore(workspace, raw, source, limit)
        if not photos_only:
            with raw.connection:
                store.frontier.begin(source.url, source.mirror)
        try:
            run_spider(source, store, Rules(**rules), photos_only=photos_only)
            error = None if photos_only else diagnosis.failure(store)
        except HostUnavailable as stop:
            error = str(stop)
        store.copies.mark_placeholders()
        store.frontier.finish()
        counts = store.counts()
        counts.outcomes = diagnosis.outcomes(store)
        return {"counts": counts.as_json(), "error": error and f"The crawl of {name} failed: {error}"}


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    channel, sys.stdout = sys.stdout, sys.stderr
    root, name, *job = json.loads(sys.stdin.readline() or sys.exit(1))
    threading.Thread(target=_end_with_parent, daemon=True).start()
    gc.set_threshold(20_000)  # Fewer collections, each of which walks the many objects of the loaded libraries
    warnings.simplefilter("ignore")
    logging.getLogger().addHandler(logging.NullHandler())
    to_parent = logging.StreamHandler(channel)
    to_parent.setFormatter(_JsonFormatter())
    for package in ("crawlers", "pipelines"):
        logging.getLogger(package).addHandler(to_parent)
        logging.getLogger(package).setLevel(logging.INFO)
    try:
        result = _run(root, name, *job)
    except DishlensError as error:
        result = {"error": str(error)}
    except (OSError, sqlite3.OperationalError) as error:
        result = {"error": f"The crawl of {name} cannot write to the workspace ({error}). Mend that, and rerun."}
    print(json.dumps(result), file=channel, flush=True)


if __name__ == "__main__":
    main()
