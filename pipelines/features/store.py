"""Computed features: for each encoder, immutable shards that hold a row per item in half precision.

An item is known by the SHA-256 of its content, so it is computed once, whichever datasets hold it. A CPU's vectors
differ from a GPU's, so each shard says on what it was computed, and a machine reads only those that are like its own.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from pipelines.errors import DishlensError
from pipelines.store import artifacts
from pipelines.store.artifacts import KEY, MANIFEST, Spec
from pipelines.store.files import digest_of
from pipelines.store.kinds import FeatureShard
from pipelines.store.workspace import Workspace
from training.hardware import precision_of

ITEMS = "items.txt"
ROWS_AT_ONCE = 64
PLAIN = "cpu-float32"


@dataclass(frozen=True)
class StoredRows:
    """One named array, across shards. A shard is mapped only during a read, so memory holds no more than a batch."""

    files: Sequence[Path]
    places: np.ndarray  # (rows, 2): the shard, and the row in it

    @cached_property
    def shape(self) -> tuple[int, ...]:
        return len(self.places), *_map(self.files[self.places[0, 0]]).shape[1:]

    def __getitem__(self, rows: np.ndarray) -> np.ndarray:
        shards, offsets = self.places[rows].T
        result = np.empty((len(rows), *self.shape[1:]), np.float16)
        for shard in np.unique(shards):
            here = shards == shard
            result[here] = _map(self.files[shard])[offsets[here]]
        return result

    def part(self, rows: np.ndarray) -> "StoredRows":
        return StoredRows(self.files, self.places[rows])


def _map(file: Path) -> np.ndarray:
    try:
        return np.load(file, mmap_mode="r")
    except (ValueError, EOFError, FileNotFoundError) as error:
        raise DishlensError(f"{file} is damaged. Delete its folder and run `dishlens features`.") from error


class FeatureStore:
    """With `any_device` it reads other machines' shards too, as suits a model that is already trained."""

    def __init__(self, workspace: Workspace, encoder_key: str, any_device: bool = False) -> None:
        self.any_device = any_device
        self.workspace = workspace
        self.encoder_key = encoder_key
        self.folder = workspace.root / "features" / encoder_key

    @property
    def computed_on(self) -> str:
        """This machine's device and precision, such as `cuda-bfloat16`."""
        device = self.workspace.settings.active_device
        return f"{device}-{precision_of(device)}"

    def missing(self, items: Iterable[str]) -> list[str]:
        """The distinct items that no shard holds, sorted."""
        with self.workspace.in_use():
            return sorted(set(items).difference(self._places(self._readable_shards())))

    def add(self, items: Sequence[str], batches: Iterable[Mapping[str, np.ndarray]]) -> None:
        """Store the items' rows as one shard. If it exists, or another worker makes it, `batches` is not read."""
        self._add(items, batches, self.computed_on)

    def _add(self, items: Sequence[str], batches: Iterable[Mapping[str, np.ndarray]], computed_on: str | None) -> None:
        def write(folder: Path) -> dict[str, Any]:
            (folder / ITEMS).write_text("\n".join(items))
            for batch in batches:
                for name, rows in batch.items():
                    _append(folder / f"{name}.npy", rows, len(items))
            return {"rows": len(items), "computed_on": computed_on}

        inputs = {"encoder": self.encoder_key, "items": digest_of(list(items))}
        if computed_on not in (PLAIN, None):  # The others keep the keys that they had before shards said this.
            inputs["computed_on"] = computed_on
        spec = Spec(FeatureShard, 1, inputs, subfolder=self.encoder_key)
        artifacts.ensure(self.workspace, spec, write)

    def open(self, items: Sequence[str]) -> dict[str, StoredRows]:
        """Each named array, with row i for item i. Every item must have been added."""
        shards = self._readable_shards()
        known = self._places(shards)
        places = np.array([known[item] for item in items])
        names = (Path(file) for file in FeatureShard(shards[0]).manifest["files"] if file != ITEMS)
        return {name.stem: StoredRows([shard / name for shard in shards], places) for name in names}

    def drop(self, unwanted: Callable[[str], bool]) -> None:
        """Write each shard that holds such items again without them. No other job may use the store meanwhile."""
        for shard in self._shards():
            items = items_in(shard)
            kept = np.array([row for row, item in enumerate(items) if not unwanted(item)], int)
            if 0 < len(kept) < len(items):
                arrays = {file.stem: _map(file) for file in shard.glob("*.npy")}
                parts = np.array_split(kept, -(-len(kept) // ROWS_AT_ONCE))
                batches = ({name: array[rows] for name, array in arrays.items()} for rows in parts)
                self._add([items[row] for row in kept], batches, _computed_on(shard))
            if len(kept) < len(items):
                artifacts.discard(self.workspace, shard)

    def _shards(self) -> list[Path]:
        return sorted(path.parent for path in self.folder.glob(f"*/{MANIFEST}"))

    def _readable_shards(self) -> list[Path]:
        """Old shards do not say on what they were computed. A CPU takes them as its own; a GPU redoes them."""
        own = {self.computed_on, None} if self.computed_on.startswith("cpu") else {self.computed_on}
        shards = sorted(self._shards(), key=lambda shard: _computed_on(shard) in own)  # A later shard's row wins.
        return [shard for shard in shards if self.any_device or _computed_on(shard) in own]

    @staticmethod
    def _places(shards: Sequence[Path]) -> dict[str, tuple[int, int]]:
        return {item: (number, row) for number, shard in enumerate(shards) for row, item in enumerate(items_in(shard))}


def feature_stores(workspace: Workspace) -> list[FeatureStore]:
    """Each is named by its encoder's key, which may have an ending."""
    names = sorted(folder.name for folder in workspace.root.glob(f"{FeatureShard.folder}/"))
    return [FeatureStore(workspace, name) for name in names if KEY.match(name)]


def items_in(shard: Path) -> list[str]:
    return (shard / ITEMS).read_text().split()


def _computed_on(shard: Path) -> str | None:
    return FeatureShard(shard).summary.get("computed_on")


def _append(path: Path, rows: np.ndarray, total: int) -> None:
    """Plain writes, because a full disk kills a process that writes through a memory map."""
    with path.open("ab") as file:
        if not file.tell():
            header = {"descr": "<f2", "fortran_order": False, "shape": (total, *rows.shape[1:])}
            np.lib.format.write_array_header_1_0(file, header)
        file.write(rows.astype("<f2", copy=False).tobytes())
