"""Train one model on one dataset version."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from pipelines.errors import DishlensError
from pipelines.features.encoding import encoder_key
from pipelines.models import catalog
from pipelines.models.checkpoints import CheckpointFile
from pipelines.models.files import save_model
from pipelines.models.food_prompts import save_prompts
from pipelines.models.warm_start import find_start
from pipelines.progress import track
from pipelines.store.artifacts import Spec
from pipelines.store.kinds import DatasetVersion, ModelSummary, TrainedModel, VocabularyVersion
from pipelines.store.workspace import Workspace
from training.options import EncoderSpec, LoopOptions, Options

if TYPE_CHECKING:
    from training.data import Pairs
    from training.model import Model


FEWEST_PAIRS = 2
MOST_VALIDATION_PAIRS = 1000

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    """All that decides a trained model. A search or a study varies it with `dataclasses.replace`."""

    dataset_key: str
    name: str
    options: Options
    encoders: tuple[EncoderSpec, ...]
    seed: int
    warm: bool = False

    @property
    def spec(self) -> Spec[TrainedModel]:
        inputs = {"dataset": self.dataset_key, "model": self.name, "encoders": list(map(encoder_key, self.encoders))}
        if self.warm:  # Not which model it starts from, as that changes once this one exists.
            inputs["start"] = "warm"
        return Spec(TrainedModel, catalog.entry_of(self.name).revision, inputs, self.options.stored(), self.seed)


def job_of(workspace: Workspace, dataset_key: str, name: str) -> Job:
    """The job that the workspace's settings describe."""
    options = catalog.options_of(workspace, name)
    warm = workspace.settings.train.warm_start and isinstance(options, LoopOptions)
    return Job(dataset_key, name, options, catalog.encoders_of(workspace, options), workspace.settings.seed, warm)


def train_model(workspace: Workspace, dataset_key: str, name: str) -> TrainedModel:
    return run_job(workspace, job_of(workspace, dataset_key, name))


def run_job(workspace: Workspace, job: Job) -> TrainedModel:
    """The job's model, trained unless it exists. A killed run goes on from its last epoch."""
    checkpoint = CheckpointFile(workspace, job.spec)
    return checkpoint.publish(lambda folder: _train(workspace, job, checkpoint, folder))


def _train(workspace: Workspace, job: Job, checkpoint: CheckpointFile, folder: Path) -> ModelSummary:
    from training.fitting import fit_model
    from training.model import Run

    dataset, entry = DatasetVersion.get(workspace, job.dataset_key), catalog.entry_of(job.name)
    train, val = splits_of(workspace, dataset, job)
    start = find_start(workspace, job.spec, dataset) if job.warm else None
    log.info("Training %s on %s pairs", job.name, f"{len(train):,}")
    run = Run(job.name, job.seed, checkpoint, track, start, workspace.settings.active_device)
    model, curve = fit_model(entry, job.options, train, val, run)
    validation = model.validate(val) if len(val) else {}
    save_model(folder, model, VocabularyVersion.get(workspace, dataset.inputs["vocabulary"]))
    save_prompts(workspace, folder, job.options)
    return {
        "name": job.name,
        "task": entry.task,
        "pairs": {"train": len(train), "val": len(val)},
        "criterion": model.criterion,
        "validation": validation,
        "perplexity": _perplexities(model, {"train": train.sample(MOST_VALIDATION_PAIRS), "val": val}),
        "curve": curve,
        "started_from": start.used if start else None,
        "encoders": [spec.model_dump() for spec in job.encoders],
        "vocabulary": dataset.inputs["vocabulary"],
    }


def splits_of(workspace: Workspace, dataset: DatasetVersion, job: Job) -> tuple["Pairs", "Pairs"]:
    from pipelines.models.inputs import dataset_recipes, split_of, with_photos

    recipes = dataset_recipes(dataset)
    train, val = split_of(recipes, "train"), split_of(recipes, "val").sample(MOST_VALIDATION_PAIRS)
    if len(train) < FEWEST_PAIRS:
        raise DishlensError(
            f"Training needs at least {FEWEST_PAIRS} recipes with photos in the train split, and the dataset has "
            f"{len(train)}. Import or crawl more."
        )
    if not recipes.size and catalog.entry_of(job.name).reads_vectors:
        raise DishlensError(f"{job.name} reads ingredient vectors, and the vocabulary is empty. Import more recipes.")
    pairs = with_photos(workspace, train, job.encoders, job.options.most_pairs())
    return pairs, with_photos(workspace, val, job.encoders)


def _perplexities(model: "Model", splits: dict[str, "Pairs"]) -> dict[str, float]:
    from training.model import Captioner

    if not isinstance(model, Captioner):
        return {}
    found = {name: model.perplexity(pairs) for name, pairs in splits.items() if len(pairs)}
    return {name: value for name, value in found.items() if value is not None}
