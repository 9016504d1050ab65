"""Ingredient lines that hold markup, code or a whole list, as a table or a page that was misread gives them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from pipelines.dataset.gate import Measurement
from pipelines.dataset.schema import RecipeTable
from pipelines.store.kinds import DatasetVersion

MOST_SHARE = 0.05  # Of a source's recipes, beyond the share that the last version had
GARBLED = re.compile(
    r"""</\w+>|<(?:br|li|p|div|span|a|img)\b[^<>]*>|&(?:amp|lt|gt|quot|nbsp|frac\d\d|\#\d+);"""  # Markup
    r"""|[{\[,] ?["'][^"']*["'] ?[:,] ?["'\[{\d]|^c\("|\[object \w+\]|\\u[0-9a-f]{4}|\{\{"""  # Code
)
AMOUNT = re.compile(r"(?:^|[,;|，、]) ?[\d¼½¾⅓⅔][^,;|，、()]*[^\W\d]{3}|\d(?:克|个|勺|毫升)")
FEWEST_IN_A_LIST = 4


def measure_garbled(last: DatasetVersion | None, dataset: DatasetVersion) -> Iterator[Measurement]:
    before = None
    for source, (share, ids) in _garbled(dataset).items():
        if share > MOST_SHARE and before is None:
            before = _garbled(last) if last else {}
        had = before[source][0] if before and source in before else 0
        finding = f"{share:.1%} of its recipes have markup, code or a whole list as an ingredient line"
        finding += "; `import --preview` shows how a table is read, and --column steers that" * bool(ids)
        yield Measurement(f"lines of {source}", finding, share, most=had + MOST_SHARE, examples=", ".join(ids[:5]))


def _garbled(dataset: DatasetVersion) -> dict[str, tuple[float, list[str]]]:
    """For each source that has such recipes: their share, and their ids."""
    rows: Counter[str] = Counter()
    found = defaultdict(list)
    for row in RecipeTable(dataset).rows("id", "source", "ingredient_lines"):
        rows[row["source"]] += 1
        if _is_garbled(row["ingredient_lines"] or []):
            found[row["source"]].append(row["id"])
    return {source: (len(ids) / rows[source], ids) for source, ids in found.items()}


def _is_garbled(lines: list[str]) -> bool:
    is_list = len(lines) <= 2 and any(len(AMOUNT.findall(line)) >= FEWEST_IN_A_LIST for line in lines)
    return is_list or bool(GARBLED.search("\n".join(lines)))
