"""The head of `dual` and `titler`: it turns parts of a recipe into one vector in the photo encoder's own space.

With x a photo's unit vector and a 1 after it, a recipe r scores

    x · Σ_k w_k t_k(r)  −  w_0 · crowding(r)

The terms t_k are each part's text vector, where the encoders share a space, and maps that are learnt from the
training data. Crowding is how well r fits the training photos that it fits best: some recipes look like everything.
All of it but x is known before a query, so a search is one matrix product.
"""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, normalize, pad

from training.data import Pairs, Photos, Recipes
from training.errors import TrainingError
from training.model import Layout
from training.retrieval.learnt_maps import CcaMap, TitleRegression
from training.retrieval.recipe_texts import texts_of, words_of
from training.tower_options import Part, TowerOptions

ARRAY = "embedding"
MOST_WORDS = 4000
MOST_BANK_PHOTOS = 4096
CROWD = 10
FEWEST_TITLES, MOST_TITLES = 500, 10_000  # For the regression

# The weights before validation pairs correct them, in logits for a cosine of 1.
FIRST_PART, OTHER_PART, LEARNT_MAP, REGRESSION, CROWDING = 60.0, 15.0, 8.0, 15.0, 0.6


class Head(nn.Module):
    rarity: Tensor
    bank: Tensor
    weights: Tensor

    def __init__(self, options: TowerOptions, layout: Layout) -> None:
        super().__init__()
        self.options, self.width = options, layout["photo_width"]
        self.parts: list[Part] = layout["parts"]
        self.texts = [part for part in self.parts if part in options.texts] or self.parts  # What the encoder reads
        self.numbers = {word: number for number, word in enumerate(layout["words"])}
        self.words = CcaMap(len(self.numbers), self.width, (2, 8)) if self.numbers else None
        self.titles = CcaMap(layout["title_width"], self.width, (1, 1)) if layout["title_width"] else None
        self.regression = TitleRegression(len(self.numbers), self.width) if layout.get("regression") else None
        direct = [FIRST_PART, *[OTHER_PART] * (len(self.texts) - 1)] if options.aligned else []
        learnt = [LEARNT_MAP for each in (self.words, self.titles) if each] + [REGRESSION] * bool(self.regression)
        self.register_buffer("weights", torch.tensor([CROWDING, *direct, *learnt]))
        self.register_buffer("rarity", torch.zeros(len(self.numbers)))
        self.register_buffer("bank", torch.zeros(layout["bank"], self.width + 1, dtype=torch.half))

    @staticmethod
    def plan(options: TowerOptions, train: Pairs, parts: Sequence[Part]) -> Layout:
        text_width = _embed(options, train.all_recipes, texts_of(train.all_recipes[:1], "title")).shape[1]
        counts = Counter(word for bag in words_of(train.recipes, parts) for word in sorted(bag))
        words = [word for word, count in counts.most_common(MOST_WORDS) if count > 1]
        may_regress = options.title_regression and options.aligned and "ingredients" in parts
        return {
            "parts": list(parts),
            "photo_width": train.photos.width(ARRAY) if len(train) else text_width,
            "title_width": text_width if "title" in parts and not options.aligned else 0,
            "words": words,
            "regression": bool(may_regress and words and len(_titled(train.all_recipes)) >= FEWEST_TITLES),
            "bank": min(len(train), MOST_BANK_PHOTOS),
        }

    def fit(self, train: Pairs, val: Pairs) -> None:
        if len(train):
            self.bank.copy_(self.query(train.photos.sample(len(self.bank))))
            x = self.query(train.photos)[:, :-1]
            if self.words:
                counts = Counter(word for bag in words_of(train.recipes, self.parts) for word in bag)
                self.rarity.copy_(torch.tensor([math.log(1 + len(train) / counts[word]) for word in self.numbers]))
                self.words.fit(x, train.recipes, self._bags)
            if self.titles:
                self.titles.fit(x, train.recipes, self._titles)
            if self.regression:
                titled = _titled(train.all_recipes).sample(MOST_TITLES)
                self.regression.fit(x, self._titles(titled), titled, self._bags)
        if len(val) > 1:
            self._tune_weights(val)

    def query(self, photos: Photos) -> Tensor:
        """x (photos, width + 1)."""
        return pad(normalize(photos.read(ARRAY, self.weights.device)), (0, 1), value=1)

    def forward(self, recipes: Recipes) -> Tensor:
        """The recipes' vectors, whose products with x are scores in logits."""
        vectors = torch.tensordot(self.weights[1:], self._terms(recipes), dims=1)
        vectors[:, -1] -= self.weights[0] * _crowding(self.bank.float() @ vectors.T)
        return vectors

    def _terms(self, recipes: Recipes) -> Tensor:
        """t (terms, recipes, width + 1)."""
        terms = [self.weights.new_zeros(0, len(recipes), self.width + 1)]
        if self.options.aligned:
            terms.append(pad(self._text_vectors(recipes, self.texts), (0, 1)))
        bags = self._bags(recipes)
        if self.words:
            terms.append(self.words(bags)[None])
        if self.titles:
            terms.append(self.titles(self._titles(recipes))[None])
        if self.regression:
            terms.append(self.regression(bags)[None])
        return torch.cat(terms)

    def _text_vectors(self, recipes: Recipes, parts: Sequence[Part]) -> Tensor:
        """Unit vectors (parts, recipes, ·). The mean of a recipe's other parts stands in for one that it lacks."""
        texts = [text for part in parts for text in texts_of(recipes, part)]
        vectors = normalize(torch.from_numpy(_embed(self.options, recipes, texts)).to(self.weights))
        present = torch.tensor([bool(text) for text in texts], device=vectors.device)[:, None]
        vectors, present = (each.unflatten(0, (len(parts), -1)) for each in (vectors, present))
        return vectors.where(present, normalize((vectors * present).sum(dim=0)))

    def _titles(self, recipes: Recipes) -> Tensor:
        return self._text_vectors(recipes, ["title"])[0]

    def _bags(self, recipes: Recipes) -> Tensor:
        """Unit vectors (recipes, words), in which rare words weigh more."""
        bags = torch.zeros(len(recipes), len(self.numbers))
        for row, words in zip(bags, words_of(recipes, self.parts), strict=True):
            row[[self.numbers[word] for word in words if word in self.numbers]] = 1
        return normalize(bags.to(self.rarity) * self.rarity)

    def _tune_weights(self, val: Pairs) -> None:
        """Make the held-out photos' own recipes likeliest. On training pairs, the learnt maps would look too good."""
        terms = self._terms(val.recipes).mT
        scores, bank_scores = self.query(val.photos) @ terms, self.bank.float() @ terms
        truth = torch.arange(len(val), device=scores.device)
        change = torch.zeros_like(self.weights, requires_grad=True)
        optimizer = torch.optim.LBFGS([change], max_iter=20, line_search_fn="strong_wolfe")

        def loss() -> Tensor:
            optimizer.zero_grad()
            w = self.weights * change.exp()
            logits = torch.tensordot(w[1:], scores, 1) - w[0] * _crowding(torch.tensordot(w[1:], bank_scores, 1))
            total = (cross_entropy(logits, truth, reduction="sum") + change.square().sum()) / len(val)
            total.backward()  # With few pairs the squares prevail, and the weights stay near where they were.
            return total

        optimizer.step(loss)
        self.weights *= change.detach().exp()


def _titled(recipes: Recipes) -> Recipes:
    return recipes[np.flatnonzero([bool(title) for title in texts_of(recipes, "title")])]


def _crowding(bank_scores: Tensor) -> Tensor:
    """Each recipe's mean score with its best bank photos, but for the very best, which may be its own."""
    best = bank_scores.topk(min(CROWD, len(bank_scores)), dim=0).values[1:]
    return best.sum(dim=0) / max(1, len(best))


def _embed(options: TowerOptions, recipes: Recipes, texts: Sequence[str]) -> np.ndarray:
    if recipes.embed is None:
        raise TrainingError("This model reads text vectors, and these recipes come without any.")
    return recipes.embed(options.text_spec, texts)
