"""Failures that a user can act on. They are shown as a message, never as a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager

from training.errors import TrainingError


class DishlensError(Exception):
    """The work could not be done. The message names the cause and says what to do."""

    exit_status = 1


class UsageError(DishlensError):
    """The request itself is wrong, such as an unknown model name."""

    exit_status = 2


class GateError(DishlensError):
    """The quality gate stopped a dataset."""

    exit_status = 3


@contextmanager
def training_errors() -> Iterator[None]:
    """`training` knows nothing of this package, so its errors become ours here."""
    try:
        yield
    except TrainingError as error:
        raise DishlensError(str(error)) from error
