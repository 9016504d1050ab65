"""Writes a title from the training titles that fit the photo best, and checks it with the encoder."""

import math
from collections.abc import Iterator
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from training.captioning.grammar import Grammar, varied
from training.captioning.recombination import CLUES, Phrasebook, likely_titles
from training.captioning.title_foods import TitleFoods, foods_of
from training.data import Pairs, Photos, Recipes
from training.metrics.ngrams import Ngram
from training.model import Captioner, Curve, Layout, Run
from training.retrieval.head import Head
from training.tower_options import TitlerOptions

FEWEST_PAIRS_TO_LEARN = 100
STEPS = 600
PHRASES_A_STEP = 2048
RIDGES = (0.3, 5)
MORE_CLUES = len(RIDGES) + 2
LIKELY_FOOD, CAUTION = 0.25, 0.15  # Below this vote for one of its foods, a title's merit falls with this power.
TRUST = 0.1  # The worth of one logit of the encoder, against the logarithm of a title's merit


class Evidence(NamedTuple):
    """What the known titles say of a photo."""

    logits: np.ndarray
    phrases: list[Ngram]
    clues: np.ndarray  # A row for each phrase
    presence: dict[str, float]


class Judge(nn.Module):
    """The logit of a phrase's expected share of the true title: a rule of thumb, and a learnt correction to it."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = width
        last = nn.Linear(24, 1)
        nn.init.zeros_(last.weight)
        self.correction = nn.Sequential(nn.BatchNorm1d(width), nn.Linear(width, 24), nn.SiLU(), last)

    def forward(self, clues: Tensor) -> Tensor:
        length, log_chance = clues[:, 0], clues[:, 1]
        return log_chance - 0.7 * length - 1 + self.correction(clues)[:, 0]

    def fit(self, clues: Tensor, shares: Tensor) -> None:
        optimizer = torch.optim.AdamW(self.parameters())
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.02, total_steps=STEPS)
        self.train()
        for rows in torch.randint(len(clues), (STEPS, PHRASES_A_STEP)):
            optimizer.zero_grad()
            binary_cross_entropy_with_logits(self(clues[rows]), shares[rows]).backward()
            optimizer.step()
            schedule.step()
        self.eval()


class Titler(Captioner):
    """With `candidates = 0`, as in models that were stored without that setting, it splices phrases freely."""

    options: TitlerOptions
    known: Tensor

    def __init__(self, options: TitlerOptions, layout: Layout) -> None:
        super().__init__(options, layout)
        self.head = Head(options, layout["head"])
        self.judge = Judge(CLUES + MORE_CLUES if options.candidates else CLUES)
        self.register_buffer("known", torch.zeros(len(layout["titles"]), self.head.width + 1))

    @classmethod
    def plan(cls, options: Any, train: Pairs) -> Layout:
        titles = train.all_recipes.column("title")
        foods = {"foods": foods_of(titles, train.all_recipes.column("ingredients"))} if options.candidates else {}
        return {"head": Head.plan(options, train, ["title"]), "titles": titles, **foods}

    @cached_property
    def book(self) -> Phrasebook:
        return Phrasebook(self.layout["titles"])

    @cached_property
    def grammar(self) -> Grammar:
        return Grammar(self.book, self.layout["titles"])

    @cached_property
    def foods(self) -> TitleFoods:
        return TitleFoods(self.layout["foods"])

    def fit(self, train: Pairs, val: Pairs, run: Run) -> Curve:
        self.head.fit(train, val)
        self.known.copy_(torch.cat([self.head(batch) for batch in train.all_recipes.batches(1024)]))
        if len(val) >= FEWEST_PAIRS_TO_LEARN:
            self._teach_judge(val)
        return []

    def _teach_judge(self, val: Pairs) -> None:
        """It learns on held-out photos, as the head has seen the training photos' titles."""
        clues, shares = [], []
        for seen, title in zip(self._look(val.photos), val.recipes.column("title"), strict=True):
            truth = self.book.shares(title)
            clues.append(seen.clues)
            shares += [truth.get(phrase, 0.0) for phrase in seen.phrases]
        if shares:
            self.judge.fit(torch.from_numpy(np.concatenate(clues)).to(self.device), self.known.new_tensor(shares))

    def write(self, photos: Photos) -> list[str]:
        looks = list(self._look(photos))
        if self.options.candidates:
            return self._choose(photos, [self._candidates(seen) or {self._nearest(seen): 1.0} for seen in looks])
        return [self.book.compose(self._gains(seen)) or self._nearest(seen) for seen in looks]

    def _look(self, photos: Photos) -> Iterator[Evidence]:
        for x in self.head.query(photos):
            logits = (self.known @ x).cpu().numpy()
            phrases, clues = self.book.clues(logits)
            presence = {}
            if self.options.candidates and phrases:
                presence = self.foods.presence(logits, [phrase[0] for phrase in phrases if len(phrase) == 1])
                clues = np.column_stack([clues, self._more_clues(x.cpu().numpy(), phrases, presence)])
            yield Evidence(logits, phrases, clues.reshape(-1, self.judge.width), presence)

    def _more_clues(self, x: np.ndarray, phrases: list[Ngram], presence: dict[str, float]) -> np.ndarray:
        """How much the photo points to each phrase itself, apart from those that it comes with, and its foods' vote."""
        titles, variances, axes, centre = self._whitening
        along = (x[:-1] - centre) @ axes
        weights = np.column_stack([titles @ (along / (variances + ridge * variances.mean())) for ridge in RIDGES])
        numbers = [self.book.numbers[phrase] for phrase in phrases]
        pointed = self.book.incidence[numbers] @ (weights / (weights.std(axis=0) + 1e-9))
        votes = np.array([min(presence.get(word, 1) for word in phrase) for phrase in phrases])
        columns = [pointed / np.sqrt(self.book.counts[numbers])[:, None], np.log(votes + 0.01), votes < 1]
        return np.column_stack(columns).astype(np.float32)

    @cached_property
    def _whitening(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The known titles along their principal axes, those axes' variances, the axes, and the mean photo."""
        titles, bank = (each[:, :-1].float().cpu().numpy() for each in (self.known, self.head.bank))
        titles = titles - titles.mean(axis=0)
        variances, axes = np.linalg.eigh(titles.T @ titles / len(titles))
        return titles @ axes, variances.clip(min=1e-9), axes, bank.sum(axis=0) / max(1, len(bank))

    def _gains(self, seen: Evidence) -> dict[Ngram, float]:
        gains = self.judge(torch.from_numpy(seen.clues).to(self.device)).sigmoid().tolist()
        return dict(zip(seen.phrases, gains, strict=True))

    def _nearest(self, seen: Evidence) -> str:
        return str(self.layout["titles"][seen.logits.argmax()])

    def _candidates(self, seen: Evidence) -> dict[str, float]:
        """A few titles that differ, with their merits: the expected CIDEr, less for each food that may be absent."""
        gains = self._gains(seen)

        @cache
        def merit(words: Ngram) -> float:
            is_there = math.prod(min(1, seen.presence.get(word, 1) / LIKELY_FOOD) for word in words)
            return self.book.expected_cider(words, gains) * is_there**CAUTION

        ranked = self.grammar.candidates(likely_titles(seen.logits), merit)
        return {self.book.spell(words): merit(words) for words in varied(ranked, merit, self.options.candidates)}

    def _choose(self, photos: Photos, candidates: list[dict[str, float]]) -> list[str]:
        """The encoder reads each candidate, and how well it fits the photo adds to its merit."""
        titles = [title for each in candidates for title in each]
        rows = np.arange(len(titles))
        recipes = Recipes(rows, np.empty((len(rows), 0)), 0, lambda _, at: [titles[row] for row in at], photos.embed)
        logits = dict(zip(titles, (self.head(recipes) @ self.head.query(photos).T).tolist(), strict=True))
        return [
            max(each, key=lambda title: math.log(each[title] + 1e-9) + TRUST * logits[title][photo])
            for photo, each in enumerate(candidates)
        ]
