"""Failures that a user can act on."""


class TrainingError(Exception):
    """A model or an encoder cannot do what was asked. The message names the cause and says what to do."""


class CollapseError(TrainingError):
    """A run ended in a state from which it learns nothing."""


def first_line(error: Exception | str) -> str:
    """The gist of a library's error."""
    return str(error).strip().partition("\n")[0] or type(error).__name__
