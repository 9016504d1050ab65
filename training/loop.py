"""The training loop of all networks: seeded, stopped early, resumable, and watched for collapse."""

import logging
import math
from abc import abstractmethod
from collections import defaultdict
from typing import Any, NamedTuple, NoReturn

import numpy as np
import torch
from torch import Tensor

from training.checkpoints import load_state, save_state
from training.data import Pairs
from training.devices import tensor_cores
from training.errors import CollapseError
from training.model import Curve, Model, Retriever, Run
from training.options import LoopOptions

FEWEST_VALIDATION_PAIRS = 10  # With fewer, the best epoch is a matter of luck, and the last is kept.
FEWEST_BATCHES = 16  # Small data gets smaller batches, or an epoch would be a step or two.
SMALLEST_BATCH = 8
FEWEST_STEPS_TO_JUDGE = 300  # Before this, a flat loss says that the data is small, not that the run is stuck.
MAX_GRADIENT_NORM = 5.0

log = logging.getLogger(__name__)


class Multipliers(NamedTuple):
    """Factors on a parameter group's learning rate and on its weight decay."""

    lr: float = 1.0
    decay: float = 1.0


class Network(Model):
    """A model that learns by gradient descent."""

    options: LoopOptions

    @abstractmethod
    def loss(self, batch: Pairs) -> Tensor:
        """The mean loss of a shuffled batch of at least two pairs."""

    def prepare(self, train: Pairs) -> None:
        """Set whatever is computed from the training data before the first step."""

    def multipliers(self, name: str) -> Multipliers:
        """How the named parameter's training differs from the rest's."""
        return Multipliers()

    def fit(self, train: Pairs, val: Pairs, run: Run) -> Curve:
        self.prepare(train)
        return Trainer(self, train, val, run).fit()


class Trainer:
    def __init__(self, model: Network, train: Pairs, val: Pairs, run: Run) -> None:
        self.model, self.train, self.val, self.run = model, train, val, run
        self.options = model.options
        batch_size = min(self.options.batch_size, max(SMALLEST_BATCH, len(train) // FEWEST_BATCHES))
        self.batches = max(1, min(math.ceil(len(train) / batch_size), len(train) // 2))
        self.groups: dict[Multipliers, list[Tensor]] = defaultdict(list)
        for name, parameter in model.named_parameters():
            self.groups[model.multipliers(name)].append(parameter)
        self.optimizer = _optimizer(self.groups, self.options)
        self.curve: Curve = []
        self.best: dict[str, Any] = {"epoch": 0, "merit": -math.inf, "weights": {}}

    def fit(self) -> Curve:
        """Train from the checkpoint, if any, to the end, and leave the model with its best epoch's weights."""
        is_warm = self.run.start is not None and self.run.start(self.model)
        self._resume()
        while len(self.curve) < min(self.options.epochs, self.best["epoch"] + self.options.patience):
            epoch = len(self.curve) + 1
            loss = self._train_epoch(epoch)
            self._require_varied_scores()
            figures = {"loss": loss, **self._keep_if_best(epoch)}
            self.curve.append({"epoch": epoch, **figures})
            self._save()
            shown = ", ".join(f"{name} {value:.4g}" for name, value in figures.items())
            log.info("%s, epoch %d of at most %d: %s", self.run.name, epoch, self.options.epochs, shown)
        if not is_warm:  # A warm model may have nothing left to learn.
            self._require_falling_loss()
        self.model.load_state_dict(self.best["weights"])
        self.model.eval()
        return self.curve

    def _train_epoch(self, epoch: int) -> float:
        random = np.random.default_rng([self.run.seed, epoch])  # Seeding each epoch makes a resumed run exact.
        torch.manual_seed(int(random.integers(2**63)))
        batches = np.array_split(random.permutation(len(self.train)), self.batches)
        self.model.train()
        total = 0.0
        for step, rows in enumerate(self.run.track(batches, f"{self.run.name}, epoch {epoch}")):
            progress = (epoch - 1 + step / self.batches) / self.options.epochs
            total += self._step(self.train[rows], self.options.learning_rate * (1 + math.cos(math.pi * progress)) / 2)
        self.model.eval()
        return total / self.batches

    @tensor_cores()
    def _step(self, batch: Pairs, learning_rate: float) -> float:
        loss = self.model.loss(batch)
        if not loss.isfinite():
            self._collapse("its loss is not finite")
        self.optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.model.parameters(), MAX_GRADIENT_NORM)
        for group, multipliers in zip(self.optimizer.param_groups, self.groups, strict=True):
            group["lr"] = learning_rate * multipliers.lr
        self.optimizer.step()
        return loss.item()

    def _keep_if_best(self, epoch: int) -> dict[str, float]:
        merit, figures = self.model.monitor(self.val) if len(self.val) else (0.0, {})
        if not all(map(math.isfinite, figures.values())):
            self._collapse("its validation scores are not finite")
        if merit >= self.best["merit"] or len(self.val) < FEWEST_VALIDATION_PAIRS:
            weights = {name: value.clone() for name, value in self.model.state_dict().items()}
            self.best = {"epoch": epoch, "merit": merit, "weights": weights}
        return {f"val_{name}": value for name, value in figures.items()}

    def _require_varied_scores(self) -> None:
        probe = self.train.sample(32)
        recipes = len(np.unique(probe.recipes.bits(), axis=0))
        if isinstance(self.model, Retriever) and recipes > 1:
            scores = self.model.search(probe.photos, self.model.build_index(probe.recipes))
            levels = max(len(np.unique(row.round(6))) for row in scores)  # A saturated tanh has two.
            if levels <= max(1, recipes // 8):
                self._collapse("it gives most recipes the same score")

    def _require_falling_loss(self) -> None:
        first, *later = (figures["loss"] for figures in self.curve)
        if (
            len(later) >= 2
            and len(self.curve) * self.batches >= FEWEST_STEPS_TO_JUDGE
            and min(later) > 0.99 * first > 0
        ):
            self._collapse(f"its loss is stuck at {later[-1]:.3g}")

    def _collapse(self, symptom: str) -> NoReturn:
        raise CollapseError(
            f"Training {self.run.name} collapsed with {self.options.optimizer} at a learning rate of "
            f'{self.options.learning_rate:g}: {symptom}. Under [train.models."{self.run.name}"] in dishlens.toml, '
            'try optimizer = "adamw" and a learning_rate near 0.001.'
        )

    def _save(self) -> None:
        state = {"weights": self.model.state_dict(), "optimizer": self.optimizer.state_dict()}
        save_state(self.run, {"curve": self.curve, "best": self.best, **state})

    def _resume(self) -> None:
        state = load_state(self.run)
        if state is None:
            return
        self.model.load_state_dict(state["weights"])
        self.optimizer.load_state_dict(state["optimizer"])
        self.curve, self.best = state["curve"], state["best"]
        log.info("%s resumes after epoch %d", self.run.name, len(self.curve))


def _optimizer(parameters: dict[Multipliers, list[Tensor]], options: LoopOptions) -> torch.optim.Optimizer:
    groups = [{"params": each, "weight_decay": options.weight_decay * key.decay} for key, each in parameters.items()]
    match options.optimizer:
        case "adamw":
            return torch.optim.AdamW(groups, options.learning_rate, fused=True)
        case "rmsprop":
            return torch.optim.RMSprop(groups, options.learning_rate)
        case "sgd":
            return torch.optim.SGD(groups, options.learning_rate, momentum=0.9)
