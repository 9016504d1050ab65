"""Write a dataset version from the raw recipes and a vocabulary. It stays a candidate until the gate passes it."""

import logging
import shutil
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ingredient_normalization.vocabulary import Vocabulary
from pipelines.dataset.schema import REVISION, RecipeTable, RejectTable
from pipelines.dataset.splits import recorded_splits, split_groups
from pipelines.dataset.stated import stated_columns
from pipelines.progress import track
from pipelines.store import artifacts, raw
from pipelines.store.artifacts import Spec
from pipelines.store.kinds import CandidateVersion, DatasetSummary, DatasetVersion, VocabularyVersion
from pipelines.store.raw import RawSnapshot
from pipelines.store.reasons import Reason
from pipelines.store.recipes import SPLITS, RawRecipe, Reject
from pipelines.store.workspace import Workspace
from pipelines.vocabulary.schema import VocabularyTable
from pipelines.vocabulary.stage import load_vocabulary

log = logging.getLogger(__name__)


def dataset_spec(workspace: Workspace, snapshot: RawSnapshot, vocabulary_key: str) -> Spec[DatasetVersion]:
    inputs = {"raw": snapshot.versions(), "vocabulary": vocabulary_key}
    return Spec(DatasetVersion, REVISION, inputs, workspace.settings.dataset.model_dump())


def build_dataset(workspace: Workspace, vocabulary_key: str) -> DatasetVersion:
    """The published version for the present inputs, else a new candidate."""
    vocabulary = VocabularyVersion.get(workspace, vocabulary_key)
    with workspace.lock("dataset"), raw.snapshot(workspace) as snapshot:
        snapshot.require_recipes()
        spec = dataset_spec(workspace, snapshot, vocabulary_key)
        if published := DatasetVersion.find(workspace, spec.key):
            return published
        # An earlier candidate was split by the ledger as it then stood, which the key does not cover.
        artifacts.discard(workspace, workspace.root / CandidateVersion.folder / spec.key)

        def write(folder: Path) -> DatasetSummary:
            shutil.copyfile(VocabularyTable(vocabulary).path, VocabularyTable(folder).path)
            return _Build(workspace, snapshot, load_vocabulary(vocabulary.path)).write(folder)

        return artifacts.ensure(workspace, spec, write, into=CandidateVersion)


def summarise(folder: Path, read: int, recipes: int, groups: Iterable[str], vocabulary_size: int) -> DatasetSummary:
    """`read` and `recipes` are counted where they come from, so that the gate can hold the tables against them."""
    splits = Counter(RecipeTable(folder).split)
    return {
        "read": read,
        "recipes": recipes,
        "rows": splits.total(),
        "rejected": dict(Counter(RejectTable(folder).reason).most_common()),
        "sources": dict(Counter(RecipeTable(folder).source)),
        "splits": {split: splits[split] for split in SPLITS},
        "rows_with_copies": sum(size for size in Counter(groups).values() if size > 1),
        "vocabulary_size": vocabulary_size,
    }


def _shortfall(recipe: RawRecipe, names: list[str], blank: set[str]) -> tuple[str, str | None] | None:
    """Why a recipe cannot be a row of the dataset, with the detail."""
    if not recipe.photo:
        return recipe.photo_problem or Reason.NO_PHOTO, recipe.photo_detail
    if recipe.photo in blank:
        return Reason.PHOTO_BLANK, f"{recipe.photo} is all one colour, or transparent"
    if not recipe.title:
        return Reason.NO_TITLE, None
    if not names:
        return Reason.NO_INGREDIENTS, "no line names an ingredient"
    return None


class _Build:
    """Two passes over the raw recipes, so that only a sketch of each is ever in memory."""

    def __init__(self, workspace: Workspace, snapshot: RawSnapshot, vocabulary: Vocabulary) -> None:
        from pipelines.dataset.photo_facts import PhotoFacts

        self._workspace = workspace
        self._snapshot = snapshot
        self._vocabulary = vocabulary
        self._rejects = snapshot.rejects()
        self._photos = PhotoFacts(workspace, snapshot.photos())
        self._names: dict[str, tuple[str, ...]] = {}
        self._fixed: dict[str, str | None] = {}

    def write(self, folder: Path) -> DatasetSummary:
        read = self._snapshot.count() + len(self._rejects)
        groups = self._find_groups(*self._screen())
        splits = split_groups(list(groups.values()), list(self._fixed.values()), self._workspace.settings.dataset)
        ids = {entry["name"]: entry["id"] for entry in VocabularyTable(folder).rows("name", "id")}
        RecipeTable(folder).write(self._rows(groups, splits, ids))
        RejectTable(folder).write(map(vars, self._rejects))
        return summarise(folder, read, self._snapshot.count(), groups.values(), self._vocabulary.size)

    def _screen(self) -> tuple[list[str], bytearray]:
        """Reject what cannot be a row. Of the rest, note the names and fixed splits, and give photos and sketches."""
        from pipelines.dataset.duplicates.recipes import sketch

        recorded = recorded_splits(self._workspace)
        photos, sketches, overruled = [], bytearray(), 0
        for recipe in track(self._snapshot.recipes(), "Reading recipes", self._snapshot.count()):
            names, recipe_id = self._vocabulary.names(recipe.ingredient_lines), recipe.id
            if shortfall := _shortfall(recipe, names, self._photos.blank):
                self._rejects.append(Reject(recipe.source, recipe.origin, *shortfall, recipe_id))
                continue
            self._names[recipe_id] = tuple(map(sys.intern, names))
            self._fixed[recipe_id] = recorded.get(recipe_id, recipe.split)
            overruled += recipe.split not in (None, self._fixed[recipe_id])
            photos.append(str(recipe.photo))
            sketches += sketch(recipe, names)
        if overruled:
            log.warning("%d recipes now name another split than they had; they keep the one that they had.", overruled)
        return photos, sketches

    def _find_groups(self, photos: list[str], sketches: bytearray) -> dict[str, str]:
        """Each recipe's group, named by the smallest id in it."""

        from pipelines.dataset.duplicates.neighbours import join_equal
        from pipelines.dataset.duplicates.recipes import join_copies

        if not photos:
            return {}
        numbers = join_copies(join_equal(np.arange(len(photos)), self._photos.pictures(photos)), sketches)
        number_of = dict(zip(self._names, numbers.tolist(), strict=True))
        smallest = {number_of[recipe_id]: recipe_id for recipe_id in sorted(number_of, reverse=True)}
        return {recipe_id: smallest[number] for recipe_id, number in number_of.items()}

    def _rows(self, groups: dict[str, str], splits: dict[str, str], ids: dict[str, int]) -> Iterator[dict[str, Any]]:
        for recipe in track(self._snapshot.recipes(), "Writing the dataset", self._snapshot.count()):
            if (group := groups.get(recipe_id := recipe.id)) is None:
                continue
            split, fixed, names = splits[group], self._fixed[recipe_id], self._names[recipe_id]
            if fixed not in (None, split):
                detail = f"it is in {fixed}, but has the photo or the text of a recipe in {split} (group {group})"
                self._rejects.append(Reject(recipe.source, recipe.origin, Reason.SPLIT_LEAK, detail, recipe_id))
                continue
            derived = {
                "ingredients": names,
                "ingredient_ids": [ids[name] for name in names if name in ids],
                "ingredient_vector": self._vocabulary.vector(names),
                **self._photos.columns(str(recipe.photo)),
            }
            yield {**stated_columns(recipe), **derived, "id": recipe_id, "group": group, "split": split}
