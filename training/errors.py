"""Failures that a user can act on."""


class TrainingError(Exception):
    """A model or an encoder cannot do what was asked. The message names the cause and says what to do."""


class CollapseError(TrainingError):
    """A run ended in a state from which it learns nothing."""
