"""Write a dataset version from the raw recipes and a vocabulary. It stays a candidate until the gate passes it."""

import logging
import shutil
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ingredient_normalization.facts.recipes import RecipeFacts
from ingredient_normalization.vocabulary import Vocabulary
from pipelines.dataset import exclusions
from pipelines.dataset.lines import keep_lines, write_lines
from pipelines.dataset.query import matching_ids
from pipelines.dataset.schema import REVISION, RecipeTable, RejectTable
from pipelines.dataset.splits import restored_splits, split_groups
from pipelines.dataset.stated import stated_columns
from pipelines.errors import UsageError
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

KEEP = "`dataset.keep` in dishlens.toml"

log = logging.getLogger(__name__)


def dataset_spec(
    workspace: Workspace, snapshot: RawSnapshot, vocabulary_key: str, excluded: exclusions.Excluded
) -> Spec[DatasetVersion]:
    inputs = {"raw": snapshot.versions(), "vocabulary": vocabulary_key, "exclusions": exclusions.key_of(excluded)}
    return Spec(DatasetVersion, REVISION, inputs, workspace.settings.dataset.model_dump())


def build_dataset(workspace: Workspace, vocabulary_key: str) -> DatasetVersion:
    """The published version for the present inputs, else a new candidate."""
    vocabulary = VocabularyVersion.get(workspace, vocabulary_key)
    with workspace.lock("dataset"), raw.snapshot(workspace) as snapshot:
        snapshot.require_recipes()
        excluded = exclusions.in_force(workspace)
        spec = dataset_spec(workspace, snapshot, vocabulary_key, excluded)
        if published := DatasetVersion.find(workspace, spec.key):
            restored_splits(workspace)
            return published
        # An earlier candidate was split by the ledger as it then stood, which the key does not cover.
        artifacts.discard(workspace, workspace.root / CandidateVersion.folder / spec.key)

        def write(folder: Path) -> DatasetSummary:
            shutil.copyfile(VocabularyTable(vocabulary).path, VocabularyTable(folder).path)
            return _Build(workspace, snapshot, load_vocabulary(vocabulary.path), excluded).write(folder)

        return artifacts.ensure(workspace, spec, write, into=CandidateVersion)


def summarise(folder: Path, read: int, recipes: int, vocabulary_size: int) -> DatasetSummary:
    """`read` and `recipes` are counted where they come from, so that the gate can hold the tables against them."""
    splits = Counter(RecipeTable(folder).split)
    return {
        "read": read,
        "recipes": recipes,
        "rows": splits.total(),
        "rejected": dict(Counter(RejectTable(folder).reason).most_common()),
        "sources": dict(Counter(RecipeTable(folder).source)),
        "splits": {split: splits[split] for split in SPLITS},
        "rows_with_copies": sum(size for size in Counter(RecipeTable(folder).group).values() if size > 1),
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

    def __init__(
        self, workspace: Workspace, snapshot: RawSnapshot, vocabulary: Vocabulary, excluded: exclusions.Excluded
    ) -> None:
        from pipelines.dataset.photo_facts import PhotoFacts

        self._workspace = workspace
        self._snapshot = snapshot
        self._vocabulary = vocabulary
        self._photos = PhotoFacts(workspace, snapshot.photos())
        self._left_out = {recipe_id: (Reason.EXCLUDED, entry.reason) for recipe_id, entry in excluded.items()}
        self._rejects: dict[str, dict[str, Any]] = {}
        self._names: dict[str, tuple[str, ...]] = {}
        self._facts: dict[str, RecipeFacts] = {}
        self._fixed: dict[str, str | None] = {}

    def write(self, folder: Path) -> DatasetSummary:
        settings, recipes, unread = self._workspace.settings.dataset, RecipeTable(folder), self._snapshot.rejects()
        if settings.keep:  # A mistake in it should not wait for the whole build.
            recipes.write([])
            matching_ids(folder, settings.keep, KEEP)
        groups = self._find_groups(*self._read(folder))
        splits = split_groups(list(groups.values()), self._binding_splits(groups), settings)
        ids = {entry["name"]: entry["id"] for entry in VocabularyTable(folder).rows("name", "id")}
        if recipes.write(self._rows(groups, splits, ids)) and settings.keep:
            if not (kept := matching_ids(folder, settings.keep, KEEP)):
                raise UsageError(f"No recipe fits {KEEP}, which is: {settings.keep}")
            self._left_out |= {each: (Reason.FILTERED, settings.keep) for each in recipes.id if each not in kept}
            recipes.write(self._rows(groups, splits, ids))
        if not self._rejects.keys().isdisjoint(groups):
            keep_lines(folder, folder)
        RejectTable(folder).write([*map(vars, unread), *self._rejects.values()])
        count = self._snapshot.count()
        return summarise(folder, count + len(unread), count, self._vocabulary.size)

    def _reject(self, recipe: RawRecipe, reason: str, detail: str | None) -> None:
        """If the user has left the recipe out, that is the reason, whatever else is wrong with it."""
        reject = Reject(recipe.source, recipe.origin, *self._left_out.get(recipe.id, (reason, detail)), recipe.id)
        self._rejects[recipe.id] = {**vars(reject), "title": recipe.title, "photo": recipe.photo}

    def _binding_splits(self, groups: dict[str, str]) -> list[str | None]:
        """An excluded recipe passes its split on to new copies, so that it can come back, but pushes no copy out."""
        held = {group for each, group in groups.items() if self._fixed[each] and each not in self._left_out}
        return [
            None if each in self._left_out and group in held else self._fixed[each] for each, group in groups.items()
        ]

    def _read(self, folder: Path) -> tuple[list[str], bytearray]:
        """Write the lines of the recipes that can be rows, and give their photos and sketches."""
        from pipelines.dataset.duplicates.recipes import sketch

        photos, sketches = [], bytearray()

        def sketched() -> Iterator[RawRecipe]:
            for recipe, names in self._screen():
                photos.append(str(recipe.photo))
                sketches.extend(sketch(recipe, names))
                yield recipe

        write_lines(folder, sketched(), self._vocabulary)
        return photos, sketches

    def _screen(self) -> Iterator[tuple[RawRecipe, list[str]]]:
        """Reject what cannot be a row. Of the rest, note the names and fixed splits."""
        recorded, overruled = restored_splits(self._workspace), 0
        for recipe in track(self._snapshot.recipes(), "Reading recipes", self._snapshot.count()):
            names, recipe_id = self._vocabulary.names(recipe.ingredient_lines), recipe.id
            if shortfall := _shortfall(recipe, names, self._photos.blank):
                self._reject(recipe, *shortfall)
                continue
            self._names[recipe_id] = tuple(map(sys.intern, names))
            self._facts[recipe_id] = self._vocabulary.recipe_facts(recipe.ingredient_lines)
            self._fixed[recipe_id] = recorded.get(recipe_id, recipe.split)
            overruled += recipe.split not in (None, self._fixed[recipe_id])
            yield recipe, names
        if overruled:
            log.warning("%d recipes now name another split than they had; they keep the one that they had.", overruled)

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
            if recipe_id in self._left_out:
                self._reject(recipe, *self._left_out[recipe_id])
                continue
            if fixed not in (None, split):
                detail = f"it is in {fixed}, but has the photo or the text of a recipe in {split} (group {group})"
                self._reject(recipe, Reason.SPLIT_LEAK, detail)
                continue
            derived = {
                "ingredients": names,
                "ingredient_ids": [ids[name] for name in names if name in ids],
                "ingredient_vector": self._vocabulary.vector(names),
                **self._facts[recipe_id]._asdict(),
                **self._photos.columns(str(recipe.photo)),
            }
            yield {**stated_columns(recipe), **derived, "id": recipe_id, "group": group, "split": split}
