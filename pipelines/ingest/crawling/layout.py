"""Notice a changed layout: the pages just read give much less than a source's pages used to."""

import math
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from crawlers.records import FIELDS
from crawlers.urls import section_of

SHARP_DROP = 0.6  # A rate has dropped sharply at this share of the usual one, or below,
CHANCE = 0.01  # if so few would be this unlikely by luck,
MIN_PAGES = 3  # among this many pages at least.
MIN_NEW_PAGES = 5  # For a field, which a few new recipes in a row may simply lack
MIN_UNFAMILIAR_PAGES = 10  # For a part of the site that has not been read before

# Every recipe that is kept has ingredients, so their rate is the yield.
YIELD = "ingredients"


@dataclass
class FieldCounts:
    """How many pages had each field."""

    pages: int
    fields: Counter[str]

    def rate(self, field: str) -> float:
        """Drawn a little towards one half, as a few pages prove little."""
        total = self.pages if field == YIELD else self.fields[YIELD]
        return (self.fields[field] + 0.5) / (total + 1) if self.fields[field] else 0.0


@dataclass(frozen=True)
class Drop:
    field: str
    pages: int
    lacking: list[str]

    def __str__(self) -> str:
        what = "a recipe with `ingredients`" if self.field == YIELD else f"`{self.field}`"
        what = what.replace("`image_url`", "a photo (`image_url`)")
        return f"{len(self.lacking):,} of {self.pages:,} pages lack {what}, such as {', '.join(self.lacking[:3])}"


def drops(connection: sqlite3.Connection) -> list[Drop]:
    """The sharp drops among the pages not yet judged, first of pages that were read before, then of new ones."""
    usual = _baseline(connection)
    return [drop for drop in (*_on_known_pages(connection, usual), *_on_new_pages(connection, usual)) if drop]


def _baseline(connection: sqlite3.Connection) -> dict[str | None, FieldCounts]:
    """By section of the site, since a blog's posts and its recipes differ; under None for all of it."""
    by_section: dict[str | None, FieldCounts] = defaultdict(lambda: FieldCounts(0, Counter()))
    for url, fields in connection.execute("SELECT url, fields FROM frontier WHERE fields IS NOT NULL"):
        for counts in (by_section[None], by_section[section_of(url)]):
            counts.pages += 1
            counts.fields.update(fields.split())
    return by_section


def _on_known_pages(connection: sqlite3.Connection, usual: dict[str | None, FieldCounts]) -> Iterator[Drop | None]:
    query = (
        "SELECT url, instr(new_fields, :field) FROM frontier WHERE instr(fields, :field) AND instr(new_fields, :also)"
    )
    for field in FIELDS:
        pages = connection.execute(query, {"field": field, "also": "" if field == YIELD else YIELD}).fetchall()
        fewest = min(MIN_PAGES, usual[None].fields[YIELD])
        drop = _drop(field, pages, 1.0, fewest)
        yield drop if drop and len(drop.lacking) >= fewest else None


def _on_new_pages(connection: sqlite3.Connection, usual: dict[str | None, FieldCounts]) -> Iterator[Drop | None]:
    if not usual[None].fields[YIELD]:
        return
    query = "SELECT url, instr(new_fields, ?) FROM frontier WHERE fields IS NULL AND instr(new_fields, ?)"
    for field in FIELDS:
        pages = connection.execute(query, (field, "" if field == YIELD else YIELD)).fetchall()
        if field != YIELD:
            yield _drop(field, pages, usual[None].rate(field), MIN_NEW_PAGES)
            continue
        sections = defaultdict(list)
        for page in pages:
            sections[section_of(page[0])].append(page)
        yield from (_drop(field, sections[name], usual[name].rate(field), MIN_PAGES) for name in sections)
        if not any(has for _, has in pages):  # A redesign may have moved the recipes to new URLs.
            unfamiliar = [page for name, part in sections.items() if not usual[name].pages for page in part]
            yield _drop(field, unfamiliar, usual[None].rate(field), MIN_UNFAMILIAR_PAGES)


def _drop(field: str, pages: list[tuple[str, int]], usual_rate: float, fewest: int) -> Drop | None:
    lacking = [url for url, has in pages if not has]
    if not lacking or not usual_rate or len(pages) < fewest:
        return None
    rate = 1 - len(lacking) / len(pages)
    sharp = rate <= SHARP_DROP * usual_rate and _chance(rate, usual_rate, len(pages)) < CHANCE
    return Drop(field, len(pages), lacking) if sharp else None


def _chance(rate: float, usual_rate: float, pages: int) -> float:
    """Chernoff's bound on the chance of so low a rate among so many pages."""
    if usual_rate == 1:
        return 0.0
    shares = ((rate, usual_rate), (1 - rate, 1 - usual_rate))
    return math.exp(-pages * sum(seen * math.log(seen / usual) for seen, usual in shares if seen))
