"""DuckDB over stored tables, shut off from every other file, and the conditions that users write for it."""

import glob
import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import duckdb
import pyarrow as pa

from pipelines.errors import DishlensError, UsageError
from pipelines.store.tables import Table

# Other table functions may read files, change settings or write logs.
TABLE_FUNCTIONS = ("unnest", "range", "generate_series", "json_each", "json_tree")
SHUT_OFF: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "temp_directory": "",
}


@contextmanager
def connect(**tables: Table) -> Iterator[duckdb.DuckDBPyConnection]:
    """A database with a view of each table: its declared columns, and `file_row_number`."""
    patterns = {name: glob.escape(str(table.path)) for name, table in tables.items()}
    with duckdb.connect(config=SHUT_OFF) as database:
        database.execute("SET allowed_paths = ?", [[*patterns.values(), *(str(t.path) for t in tables.values())]])
        database.execute("SET enable_external_access = false; SET enable_progress_bar = false; SET TimeZone = 'UTC'")
        for name, table in tables.items():
            stored = table.stored_columns()
            declared = database.from_arrow(table.schema.empty_table())
            columns = [
                f'"{column}"' if column in stored else f'NULL::{kind} AS "{column}"'
                for column, kind in zip(declared.columns, declared.types, strict=True)
            ]
            file = database.read_parquet(patterns[name], hive_partitioning=False, file_row_number=True)
            file.select(", ".join([*columns, "file_row_number"])).create_view(name)
        database.execute("SET lock_configuration = true")
        try:
            yield database
        except duckdb.Error as error:
            raise DishlensError(f"The dataset cannot be read ({_first_line(error)}). Run `dishlens verify`.") from error


def rows_where(table: Table, condition: str, *columns: str, called: str = "The condition") -> pa.Table:
    """Some columns of the rows that fit a user's condition, in stored order. Subqueries know the table by its name."""
    with connect(**{table.path.stem: table}) as database:
        try:
            expression = duckdb.SQLExpression(condition)
            ((tree,),) = database.execute("SELECT json_serialize_sql(?)", [f"SELECT {condition}"]).fetchall()
            for statement in json.loads(tree, object_hook=_refuse_table_function).get("statements", ()):
                if word := next((each["alias"] for each in statement["node"].get("select_list", ())), ""):
                    raise TypeError(f"AND or OR is missing before {word}")  # DuckDB takes it for a name.
            found = database.view(table.path.stem).filter(expression).order("file_row_number")
            return found.select(*columns).to_arrow_table()
        except (duckdb.Error, TypeError, UnicodeError) as error:
            raise UsageError(
                f"{called} cannot be used: {_first_line(error)}\n"
                "Write what follows WHERE in SQL, with text in single quotes, as in: split = 'val' AND minutes < 30\n"
                f"The columns are {', '.join(table.schema.names)}."
            ) from error


def literal(value: object) -> str:
    """A value as a user would write it in a condition."""
    return str(duckdb.ConstantExpression(value))


def _refuse_table_function(node: dict[str, Any]) -> dict[str, Any]:
    if node.get("type") == "TABLE_FUNCTION" and (name := node["function"].get("function_name")) not in TABLE_FUNCTIONS:
        raise duckdb.PermissionException(f"it may read the dataset's rows and no other file, so not `{name}`.")
    return node


def _first_line(error: Exception) -> str:
    """The others quote the query that DuckDB made of it."""
    return str(error).partition("\n")[0]
