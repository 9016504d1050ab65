"""The fine-tuning loop. It stops at any step for a snapshot, and resumes exactly."""

import logging
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor, nn

from training.checkpoints import load_state, save_state
from training.devices import low_precision
from training.encoders.backbones import WEIGHTS, Trunk, build_trunk, load_weights
from training.encoders.finetuning import heads, pixels
from training.encoders.finetuning.labels import Labels, score_heads
from training.encoders.finetuning.schedule import Schedule
from training.errors import CollapseError
from training.model import Run
from training.options import EncoderSpec

SECONDS_BETWEEN_CHECKPOINTS = 120
WEIGHT_DECAY = 0.05
HEAD_LR_MULTIPLIER = 3  # The heads start from nothing, so they learn this much faster than the trunk.

log = logging.getLogger(__name__)


class FineTuner:
    """Trains `backbone` from the weights in the folder `start`, or from scratch. `held_out` is only ever scored."""

    def __init__(
        self, backbone: EncoderSpec, start: Path | None, train: Labels, held_out: Labels, schedule: Schedule, run: Run
    ) -> None:
        self.train, self.held_out, self.schedule, self.run = train, held_out, schedule, run
        self.device = torch.device(run.device)
        torch.manual_seed(schedule.seed)
        trunk = build_trunk(backbone.name, backbone.size, pretrained=False)
        if start:
            load_weights(trunk, start / WEIGHTS)
        self.scoring_size = backbone.size
        self.training_size = backbone.size if _takes_one_size(trunk) else min(backbone.size, schedule.size)
        self.frozen = freeze(trunk, schedule.frozen)
        self.model = heads.Classifier(trunk, _pooled_width(trunk, backbone.size), train)
        self.model.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        groups = [{"params": trunk.parameters()}, {"params": self.model.heads.parameters()}]
        self.optimizer = torch.optim.AdamW(groups, weight_decay=WEIGHT_DECAY, fused=True)
        self.losses: list[float] = []  # One for each step so far
        self.curve: list[dict[str, Any]] = []
        self._scored: tuple[int, dict[str, Any]] | None = None

    def advance(self, stop: int) -> None:
        """Train until `stop` steps are done, going on from the checkpoint if that is on the way."""
        self._resume(stop)
        per_epoch = self.schedule.steps_per_epoch
        while (done := len(self.losses)) < stop:
            epoch = done // per_epoch + 1
            self._train(range(done, min(stop, epoch * per_epoch)), f"{self.run.name}, epoch {epoch}")
            if len(self.losses) == epoch * per_epoch:
                self._log_epoch(epoch)
            self._save()

    def scores(self) -> dict[str, Any]:
        """`score_heads` on the held-out photos, as the network stands."""
        if not len(self.held_out):
            return {"accuracy": None, "classes": {}, "ingredient_map": None}
        if self._scored is None or self._scored[0] != len(self.losses):
            categories, ingredients = (
                torch.cat(part).float().cpu().numpy() for part in zip(*self._predict(), strict=True)
            )
            self._scored = len(self.losses), score_heads(self.held_out, categories, ingredients)
        return self._scored[1]

    def export(self, folder: Path) -> None:
        save_file(self.model.weights(), folder / WEIGHTS, metadata={"format_version": "1"})

    def _train(self, steps: range, description: str) -> None:
        def load(place: tuple[int, int]) -> np.ndarray:
            random = np.random.default_rng([self.schedule.seed, *place])
            return pixels.augmented(self.train.read(place[1], self.scoring_size), self.training_size, random)

        self.model.train()
        for layer in self.frozen:
            layer.training = False  # Its batch statistics stay too. `eval()` would reach into its sublayers.
        batches = pixels.prefetched(([(step, row) for row in self.schedule.rows(step)] for step in steps), load)
        saved = time.monotonic()
        for step, batch in zip(self.run.track(steps, description), batches, strict=True):
            self.losses.append(self._step(step, batch))
            if time.monotonic() - saved > SECONDS_BETWEEN_CHECKPOINTS and step != steps[-1]:
                self._save()
                saved = time.monotonic()

    def _step(self, step: int, batch: np.ndarray) -> float:
        torch.manual_seed(self.schedule.seed * self.schedule.steps + step)
        loss = heads.loss(*self._forward(batch), self.train, self.schedule.rows(step))
        if not loss.isfinite():
            raise CollapseError(
                f"{self.run.name} collapsed: its loss is not finite. Lower finetune.learning_rate in dishlens.toml, "
                f"which is {self.schedule.learning_rate:g}."
            )
        for group, multiplier in zip(self.optimizer.param_groups, (1, HEAD_LR_MULTIPLIER), strict=True):
            group["lr"] = multiplier * self.schedule.rate(step)
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        return loss.item()

    def _forward(self, batch: np.ndarray) -> tuple[Tensor, Tensor]:
        mean, std = (
            255 * torch.tensor(each, device=self.device) for each in (self.model.trunk.mean, self.model.trunk.std)
        )
        with low_precision(self.device):
            return self.model(((torch.from_numpy(batch).to(self.device) - mean) / std).permute(0, 3, 1, 2))

    @torch.no_grad()
    def _predict(self) -> Iterator[tuple[Tensor, Tensor]]:
        self.model.eval()
        rows, size, step = range(len(self.held_out)), self.scoring_size, self.schedule.batch_size
        batches = (rows[start : start + step] for start in rows[::step])
        for batch in pixels.prefetched(batches, lambda row: pixels.resized(self.held_out.read(row, size), size)):
            yield self._forward(batch)

    def _log_epoch(self, epoch: int) -> None:
        figures = {"loss": float(np.mean(self.losses[-self.schedule.steps_per_epoch :]))}
        figures |= {name: value for name, value in self.scores().items() if isinstance(value, float)}
        self.curve.append({"epoch": epoch, **figures})
        shown = ", ".join(f"{name} {value:.4g}" for name, value in figures.items())
        log.info("%s, epoch %d of %d: %s", self.run.name, epoch, self.schedule.epochs, shown)

    def _save(self) -> None:
        state = {"weights": self.model.state_dict(), "optimizer": self.optimizer.state_dict()}
        save_state(self.run, {**state, "losses": self.losses, "curve": self.curve})

    def _resume(self, stop: int) -> None:
        state = load_state(self.run)
        if state and len(self.losses) < len(state["losses"]) <= stop:
            self.model.load_state_dict(state["weights"])
            self.optimizer.load_state_dict(state["optimizer"])
            self.losses, self.curve = state["losses"], state["curve"]
            log.info("%s resumes after step %d of %d", self.run.name, len(self.losses), self.schedule.steps)


def freeze(trunk: Trunk, share: float) -> list[nn.Module]:
    """Fix the first layers that have weights. No gradient passes through them then, which saves most of a step."""
    layers = [layer for layer in trunk.modules() if list(layer.parameters(recurse=False))]
    frozen = layers[: round(share * len(layers))]
    for layer in frozen:
        for parameter in layer.parameters(recurse=False):
            parameter.requires_grad = False
    return frozen


def _takes_one_size(trunk: Trunk) -> bool:
    return bool(getattr(trunk.network, "pretrained_cfg", {}).get("fixed_input_size"))


@torch.no_grad()
def _pooled_width(trunk: Trunk, size: int) -> int:
    return trunk.eval()(torch.zeros(1, 3, size, size))[1].shape[-1]
