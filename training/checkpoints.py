"""A training run's state as bytes that load without running any code."""

import io
import logging
from typing import Any

import torch

from training.errors import TrainingError
from training.model import Run

FORMAT = 1

log = logging.getLogger(__name__)


def save_state(run: Run, state: dict[str, Any]) -> None:
    if run.checkpoint:
        file = io.BytesIO()
        torch.save({"format_version": FORMAT, **state}, file)
        run.checkpoint.save(file.getvalue())


def load_state(run: Run) -> dict[str, Any] | None:
    """What was last saved, if anything usable was."""
    saved = run.checkpoint.load() if run.checkpoint else None
    if saved is None:
        return None
    try:
        state = torch.load(io.BytesIO(saved), map_location="cpu", weights_only=True)
    except Exception:  # A damaged archive raises many unrelated types.
        log.warning("The checkpoint of %s is damaged, so training starts again.", run.name)
        return None
    if state["format_version"] > FORMAT:
        raise TrainingError(f"The checkpoint of {run.name} is from a newer dishlens. Upgrade dishlens.")
    return state
