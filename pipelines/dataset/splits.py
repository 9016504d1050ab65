"""Give each recipe a split that it keeps for good, with no group of copies in two."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence

import pyarrow as pa

from pipelines.dataset.schema import RecipeTable
from pipelines.errors import DishlensError
from pipelines.settings.dataset import DatasetSettings
from pipelines.store.chains import LOST, Chain
from pipelines.store.files import digest_of
from pipelines.store.kinds import DatasetVersion
from pipelines.store.ledger import open_ledger, read_ledger
from pipelines.store.recipes import SPLITS
from pipelines.store.tables import TEXT, Column, Table
from pipelines.store.workspace import Workspace

LEDGER = "splits"

log = logging.getLogger(__name__)


class SplitLedger(Table):
    id = Column[str](TEXT, "The recipe.")
    split = Column[str](TEXT, "Its split.", values=SPLITS)


def recorded_splits(workspace: Workspace) -> dict[str, str]:
    """The split of every recipe that was ever published."""
    return _by_id(read_ledger(workspace, LEDGER, SplitLedger.schema))


def restored_splits(workspace: Workspace) -> dict[str, str]:
    """The same, after the stored versions have given back what the ledger has lost, which would be drawn anew."""
    chain, current = Chain(workspace, LEDGER), DatasetVersion.current(workspace)
    faults = {problem for _, problem in chain.faults()}
    if faults - {LOST} or current is None:
        chain.require_intact()
    recorded = recorded_splits(workspace)
    if current is None or (not faults and recorded.keys() >= set(RecipeTable(current).id)):
        return recorded
    versions = [*DatasetVersion.history(workspace), current]
    rows = (row for each in versions for row in RecipeTable(each).rows("id", "split"))
    lost = {row["id"]: row["split"] for row in rows if row["id"] not in recorded}
    log.warning("ledgers/splits had lost %s recipes. Their splits are restored from the datasets.", f"{len(lost):,}")
    chain.drop_lost()
    record_splits(workspace, lost)
    return recorded | lost


def record_splits(workspace: Workspace, splits: Mapping[str, str]) -> None:
    with open_ledger(workspace, LEDGER, SplitLedger.schema) as ledger:
        recorded = _by_id(ledger.read())
        if any(recorded.get(recipe, split) != split for recipe, split in splits.items()):
            raise DishlensError("Another run published other splits since this version was built. Build it again.")
        ledger.append([{"id": recipe, "split": split} for recipe, split in splits.items() if recipe not in recorded])


def _by_id(rows: pa.Table) -> dict[str, str]:
    return dict(zip(rows["id"].to_pylist(), rows["split"].to_pylist(), strict=True))


def split_groups(groups: Sequence[str], fixed: Sequence[str | None], settings: DatasetSettings) -> dict[str, str]:
    """Each group's split, from each row's group and the split that the row already has, if any.

    A group whose rows disagree takes the split furthest from training; its other rows must be left out.
    """
    wanted = defaultdict(set)
    for group, split in zip(groups, fixed, strict=True):
        if split:
            wanted[group].add(split)
    splits = {group: max(options, key=SPLITS.index) for group, options in wanted.items()}
    draws = {group: int(digest_of(["split", group]), 16) / 16**16 for group in set(groups) - splits.keys()}
    free = sorted(draws, key=draws.__getitem__)
    for group in free:
        held_out = "test" if draws[group] < settings.test_share else "val"
        splits[group] = held_out if draws[group] < settings.test_share + settings.val_share else "train"
    _fill_empty_splits(splits, free, settings)
    return splits


def _fill_empty_splits(splits: dict[str, str], free: list[str], settings: DatasetSettings) -> None:
    """Chance may leave a split of a small dataset empty. It then takes a new group from the fullest one."""
    shares = {"train": 1.0, "test": settings.test_share, "val": settings.val_share}
    for empty in [split for split, share in shares.items() if share and split not in splits.values()]:
        members = {split: [group for group in free if splits[group] == split] for split in SPLITS}
        fullest = max(members.values(), key=len)
        if len(fullest) > (empty != "train"):
            splits[fullest[0]] = empty
