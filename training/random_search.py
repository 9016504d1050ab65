"""Random draws of a model's settings. Importing this loads no torch."""

import math
from collections.abc import Callable, Collection
from random import Random
from typing import Any

from training.options import Options

Draw = Callable[[Random], Any]


def between(low: float, high: float) -> Draw:
    return lambda random: round(random.uniform(low, high), 2)


def log_between(low: float, high: float) -> Draw:
    return lambda random: float(f"{math.exp(random.uniform(math.log(low), math.log(high))):.2g}")


def among(*values: Any) -> Draw:
    return lambda random: random.choice(values)


# A model is searched in those of these settings that it has.
RANGES = {
    "learning_rate": log_between(3e-4, 2e-2),
    "weight_decay": log_between(0.03, 10),
    "dropout": between(0, 0.6),
    "batch_size": among(32, 64, 128, 256),
    "dimensions": among(48, 64, 128, 256),
    "temperature": log_between(0.05, 0.3),
    "margin": between(0.1, 0.5),
    "photo_ridge": log_between(0.05, 10),
    "recipe_ridge": log_between(0.1, 10),
}

# These optimisers add the decay to the gradient, where AdamW's values would wipe the weights out.
RANGES_BY_OPTIMIZER = {
    "rmsprop": {"learning_rate": log_between(1e-4, 5e-3), "weight_decay": log_between(1e-8, 1e-4)},
    "sgd": {"learning_rate": log_between(3e-3, 1), "weight_decay": log_between(1e-7, 1e-3)},
}


def draw_settings(options: Options, fixed: Collection[str], seed: int, number: int) -> dict[str, Any]:
    """One draw for each setting that is not `fixed`. It does not depend on how many are drawn, or on the others."""
    settings = options.model_dump()
    ranges = RANGES | RANGES_BY_OPTIMIZER.get(settings.get("optimizer", ""), {})
    return {
        name: draw(Random(f"{seed} {number} {name}"))
        for name, draw in ranges.items()
        if name in settings and name not in fixed
    }
