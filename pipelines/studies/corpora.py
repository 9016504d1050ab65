"""The captioned photos that a study's captioners learn from, cut to the size that the settings allow."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pipelines.dataset.schema import RecipeTable
from pipelines.errors import DishlensError
from pipelines.models.finetuning.labelled_photos import category_of
from pipelines.progress import track
from pipelines.settings.studies import StudySettings
from pipelines.store.files import digest_of, file_digest
from pipelines.store.kinds import DatasetVersion
from pipelines.store.recipes import GENERATED_SOURCE
from pipelines.store.workspace import Workspace
from pipelines.studies.flickr import CaptionedPhoto

T = TypeVar("T")

FEWEST = {"train": 2, "val": 1, "test": 1}


@dataclass(frozen=True)
class Sample:
    path: Path
    item: str  # The hash of the photo's content, by which its features are stored
    captions: tuple[str, ...]
    category: str | None = None


@dataclass(frozen=True)
class Corpus:
    train: Sequence[Sample]
    val: Sequence[Sample]
    test: Sequence[Sample]
    facts: dict[str, Any]

    @property
    def splits(self) -> dict[str, Sequence[Sample]]:
        return {"train": self.train, "val": self.val, "test": self.test}

    @property
    def key(self) -> str:
        """Of the content alone, so neither a moved folder nor a new ingredient vocabulary repeats a study."""
        return digest_of(
            [[(each.item, each.captions, each.category) for each in part] for part in self.splits.values()]
        )

    def describe(self) -> dict[str, Any]:
        return {**self.facts, "photos": {split: len(part) for split, part in self.splits.items()}}


def study_settings(workspace: Workspace) -> StudySettings:
    return workspace.settings.studies.at(workspace.settings.active_preset)


def dataset_corpus(workspace: Workspace) -> Corpus:
    """The dataset's photos, each with its title."""
    dataset = DatasetVersion.require(workspace)
    recipes = list(RecipeTable(dataset).rows("id", "photo", "title", "category", "split"))

    def samples(split: str) -> list[Sample]:
        chosen = _chosen(
            workspace, split, (each for each in recipes if each["split"] == split), lambda each: each["id"]
        )
        return [
            Sample(workspace.root / each["photo"], Path(each["photo"]).stem, (each["title"],), category_of(each))
            for each in chosen
        ]

    facts = {"dataset": dataset.key, "generated": GENERATED_SOURCE in dataset.summary["sources"]}
    return _corpus(samples, facts, "The dataset", "Import or crawl more recipes.")


def flickr_corpus(workspace: Workspace, photos: Sequence[CaptionedPhoto], folder: Path) -> Corpus:
    def samples(split: str) -> list[Sample]:
        chosen = _chosen(
            workspace, split, (each for each in photos if each.split == split), lambda each: each.path.name
        )
        return [Sample(each.path, file_digest(each.path), each.captions) for each in track(chosen, "Reading photos")]

    return _corpus(samples, {}, str(folder), "Unpack all its photos there.")


def _chosen(workspace: Workspace, split: str, items: Iterable[T], name: Callable[[T], str]) -> list[T]:
    """A random part that depends on the items' names, so a few new ones change little of it."""
    settings = study_settings(workspace)
    most = settings.train_photos if split == "train" else settings.test_photos
    return sorted(items, key=lambda item: digest_of([workspace.settings.seed, name(item)]))[:most]


def _corpus(samples: Callable[[str], list[Sample]], facts: dict[str, Any], owner: str, remedy: str) -> Corpus:
    splits = {split: samples(split) for split in FEWEST}
    for split, part in splits.items():
        if len(part) < FEWEST[split]:
            raise DishlensError(f"{owner} has {len(part)} photos in its {split} split, too few for a study. {remedy}")
    return Corpus(**splits, facts=facts)
