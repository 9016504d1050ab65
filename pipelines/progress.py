"""Progress on standard error: a bar on a terminal, a line now and then in a log."""

import logging
import sys
import time
from collections.abc import Iterable, Iterator, Sized
from typing import TypeVar

T = TypeVar("T")

SECONDS_BETWEEN_LINES = 10

log = logging.getLogger(__name__)


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Yield `items`, showing how many are done."""
    if total is None and isinstance(items, Sized):
        total = len(items)
    show = _as_bar if sys.stderr.isatty() else _as_lines
    return show(items, description, total)


def _as_bar(items: Iterable[T], description: str, total: int | None) -> Iterator[T]:
    from rich import console, markup, progress

    columns = (*progress.Progress.get_default_columns(), progress.MofNCompleteColumn())
    with progress.Progress(
        *columns, console=console.Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        yield from bar.track(items, total=total, description=markup.escape(description))


def _as_lines(items: Iterable[T], description: str, total: int | None) -> Iterator[T]:
    shown = time.monotonic()
    for done, item in enumerate(items, start=1):
        yield item
        if time.monotonic() - shown >= SECONDS_BETWEEN_LINES:
            shown = time.monotonic()
            log.info("%s: %s%s", description, f"{done:,}", f" of {total:,}" if total else "")
