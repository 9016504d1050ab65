"""What models read: views of photos' features and of recipes. Indexing a view is cheap; reading it loads the rows."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

import numpy as np
import torch
from torch import Tensor

from training.options import TextEncoderSpec

Index = slice | np.ndarray


class Rows(Protocol):
    """An array that may be larger than memory. A numpy array is one."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, rows: np.ndarray, /) -> np.ndarray: ...


@dataclass(frozen=True)
class View:
    rows: np.ndarray

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: Index) -> Self:
        return replace(self, rows=self.rows[index])

    def batches(self, size: int) -> Iterator[Self]:
        return (self[start : start + size] for start in range(0, len(self), size))

    def sample(self, most: int) -> Self:
        """At most so many rows, evenly spread, and the same each time."""
        return self[np.linspace(0, len(self) - 1, min(most, len(self)), dtype=int)]


@dataclass(frozen=True)
class Photos(View):
    """Photos, as their encoders' named outputs. A backbone gives `grid` (N, m, c) and `pooled` (N, c).

    `embed` is as for recipes: it serves the models that score texts of their own against a photo.
    """

    arrays: Mapping[str, Rows]
    embed: Callable[[TextEncoderSpec, Sequence[str]], np.ndarray] | None = None

    def width(self, name: str) -> int:
        return self.arrays[name].shape[-1]

    def read(self, name: str, device: torch.device) -> Tensor:
        return torch.from_numpy(self.arrays[name][self.rows]).to(device).float()


@dataclass(frozen=True)
class Recipes(View):
    """Recipes, as packed ingredient vectors of `size` bits, and columns that are fetched when a model asks.

    `embed(encoder, texts)` gives a text encoder's vectors, for the models that read words. `names` are the bits' names,
    which only training needs.
    """

    packed: np.ndarray
    size: int
    fetch: Callable[[str, np.ndarray], list[Any]]
    embed: Callable[[TextEncoderSpec, Sequence[str]], np.ndarray] | None = None
    names: Sequence[str] = ()

    def bits(self) -> np.ndarray:
        return np.unpackbits(self.packed[self.rows], axis=1, count=self.size)

    def vectors(self, device: torch.device) -> Tensor:
        return torch.from_numpy(self.bits()).to(device).float()

    def column(self, name: str) -> list[Any]:
        """`id`, `title`, `category`, `ingredient_lines`, `ingredients` or `instructions`."""
        return self.fetch(name, self.rows)


@dataclass(frozen=True)
class Pairs(View):
    """Photos with their true recipes. `all_recipes` may go on with recipes whose photos were left unencoded."""

    all_photos: Photos
    all_recipes: Recipes

    @property
    def photos(self) -> Photos:
        return self.all_photos[self.rows]

    @property
    def recipes(self) -> Recipes:
        return self.all_recipes[self.rows]
