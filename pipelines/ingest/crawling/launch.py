"""Run a crawl in a process of its own.

Scrapy's reactor starts only once in a process, and a Celery task may not use `multiprocessing`.
"""

import json
import logging
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from crawlers.http.rules import Rules
from crawlers.sources import Source
from pipelines.errors import DishlensError
from pipelines.ingest.counts import CrawlCounts, CrawlError
from pipelines.store.workspace import Workspace

log = logging.getLogger(__name__)


def launch(
    workspace: Workspace, name: str, source: Source, rules: Rules, limit: int | None = None, photos_only: bool = False
) -> CrawlCounts:
    """The child ends when its standard input closes, which the system does for us however this process dies."""
    # The arguments of the worker's `_run`
    job = [str(workspace.root), name, source.to_spec(), asdict(rules), limit, photos_only]
    command = [sys.executable, "-P", "-m", "pipelines.ingest.crawling.worker"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:
        assert child.stdin and child.stdout
        try:
            with suppress(BrokenPipeError):
                print(json.dumps(job), file=child.stdin, flush=True)
            result = _listen(child.stdout)
            child.wait()
        finally:
            child.kill()
    if result is None:
        raise DishlensError(
            f"The crawl of {name} ended early, with status {child.returncode}. Run it again to go on from there."
        )
    if "counts" not in result:
        raise DishlensError(result["error"])
    counts = CrawlCounts.from_json(result["counts"])
    if result["error"]:
        raise CrawlError(result["error"], counts)
    return counts


def _listen(lines: Iterable[str]) -> dict[str, Any] | None:
    """Pass the child's log on, and return its result."""
    result = None
    for message in (json.loads(line) for line in lines if line.endswith("\n")):
        if "level" in message:
            log.log(message["level"], "%s", message["text"])
        else:
            result = message
    return result
