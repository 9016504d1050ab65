"""The one reader of users' tables: `read_rows` for any table, `read_recipes` for a table of recipes."""

from crawlers.mapping import cells
from pipelines.ingest.tables.columns import Columns
from pipelines.ingest.tables.formats import read_rows
from pipelines.ingest.tables.recipes import read_recipes
from pipelines.ingest.tables.rows import TableRow

__all__ = ["Columns", "TableRow", "cells", "read_recipes", "read_rows"]
