"""A dataset version made ready to browse: which rows fit some filters, and how many each facet's options would give.

Rows that agree in every facet form a cell. There are far fewer cells than rows, so a count only adds up cells.
"""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from pipelines.dataset.facets import FACETS, NONE, Facet, Filters
from pipelines.dataset.schema import RecipeTable
from pipelines.dataset.sql import connect
from pipelines.store.kinds import DatasetVersion

CARD = ("id", "title", "photo", "split", "group")  # The columns that are kept in memory
OPTIONS_SHOWN = 50

_building = threading.Lock()


@dataclass(frozen=True)
class Option:
    value: str
    count: int
    is_chosen: bool


@dataclass(frozen=True)
class Found:
    """An option's count heeds all filters but those of its own facet, so it is what choosing the option adds."""

    rows: np.ndarray
    facets: list[tuple[Facet, list[Option]]]


class _FacetIndex:
    def __init__(self, facet: Facet, options_of_cells: pa.ListArray) -> None:
        self.facet = facet
        options = options_of_cells.flatten().dictionary_encode()
        self.numbers = {value: number for number, value in enumerate(options.dictionary.to_pylist())}
        self.values = list(self.numbers)
        places = options.indices.to_numpy(), pc.list_parent_indices(options_of_cells).to_numpy()
        self.cells = csr_array((np.ones(len(options), np.int32), places), (len(self.values), len(options_of_cells)))

    def cells_with(self, chosen: Sequence[str]) -> np.ndarray:
        fits, starts = np.zeros(self.cells.shape[1], bool), self.cells.indptr
        for number in (self.numbers[value] for value in chosen if value in self.numbers):
            fits[self.cells.indices[starts[number] : starts[number + 1]]] = True
        return fits

    def count(self, sizes: np.ndarray, chosen: Sequence[str]) -> list[Option]:
        """The chosen options and the commonest, given how many rows of each cell count."""
        counts = self.cells @ sizes
        commonest = np.argsort(-counts, kind="stable")[:OPTIONS_SHOWN]
        shown = {self.values[number]: int(counts[number]) for number in commonest if counts[number]}
        shown |= {value: int(counts[self.numbers[value]]) if value in self.numbers else 0 for value in chosen}
        bands = {name: place for place, name in enumerate(self.facet.bands)}
        order = sorted(shown, key=lambda value: (value == NONE, bands.get(value), -shown[value], value))
        return [Option(value, shown[value], value in chosen) for value in order]


class Catalog:
    def __init__(self, dataset: DatasetVersion) -> None:
        self.table = RecipeTable(dataset)
        self._cards = self.table.arrow(*CARD).combine_chunks()
        options = ", ".join(facet.options for facet in FACETS)
        with connect(recipes=self.table) as database:
            found = database.sql(f"SELECT list(file_row_number), {options} FROM recipes GROUP BY ALL")
            rows, *columns = (column.combine_chunks() for column in found.to_arrow_table().columns)
        self._cell_of = np.empty(len(self._cards), np.intp)
        self._cell_of[rows.flatten().to_numpy()] = pc.list_parent_indices(rows).to_numpy()
        self._sizes = rows.value_lengths().to_numpy()
        self._indexes = list(map(_FacetIndex, FACETS, columns))

    def find(self, filters: Filters) -> Found:
        """A facet is left out if it has nothing to tell apart."""
        typed = self._typed_rows(filters)
        cells = self._cell_of if typed is None else self._cell_of[typed]
        sizes = self._sizes if typed is None else np.bincount(cells, minlength=len(self._sizes)).astype(np.int32)
        chosen = {index: filters.chosen.get(index.facet.column, ()) for index in self._indexes}
        fits = {index: index.cells_with(values) for index, values in chosen.items() if values}

        def passing(but: _FacetIndex | None) -> np.ndarray:
            return np.logical_and.reduce([sizes > 0, *(fit for index, fit in fits.items() if index is not but)])

        facets = [
            (index.facet, index.count(sizes * passing(but=index), values))
            for index, values in chosen.items()
            if values or len(index.values) > 1
        ]
        rows = np.flatnonzero(passing(but=None).take(cells))
        return Found(rows if typed is None else typed[rows], facets)

    def _typed_rows(self, filters: Filters) -> np.ndarray | None:
        if not (typed := filters.typed).sql:
            return None
        with connect(recipes=self.table) as database:
            found = database.sql(f"SELECT file_row_number FROM recipes WHERE {typed.sql}", params=typed.values)
            return np.sort(found.to_arrow_table()[0].to_numpy())

    def cards(self, rows: Sequence[int] | np.ndarray) -> list[dict[str, Any]]:
        return list(self._cards.take(pa.array(rows, pa.int64())).to_pylist())

    def rows_with(self, column: str, values: Sequence[str]) -> np.ndarray:
        """The rows in which one of the `CARD` columns has any of the values."""
        return np.flatnonzero(pc.is_in(self._cards[column], pa.array(values, pa.string())))

    def cards_by_id(self, ids: Sequence[str]) -> dict[str, dict[str, Any]]:
        """Of those that the version has."""
        return {card["id"]: card for card in self.cards(self.rows_with("id", ids))}


def catalog_of(dataset: DatasetVersion) -> Catalog:
    """The latest one is kept."""
    with _building:
        return _kept(dataset)


_kept = lru_cache(maxsize=1)(Catalog)
