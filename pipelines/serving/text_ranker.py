"""Order recipes for a query without a photo, by all that the model offers."""

from functools import cached_property

import numpy as np
from torch import Tensor

from pipelines.errors import DishlensError, training_errors
from pipelines.features.texts import encode_texts
from pipelines.store.workspace import Workspace
from training.data import Recipes
from training.model import Retriever
from training.retrieval.text_search import WORDS_WEIGHT, VectorIndex, WordIndex
from training.tower_options import TowerOptions


class TextRanker:
    """Shared words count with any model. `dual` adds their meaning, where its two encoders share a space."""

    def __init__(self, workspace: Workspace, retriever: Retriever, recipes: Recipes, index: Tensor) -> None:
        self.workspace, self.index, self.words = workspace, index, WordIndex(recipes)
        options = retriever.options
        self.encoder = options.text_spec if isinstance(options, TowerOptions) and options.aligned else None

    def rank(self, words: str, like: int | None, foods: str) -> tuple[np.ndarray, np.ndarray]:
        """Every row's score, and the rows that are answers, best first. Failing all else, `foods` gives the order."""
        parts = [self._by_words(words)] if words else []
        parts += [] if like is None else [self._by_recipe(like)]
        scores = np.mean(parts, axis=0) if parts else self.words.search(foods)
        rows = np.argsort(-scores, kind="stable")
        if parts and not self.encoder:
            rows = rows[scores[rows] > 0]
        return scores, rows[rows != like]

    def _by_words(self, words: str) -> np.ndarray:
        shared = self.words.search(words)
        if self.encoder:
            with training_errors():
                return _mixed(shared, self.vectors.search(encode_texts(self.workspace, self.encoder, [words])[0]))
        if not shared.any():
            raise DishlensError(
                "No title or ingredient has any of these words. To find recipes by meaning, or in another language, "
                "run `dishlens train dual` with its default encoders."
            )
        return shared

    def _by_recipe(self, row: int) -> np.ndarray:
        return _mixed(self.words.like(row), self.vectors.like(row)) if self.encoder else self.words.like(row)

    @cached_property
    def vectors(self) -> VectorIndex:
        return VectorIndex(self.index[:, :-1].cpu().numpy())  # The last column is a recipe's bias.


def _mixed(words: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return WORDS_WEIGHT * words + (1 - WORDS_WEIGHT) * vectors
