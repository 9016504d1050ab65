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
from contextlib import ExitStack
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


def _run(root: str, orders: list[dict[str, Any]]) -> list[dict[str, Any]]:
    from crawlers.http.rules import Rules
    from crawlers.site_crawl import Job
    from crawlers.sources import from_spec
    from crawlers.spider import run_spider
    from pipelines.ingest.crawling import diagnosis
    from pipelines.ingest.crawling.crawl_store import CrawlStore
    from pipelines.store.raw import writing
    from pipelines.store.workspace import Workspace

    workspace, stores, jobs, results = Workspace(Path(root)), [], [], []
    with ExitStack() as files:
        for order in sorted(orders, key=lambda order: order["name"]):  # One order for all, so that none deadlocks
            source, raw = from_spec(*order["source"]), files.enter_context(writing(workspace, order["name"]))
            stores.append(store := CrawlStore(workspace, raw, source, order["limit"]))
            jobs.append(Job(source, store, Rules(**order["rules"]), order["photos_only"], order["deadline"]))
            if not order["photos_only"]:
                with raw.connection:
                    store.frontier.begin(source.url, source.mirror)
        for job, store, stop in zip(jobs, stores, run_spider(jobs), strict=True):
            error = str(stop) if stop else None if job.photos_only else diagnosis.failure(store)
            store.copies.mark_placeholders()
            store.frontier.finish()
            counts = store.counts()
            counts.outcomes, counts.out_of_time = diagnosis.outcomes(store), store.out_of_time
            results.append(
                {"counts": counts.as_json(), "error": error and f"The crawl of {counts.source} failed: {error}"}
            )
    return results


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    channel, sys.stdout = sys.stdout, sys.stderr
    root, orders = json.loads(sys.stdin.readline() or sys.exit(1))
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
        result: dict[str, Any] = {"crawls": _run(root, orders)}
    except DishlensError as error:
        result = {"error": str(error)}
    except (OSError, sqlite3.OperationalError) as error:
        result = {"error": f"The crawl cannot write to the workspace ({error}). Mend that, and rerun."}
    print(json.dumps(result), file=channel, flush=True)


if __name__ == "__main__":
    main()
