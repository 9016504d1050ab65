"""Failures that a user can act on. They are shown as a message, never as a traceback."""


class DishlensError(Exception):
    """The work could not be done. The message names the cause and says what to do."""

    exit_status = 1


class UsageError(DishlensError):
    """The request itself is wrong, such as an unknown model name."""

    exit_status = 2


class GateError(DishlensError):
    """The quality gate stopped a dataset."""

    exit_status = 3
