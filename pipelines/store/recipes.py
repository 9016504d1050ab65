"""A recipe in its source's words, and a row that gave none."""

import re
from dataclasses import dataclass, field
from typing import Any

from pipelines.store.files import digest_of

SPLITS = ("train", "val", "test")
# The demo's source. Figures that rest on it are labelled as generated wherever they show.
GENERATED_SOURCE = "generated-demo"
# What format 1 hashes. Stored digests rest on this list, so it never changes.
VERSION_1_FIELDS = frozenset(
    "source key origin title ingredient_lines instructions url category split photo photo_problem photo_detail".split()  # noqa: SIM905
)
NON_WORD = re.compile(r"\W")
ASCII_NON_WORD = bytes(code for code in range(128) if NON_WORD.match(chr(code)))
EMPTY: tuple[object, ...] = (None, [], {})


@dataclass(frozen=True)
class RawRecipe:
    """A recipe in its source's words. `photo` is a stored photo; without one, `photo_problem` may say why.

    `key` never changes. `own_key` is what its table calls it now, where that is no longer the same.
    A new field needs an empty default, which recipes that were stored without it get. Readers fill it by its name.
    """

    source: str
    key: str
    origin: str
    title: str | None
    ingredient_lines: list[str]
    instructions: list[str] = field(default_factory=list)
    url: str | None = None
    category: str | None = None
    split: str | None = None
    photo: str | None = None
    photo_problem: str | None = None
    photo_detail: str | None = None
    photo_url: str | None = None
    language: str | None = None
    cuisine: str | None = None
    author: str | None = None
    license: str | None = None
    servings: float | None = None
    minutes: float | None = None
    rating: float | None = None
    extra: dict[str, Any] = field(default_factory=dict)
    own_key: str | None = None
    collected_at: str | None = field(default=None, compare=False)  # `RawSource.put` sets it.

    @property
    def id(self) -> str:
        return digest_of([self.source, self.key])

    @property
    def words(self) -> str:
        """Its text without spaces and punctuation. `translate` does most of that, many times faster."""
        text = "".join([self.title or "", *self.ingredient_lines, *self.instructions])
        text = text.encode(errors="surrogatepass").translate(None, ASCII_NON_WORD).decode(errors="surrogatepass")
        return text if text.isascii() else NON_WORD.sub("", text)

    @property
    def digest(self) -> str:
        """A later field counts only where it has a value, so a recipe that was stored without it keeps its digest."""
        said = {**vars(self), "origin": "", "collected_at": None}
        return digest_of({name: each for name, each in said.items() if name in VERSION_1_FIELDS or each not in EMPTY})


@dataclass(frozen=True)
class Reject:
    source: str
    origin: str
    reason: str
    detail: str | None = None
    id: str | None = None
