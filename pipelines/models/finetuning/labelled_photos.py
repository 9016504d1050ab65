"""What a backbone is fine-tuned on: a dataset's photos with their recipes, or Food-101's with their classes."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from pipelines.dataset.schema import RecipeTable
from pipelines.errors import DishlensError
from pipelines.features.tuned_backbones import FOOD101, RECIPES
from pipelines.models.finetuning.food101 import LabelledPhoto, read_food101
from pipelines.progress import track
from pipelines.settings.studies import FinetuneSettings
from pipelines.store.files import digest_of, file_digest
from pipelines.store.kinds import DatasetVersion
from pipelines.store.photos import read_photo
from pipelines.store.workspace import Workspace
from training.encoders.finetuning.labels import UNLABELLED, Labels
from training.metrics.dish_names import title_category

FEWEST_PHOTOS = 2
MOST_VALIDATION_PHOTOS = 1000

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Material:
    """`inputs` stand for the photos and labels in a key; `facts` describe them to a reader."""

    name: str
    train: Labels
    held_out: Labels
    inputs: dict[str, Any]
    facts: dict[str, Any]


def food101_material(folder: Path, settings: FinetuneSettings) -> Material:
    """Food-101 has no validation split, so the held-out photos are its test photos. Nothing is chosen by them."""
    data = read_food101(folder)
    if len(data.classes) < 2:
        raise DishlensError(f"{folder} has one class, so there is nothing to tell apart. Add another.")
    most = max(settings.food101_photos, len(data.classes))
    train, test = _by_class(data.train)[:most], _by_class(data.test)[: max(most // 3, len(data.classes))]
    if len(train) < len(data.train):
        log.info("Using %d of the %d training photos; finetune.food101_photos sets that", len(train), len(data.train))

    def labels(photos: list[LabelledPhoto]) -> Labels:
        categories = np.array([photo.label for photo in photos])
        return Labels(
            _reader([photo.path for photo in photos]), data.classes, categories, [], np.empty((len(photos), 0))
        )

    content = [(file_digest(path), label) for path, label in track(train + test, "Reading Food-101")]
    inputs = {"food101": digest_of([data.classes, len(train), content])}  # By content, so the folder may move.
    return Material(FOOD101, labels(train), labels(test), inputs, {"held_out_split": "test"})


def recipe_material(workspace: Workspace, dataset: DatasetVersion, settings: FinetuneSettings) -> Material:
    """The training split, with the validation split held out. Both heads' labels are chosen on the former alone."""
    recipes = list(RecipeTable(dataset).rows("photo", "title", "category", "ingredients", "split"))
    train = [recipe for recipe in recipes if recipe["split"] == "train"]
    val = [recipe for recipe in recipes if recipe["split"] == "val"][:MOST_VALIDATION_PHOTOS]
    if len(train) < FEWEST_PHOTOS:
        raise DishlensError(
            f"Fine-tuning needs at least {FEWEST_PHOTOS} recipes with photos in the train split, and the dataset has "
            f"{len(train)}. Import or crawl more."
        )
    categories = commonest(map(category_of, train), settings.categories)
    names = commonest((name for recipe in train for name in set(recipe["ingredients"])), settings.ingredients)
    if not (categories and names):
        raise DishlensError(
            "The training recipes give no category or no ingredient to learn. Check the table's columns."
        )

    def labels(part: list[dict[str, Any]]) -> Labels:
        present = [[name in own for name in names] for own in (set(recipe["ingredients"]) for recipe in part)]
        read = _reader([workspace.root / recipe["photo"] for recipe in part])
        ingredients = np.array(present, np.uint8).reshape(len(part), len(names))
        return Labels(read, categories, numbered(map(category_of, part), categories), names, ingredients)

    inputs = {"dataset": dataset.key, "categories": len(categories), "ingredients": len(names)}
    facts = {"held_out_split": "val", "categories_from_titles": sum(not recipe["category"] for recipe in train)}
    return Material(RECIPES, labels(train), labels(val), inputs, facts)


def category_of(recipe: dict[str, Any]) -> str | None:
    """The source's category, else the kind of dish that the title names."""
    return recipe["category"] or title_category(recipe["title"])


def commonest(values: Iterable[str | None], most: int) -> list[str]:
    counts = Counter(filter(None, values))
    return sorted(counts, key=lambda value: (-counts[value], value))[:most]


def numbered(values: Iterable[str | None], names: Sequence[str]) -> np.ndarray:
    numbers: dict[str | None, int] = {name: number for number, name in enumerate(names)}
    return np.array([numbers.get(value, UNLABELLED) for value in values], np.int64)


def _by_class(photos: list[LabelledPhoto]) -> list[LabelledPhoto]:
    """One photo of each class in turn, so that any first part is balanced."""
    classes: dict[int, list[LabelledPhoto]] = {}
    for photo in photos:
        classes.setdefault(photo.label, []).append(photo)
    return [photo for photo in chain.from_iterable(zip_longest(*classes.values())) if photo]


def _reader(paths: Sequence[Path]) -> Callable[[int, int], Any]:
    return lambda row, side: read_photo(paths[row], at_least=side)
