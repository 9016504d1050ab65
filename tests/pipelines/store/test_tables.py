import pytest

from pipelines.store import tables
from pipelines.store.tables import TEXT, Column, Table


class Names(Table):
    file = "names.parquet"

    name = Column[str](TEXT, "A name.")


def test_a_row_is_found_in_any_row_group(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "ROWS_PER_GROUP", 2)
    Names(tmp_path).write(rows := [{"name": name} for name in "abcde"])
    assert [Names(tmp_path).row(number) for number in range(5)] == rows
    with pytest.raises(IndexError):
        Names(tmp_path).row(5)
