"""Which recipes came, went and changed between two dataset versions, and why."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

from pipelines.dataset.schema import RecipeTable, RejectTable
from pipelines.store.kinds import DatasetVersion

KINDS = ("added", "removed", "changed")
NOT_COMPARED = ("id", "ingredient_vector")  # Bits move whenever the vocabulary grows. `ingredient_ids` do not.
FROM_THE_VOCABULARY = {"ingredients", "ingredient_ids", "allergens", "vegetarian", "unknown_ingredients"}

# Rows are joined as hashes, so that no version's text is ever in memory as a whole.
QUERY = """
SELECT id, coalesce(new.title, old.title), coalesce(new.source, old.source),
       CASE WHEN old.id IS NULL THEN 'added' WHEN new.id IS NULL THEN 'removed' ELSE 'changed' END AS kind,
       list_filter($columns, lambda name, place: old.hashes[place] <> new.hashes[place])
FROM (SELECT id, title, source, [{hashes}] AS hashes FROM old) AS old
FULL JOIN (SELECT id, title, source, [{hashes}] AS hashes FROM new) AS new USING (id)
WHERE old.hashes IS DISTINCT FROM new.hashes
ORDER BY list_position($kinds, kind), 2, id
"""


@dataclass(frozen=True)
class RowChange:
    id: str
    title: str
    kind: str
    columns: list[str]
    why: str


@dataclass(frozen=True)
class Diff:
    """`new_columns` are those that only one of the versions has. They count as no change of any row."""

    old: DatasetVersion
    new: DatasetVersion
    rows: list[RowChange]
    new_columns: list[str]

    def of_kind(self, kind: str) -> list[RowChange]:
        return [row for row in self.rows if row.kind == kind]

    def __str__(self) -> str:
        counts = Counter(row.kind for row in self.rows)
        return "Recipes: " + ", ".join(f"{counts[kind]:,} {kind}" for kind in KINDS) + "."


@lru_cache(maxsize=1)
def compare(old: DatasetVersion, new: DatasetVersion) -> Diff:
    from pipelines.dataset.sql import connect

    had, has = ({*RecipeTable(version).stored_columns()} for version in (old, new))
    columns = [name for name in RecipeTable.schema.names if name in had & has and name not in NOT_COMPARED]
    query = QUERY.format(hashes=", ".join(f'hash("{name}"::VARCHAR)' for name in columns))
    with connect(old=RecipeTable(old), new=RecipeTable(new)) as database:
        found = database.execute(query, {"columns": columns, "kinds": KINDS}).fetchall()
    was_rejected, is_rejected = _rejections(old), _rejections(new)
    rows = []
    for recipe, title, source, kind, changed in found:
        if kind == "added":
            why = f"no longer {was_rejected[recipe]}" if recipe in was_rejected else f"new in {source}"
        elif kind == "removed":
            why = is_rejected.get(recipe, f"no longer in {source}")
        else:
            why = _why_changed({*changed}, source)
        rows.append(RowChange(recipe, title, kind, changed, why))
    return Diff(old, new, rows, sorted(had ^ has))


def _rejections(version: DatasetVersion) -> dict[str, str]:
    return {
        reject["id"]: f"rejected as {reject['reason']}" + (f": {reject['detail']}" if reject["detail"] else "")
        for reject in RejectTable(version).rows("id", "reason", "detail")
    }


def _why_changed(columns: set[str], source: str) -> str:
    causes = {
        f"it changed in {source}": columns - FROM_THE_VOCABULARY - {"group"},
        "the vocabulary changed": columns & FROM_THE_VOCABULARY and "ingredient_lines" not in columns,
        "its copies changed": "group" in columns,
    }
    return "; ".join(cause for cause, applies in causes.items() if applies)
