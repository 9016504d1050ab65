"""Writes a title from the phrases of the training titles that fit the photo best."""

from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from training.captioning.recombination import CLUES, Phrasebook
from training.data import Pairs, Photos
from training.model import Captioner, Curve, Layout, Run
from training.retrieval.head import Head
from training.tower_options import TowerOptions

FEWEST_PAIRS_TO_LEARN = 100
STEPS = 600
PHRASES_A_STEP = 2048


class Judge(nn.Module):
    """The logit of a phrase's expected share of the true title: a rule of thumb, and a learnt correction to it."""

    def __init__(self) -> None:
        super().__init__()
        last = nn.Linear(24, 1)
        nn.init.zeros_(last.weight)
        self.correction = nn.Sequential(nn.BatchNorm1d(CLUES), nn.Linear(CLUES, 24), nn.SiLU(), last)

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
    known: Tensor

    def __init__(self, options: TowerOptions, layout: Layout) -> None:
        super().__init__(options, layout)
        self.head = Head(options, layout["head"])
        self.judge = Judge()
        self.register_buffer("known", torch.zeros(len(layout["titles"]), self.head.width + 1))

    @classmethod
    def plan(cls, options: Any, train: Pairs) -> Layout:
        return {"head": Head.plan(options, train, ["title"]), "titles": train.all_recipes.column("title")}

    @cached_property
    def book(self) -> Phrasebook:
        return Phrasebook(self.layout["titles"])

    def fit(self, train: Pairs, val: Pairs, run: Run) -> Curve:
        self.head.fit(train, val)
        self.known.copy_(torch.cat([self.head(batch) for batch in train.all_recipes.batches(1024)]))
        if len(val) >= FEWEST_PAIRS_TO_LEARN:
            self._teach_judge(val)
        return []

    def _teach_judge(self, val: Pairs) -> None:
        """It learns on held-out photos, as the head has seen the training photos' titles."""
        clues, shares = [], []
        for logits, title in zip(self._logits(val.photos), val.recipes.column("title"), strict=True):
            phrases, rows = self.book.clues(logits)
            truth = self.book.shares(title)
            clues.append(rows)
            shares += [truth.get(phrase, 0.0) for phrase in phrases]
        if shares:
            self.judge.fit(torch.from_numpy(np.concatenate(clues)).to(self.device), self.known.new_tensor(shares))

    def write(self, photos: Photos) -> list[str]:
        return [self._title(logits) for logits in self._logits(photos)]

    def _logits(self, photos: Photos) -> np.ndarray:
        """(photos, known titles)."""
        return (self.head.query(photos) @ self.known.T).cpu().numpy()

    def _title(self, logits: np.ndarray) -> str:
        phrases, clues = self.book.clues(logits)
        gains = self.judge(torch.from_numpy(clues).to(self.device)).sigmoid().tolist()
        return self.book.compose(dict(zip(phrases, gains, strict=True))) or self.layout["titles"][logits.argmax()]
