"""What is wrong with each row of a dataset, how badly, and why."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pipelines.dataset.photo_facts import PhotoFacts
from pipelines.dataset.pixels import TINY_SIDE
from pipelines.dataset.schema import RecipeTable
from pipelines.features.audit.copies import find_copies
from pipelines.features.audit.mismatch import measure_fits
from pipelines.features.audit.vectors import load_vectors
from pipelines.progress import track
from pipelines.store.kinds import DatasetVersion
from pipelines.store.workspace import Workspace
from training.food_check import MARGIN
from training.tower_options import TowerOptions

RECIPES_COMPARED = 1500  # A photo's own recipe is held against at most so many others.

# The kinds of finding, worst first. A copy in another split makes test scores too high.
LEAK, NOT_A_DISH, MISMATCH, COPY, TINY, BLURRED = range(6)


@dataclass(frozen=True)
class Finding:
    row: int
    flag: str
    rank: tuple[int, float]  # Its kind, then its place in that kind. The lowest is the worst.
    reason: str
    copy_of: str | None = None


class Inspection:
    def __init__(self, workspace: Workspace, dataset: DatasetVersion, encoders: TowerOptions) -> None:
        self._workspace, self._recipes = workspace, RecipeTable(dataset)
        self.ids, self.titles = list(self._recipes.id), [title.strip() for title in self._recipes.title]
        self._photos = list(self._recipes.photo)
        self._vectors = load_vectors(workspace, encoders, self._photos, self.titles)
        self._facts = PhotoFacts(workspace, self._photos)  # A version of an earlier release lacks these columns.

    def findings(self) -> list[Finding]:
        found = list(self._poor_pixels())
        unclear = {finding.row for finding in found if not self._is_banner(finding.row)}
        words = self._recipes.arrow("title", "ingredients")
        by_id = np.argsort(self.ids)  # Ids are hashes, so each block is a fair sample.
        for rows in track(np.array_split(by_id, -(-len(by_id) // RECIPES_COMPARED)), "Judging photos"):
            texts = [" ".join([each["title"], *each["ingredients"]]) for each in words.take(rows).to_pylist()]
            found += (finding for finding in self._wrong_subjects(rows, texts) if finding.row not in unclear)
        return [*found, *self._copies(suspects={finding.row for finding in found})]

    def _is_banner(self, row: int) -> bool:
        """Tiny in one direction only, so that its subject can still be told."""
        photo = self._photos[row]
        short, long = sorted(self._facts.measures(photo)[:2])
        return TINY_SIDE // 2 < short <= TINY_SIDE and long > 2 * TINY_SIDE and photo not in self._facts.blank

    def _poor_pixels(self) -> Iterator[Finding]:
        for row, photo in enumerate(self._photos):
            width, height, sharpness = self._facts.measures(photo)
            flags = self._facts.columns(photo).get("flags", ())
            if photo in self._facts.blank:
                yield Finding(row, "not_a_dish", (NOT_A_DISH, -np.inf), "The photo is blank.")
            elif "tiny" in flags:
                yield Finding(row, "tiny", (TINY, min(width, height)), f"The photo has only {width} × {height} pixels.")
            elif "blurred" in flags:
                yield Finding(row, "blurred", (BLURRED, sharpness), "The photo has no sharp edge.")

    def _wrong_subjects(self, rows: np.ndarray, texts: list[str]) -> Iterator[Finding]:
        photos, check = self._vectors.photos[rows], self._vectors.food_check
        food_odds = check.log_odds(photos)
        fits = measure_fits(photos, self._vectors.titles[rows], texts, food_odds)
        for at, row in enumerate(rows.tolist()):
            if food_odds[at] <= -MARGIN:
                reason = f"The photo shows no food. It looks like {check.other_subject(photos[at])}."
                yield Finding(row, "not_a_dish", (NOT_A_DISH, food_odds[at]), reason)
            elif fits.shortfall[at] > 0:
                reason = (
                    f"The photo does not look like this recipe, but more like “{self.titles[rows[fits.best[at]]]}”."
                )
                yield Finding(row, "mismatch", (MISMATCH, -fits.shortfall[at]), reason)

    def _copies(self, suspects: set[int]) -> Iterator[Finding]:
        """Recipes that share one file are no finding: the build has put them in one split."""
        _, firsts, numbers = np.unique(self._photos, return_index=True, return_inverse=True)
        files = [self._workspace.root / self._photos[row] for row in firsts]
        copies = find_copies(files, self._vectors.photos.part(firsts))
        cropped, splits, times = copies.cropped, list(self._recipes.split), list(self._recipes.collected_at)

        def faults(row: int) -> tuple[object, ...]:
            number, (width, height, _) = numbers[row], self._facts.measures(self._photos[row])
            return row in suspects, number in copies.grey, number in cropped, -width * height, str(times[row])

        members = defaultdict(list)
        for row in np.flatnonzero(np.bincount(copies.groups)[copies.groups[numbers]] > 1).tolist():
            members[copies.groups[numbers[row]]].append(row)
        for rows in members.values():
            kept = min(rows, key=faults)
            for row in (row for row in rows if numbers[row] != numbers[kept]):
                changes = ", ".join(copies.changes(numbers[kept], numbers[row]))
                reason = f"The photo is a {changes and changes + ' '}copy of that of “{self.titles[kept]}”."
                if leaks := splits[row] != splits[kept]:
                    reason += f" This recipe is in {splits[row]}, and that one in {splits[kept]}."
                yield Finding(row, "copy", (LEAK if leaks else COPY, kept), reason, self.ids[kept])
