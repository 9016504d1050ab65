"""Progress on standard error: a bar on a terminal, a line now and then in a log."""

import logging
import math
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

Listener = Callable[[str, int, int | None], None]  # Gets the step, and how many of how many are done

SECONDS_BETWEEN_LINES = 10
SECONDS_BETWEEN_REPORTS = 0.25

log = logging.getLogger(__name__)
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Yield `items`, showing how many are done."""
    if total is None and isinstance(items, Sized):
        total = len(items)
    if listener := _listener.get():
        return _as_reports(items, description, total, listener)
    show = _as_bar if sys.stderr.isatty() else _as_lines
    return show(items, description, total)


@contextmanager
def reporting_to(listener: Listener) -> Iterator[None]:
    """Meanwhile, progress goes to `listener` instead."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def _as_reports(items: Iterable[T], description: str, total: int | None, listener: Listener) -> Iterator[T]:
    shown = -math.inf
    for done, item in enumerate(items):
        if time.monotonic() - shown >= SECONDS_BETWEEN_REPORTS:
            shown = time.monotonic()
            listener(description, done, total)
        yield item
    listener("Working", 0, None)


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
