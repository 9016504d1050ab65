"""Run a crawl in a process of its own.

Scrapy's reactor starts only once in a process, and a Celery task may not use `multiprocessing`.
"""

import json
import logging
import subprocess
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

from crawlers.http.rules import Rules
from crawlers.sources import Source
from pipelines.errors import DishlensError
from pipelines.ingest.counts import CrawlCounts, CrawlError
from pipelines.store.workspace import Workspace

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Order:
    """The crawl of one source. `deadline` is in seconds since the epoch."""

    name: str
    source: Source
    rules: Rules
    limit: int | None = None
    photos_only: bool = False
    deadline: float | None = None

    def as_json(self) -> dict[str, Any]:
        return {**vars(self), "source": self.source.to_spec(), "rules": asdict(self.rules)}


def launch(workspace: Workspace, order: Order) -> CrawlCounts:
    [(counts, error)] = launch_all(workspace, [order])
    if error:
        raise CrawlError(error, counts)
    return counts


def launch_all(workspace: Workspace, orders: Sequence[Order]) -> list[tuple[CrawlCounts, str | None]]:
    """Each one's counts, and why it failed.

    The child ends when its standard input closes, which the system does for us however this process dies.
    """
    job = [str(workspace.root), [order.as_json() for order in orders]]
    name = orders[0].name if len(orders) == 1 else f"{len(orders)} sites"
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
    if "crawls" not in result:
        raise DishlensError(result["error"])
    return [(CrawlCounts.from_json(each["counts"]), each["error"]) for each in result["crawls"]]


def _listen(lines: Iterable[str]) -> dict[str, Any] | None:
    """Pass the child's log on, and return its result."""
    result = None
    for message in (json.loads(line) for line in lines if line.endswith("\n")):
        if "level" in message:
            log.log(message["level"], "%s", message["text"])
        else:
            result = message
    return result
