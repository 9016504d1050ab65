"""Separate encoders for photos and recipes, so that recipes are indexed ahead of any query."""

from collections.abc import Mapping
from typing import Any

from torch import Tensor

from training.data import Pairs, Photos, Recipes
from training.layers import inner_products
from training.model import Curve, Layout, Model, Retriever, Run
from training.retrieval.head import Head
from training.tower_options import TowerOptions


class HeadRetriever(Retriever):
    """Ranks recipes by the parts of them that its head reads."""

    def __init__(self, options: TowerOptions, layout: Layout) -> None:
        super().__init__(options, layout)
        self.head = Head(options, layout["head"])

    def fit(self, train: Pairs, val: Pairs, run: Run) -> Curve:
        self.head.fit(train, val)
        return []

    def index(self, recipes: Recipes) -> Tensor:
        return self.head(recipes).half()

    def score(self, photos: Photos, index: Tensor) -> Tensor:
        return inner_products(self.head.query(photos), index)


class Dual(HeadRetriever):
    """Reads the whole recipe. Its variant `no-titles` reads only the ingredients, as the published models do."""

    def __init__(self, options: TowerOptions, layout: Layout) -> None:
        super().__init__(options, layout)
        self.no_titles = HeadRetriever(options, layout["no_titles"])

    @classmethod
    def plan(cls, options: Any, train: Pairs) -> Layout:
        return {
            "head": Head.plan(options, train, ["title", "ingredients", "steps"]),
            "no_titles": {"head": Head.plan(options, train, ["ingredients"])},
        }

    def fit(self, train: Pairs, val: Pairs, run: Run) -> Curve:
        self.no_titles.fit(train, val, run)
        return super().fit(train, val, run)

    def variants(self) -> Mapping[str, Model]:
        return {"no-titles": self.no_titles}
