"""The plain files that hold what dishlens knows about words: the bundled ones, and the user's.

A line is `name`, or `name = alias, alias`. In a list without aliases, commas separate entries. `#` starts a comment.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ingredient_normalization.errors import LineError
from ingredient_normalization.words.cleaning import clean_name

BUNDLED = Path(__file__).parents[1] / "data"
COMMA = re.compile("[,，、]")
EQUALS = re.compile("[=＝]")
WITH_ALIASES = ("foods", "variants", "kinds", "qualifiers")

# The files' text by their paths, such as "en/foods/herbs.txt" or "zh/brands.txt".
Texts = Mapping[str, str]


@dataclass(frozen=True)
class WordListItem:
    file: str
    line: int
    name: str
    aliases: tuple[str, ...]


@cache
def bundled_texts() -> Texts:
    paths = sorted(BUNDLED.rglob("*.txt"))
    return {path.relative_to(BUNDLED).as_posix(): path.read_text(encoding="utf-8") for path in paths}


def list_name(file: str) -> str:
    """The list that a file adds to: "en/foods" for both "en/foods/herbs.txt" and "en/foods.txt"."""
    return "/".join(file.removesuffix(".txt").split("/")[:2])


def read_items(file: str, text: str) -> Iterator[WordListItem]:
    takes_aliases = list_name(file).endswith(WITH_ALIASES)
    for number, line in enumerate(text.splitlines(), start=1):
        left, *right = EQUALS.split(line.partition("#")[0])
        names = _names(left)
        if not right:
            yield from (WordListItem(file, number, name, ()) for name in names)
        elif not takes_aliases:
            raise LineError(file, number, "this list takes no `=`. Synonyms go in `foods/`.")
        elif len(names) != 1 or len(right) != 1:
            raise LineError(file, number, "write one name, one `=`, and then the aliases with commas between them.")
        else:
            yield WordListItem(file, number, names[0], _names(right[0]))


def _names(text: str) -> tuple[str, ...]:
    return tuple(name for part in COMMA.split(text) if (name := clean_name(part)))
