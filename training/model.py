"""What every model offers. A subclass of `Retriever` or `Captioner` and a line in the registry make a new one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor, nn

from training.data import Pairs, Photos, Recipes
from training.metrics.retrieval import true_ranks
from training.options import Options

Layout = dict[str, Any]
Curve = list[dict[str, float]]


class Checkpoint(Protocol):
    """Keeps a run's latest state across a kill."""

    def load(self) -> bytes | None: ...

    def save(self, state: bytes) -> None: ...


@dataclass(frozen=True)
class Run:
    """What the caller lends to a training run. `track(items, description)` shows progress.

    `start(model)` may give a network its first weights, and says whether it did.
    """

    name: str
    seed: int = 0
    checkpoint: Checkpoint | None = None
    track: Callable[[Any, str], Iterable[Any]] = lambda items, description: items
    start: Callable[["Model"], bool] | None = None
    device: str = "cpu"


class Model(nn.Module, ABC):
    """A model is its options, its layout and its `state_dict`; nothing else is saved."""

    criterion: str  # The key of `validate`'s scores by which models of a task are compared; higher is better.

    def __init__(self, options: Options, layout: Layout) -> None:
        super().__init__()
        self.options = options
        self.layout = layout
        self.register_buffer("_anchor", torch.empty(0), persistent=False)

    @property
    def device(self) -> torch.device:
        return self.get_buffer("_anchor").device

    @classmethod
    def plan(cls, options: Any, train: Pairs) -> Layout:
        """The JSON values that the constructor needs from the data, such as sizes and word lists."""
        widths = {name: train.photos.width(name) for name in train.photos.arrays}
        return {"ingredients": train.recipes.size, **widths}

    @abstractmethod
    def fit(self, train: Pairs, val: Pairs, run: Run) -> Curve:
        """Learn, and return the figures of each epoch, if there are epochs. `val` may be empty."""

    @abstractmethod
    def score_pairs(self, val: Pairs) -> list[float]:
        """The `criterion` of each held-out pair."""

    def validate(self, val: Pairs) -> dict[str, float]:
        return {self.criterion: float(np.mean(self.score_pairs(val)))}

    def monitor(self, val: Pairs) -> tuple[float, dict[str, float]]:
        """How good an epoch or a trial is (higher is better), and the figures to show for it."""
        scores = self.validate(val)
        return scores[self.criterion], scores

    def variants(self) -> Mapping[str, "Model"]:
        """Other ways to use the trained model. Each is evaluated too, as `MODEL:variant`."""
        return {}


class Retriever(Model):
    criterion = "mrr"

    @abstractmethod
    def index(self, recipes: Recipes) -> Tensor:
        """A row per recipe, with all that can be computed without a photo."""

    @abstractmethod
    def score(self, photos: Photos, index: Tensor) -> Tensor:
        """(photos, recipes); higher is a better match."""

    @torch.no_grad()
    def build_index(self, recipes: Recipes) -> Tensor:
        return torch.cat([self.index(batch) for batch in recipes.batches(1024)])

    @torch.no_grad()
    def search(self, photos: Photos, index: Tensor) -> np.ndarray:
        return torch.cat([self.score(batch, index) for batch in photos.batches(64)]).cpu().numpy()

    def score_pairs(self, val: Pairs) -> list[float]:
        ranks = true_ranks(self.search(val.photos, self.build_index(val.recipes)))
        return [1 / rank for rank in ranks.tolist()]


class Captioner(Model):
    criterion = "cider_d"

    @abstractmethod
    def write(self, photos: Photos) -> list[str]:
        """A title for each of a batch of photos."""

    @torch.no_grad()
    def caption(self, photos: Photos) -> list[str]:
        return [title for batch in photos.batches(64) for title in self.write(batch)]

    def score_pairs(self, val: Pairs) -> list[float]:
        from training.metrics.captions import cider_d_by_title  # Slow to import, and `caption` does without it.

        return cider_d_by_title(self.caption(val.photos), val.recipes.column("title"))

    def perplexity(self, pairs: Pairs) -> float | None:
        """Per word, for models that give titles a probability."""
        return None
