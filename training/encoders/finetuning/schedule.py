"""Which photos each step sees, and at what learning rate. Importing this loads no torch."""

import math
from dataclasses import dataclass

import numpy as np

WARM_UP = 0.1  # The share of steps over which the rate rises, while the new heads still give large errors.


@dataclass(frozen=True)
class Schedule:
    """A step depends on its number and the seed alone, so a resumed run is the run that was interrupted."""

    photos: int
    epochs: int
    batch_size: int
    learning_rate: float
    frozen: float
    size: int
    seed: int

    @property
    def steps_per_epoch(self) -> int:
        """Batches are evened out, and hold at least the two photos that batch normalisation needs."""
        return max(1, min(math.ceil(self.photos / self.batch_size), self.photos // 2))

    @property
    def steps(self) -> int:
        return self.epochs * self.steps_per_epoch

    def rows(self, step: int) -> np.ndarray:
        epoch, batch = divmod(step, self.steps_per_epoch)
        return np.random.default_rng([self.seed, epoch]).permutation(self.photos)[batch :: self.steps_per_epoch]

    def rate(self, step: int) -> float:
        rising = min(1, (step + 1) / (WARM_UP * self.steps))
        return self.learning_rate * rising * (1 + math.cos(math.pi * step / self.steps)) / 2

    def snapshots(self, count: int) -> list[int]:
        """The start, the end, and steps between that each double the last, as most changes early."""
        return sorted({0, *(self.steps >> halvings for halvings in range(count - 1))})
