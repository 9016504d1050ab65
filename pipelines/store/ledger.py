"""Append-only history, such as each recipe's split and each vocabulary entry's id."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

from pipelines.errors import DishlensError
from pipelines.store.chains import chained
from pipelines.store.files import replacing
from pipelines.store.tables import read_table, write_table
from pipelines.store.workspace import Workspace


class Ledger:
    """A folder of numbered Parquet parts. Each addition is a new part, and no part ever changes."""

    def __init__(self, folder: Path, schema: pa.Schema) -> None:
        self._folder = folder
        self._schema = schema

    def read(self, columns: Sequence[str] | None = None) -> pa.Table:
        """All rows, oldest first."""
        empty = self._schema.empty_table().select(columns or self._schema.names)
        return pa.concat_tables([empty, *(read_table(part, columns) for part in self._parts())])

    def append(self, rows: list[dict[str, object]]) -> None:
        if rows:
            number = max((int(part.stem) for part in self._parts()), default=0) + 1
            with replacing(self._folder / f"{number:06d}.parquet") as aside:
                write_table(aside, rows, self._schema)

    def drop_unreadable(self) -> None:
        """For a cache, whose rows can be made again."""
        for part in self._parts():
            try:
                read_table(part)
            except (DishlensError, OSError, pa.ArrowException):
                part.unlink()

    def _parts(self) -> list[Path]:
        return sorted(self._folder.glob("[0-9]*.parquet"))


@contextmanager
def open_ledger(workspace: Workspace, name: str, schema: pa.Schema) -> Iterator[Ledger]:
    """The named ledger, locked so that what is appended follows from what was read."""
    with chained(workspace, name) as folder:
        yield Ledger(folder, schema)


def read_ledger(workspace: Workspace, name: str, schema: pa.Schema) -> pa.Table:
    """All rows of the named ledger. Each part appears at once, so reading needs no lock."""
    return Ledger(workspace.root / "ledgers" / name, schema).read()
