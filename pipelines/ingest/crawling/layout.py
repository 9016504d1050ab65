"""Notice a changed layout: the pages just read give much less than a source's pages used to."""

import math
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from crawlers.records import FIELDS
from crawlers.urls import section_of

SHARP_FALL = 0.6  # A rate has fallen sharply at this share of the usual one, or below,
CHANCE = 0.01  # if so few would be this unlikely by luck,
FEWEST_PAGES = 3  # among this many pages at least.
FEWEST_NEW_PAGES = 5  # For a field, which a few new recipes in a row may simply lack
FEWEST_STRANGE_PAGES = 10  # For a part of the site that has not been read before

# Every recipe that is kept has ingredients, so their rate is the yield.
YIELD = "ingredients"


@dataclass
class Tally:
    """How many pages had each field."""

    pages: int
    fields: Counter[str]

    def rate(self, field: str) -> float:
        """Drawn a little towards one half, as a few pages prove little."""
        total = self.pages if field == YIELD else self.fields[YIELD]
        return (self.fields[field] + 0.5) / (total + 1) if self.fields[field] else 0.0


@dataclass(frozen=True)
class Fall:
    field: str
    pages: int
    lacking: list[str]

    def __str__(self) -> str:
        what = "a recipe with `ingredients`" if self.field == YIELD else f"`{self.field}`"
        what = what.replace("`image_url`", "a photo (`image_url`)")
        return f"{len(self.lacking):,} of {self.pages:,} pages lack {what}, such as {', '.join(self.lacking[:3])}"


def falls(connection: sqlite3.Connection) -> list[Fall]:
    """The sharp falls among the pages not yet judged, first of pages that were read before, then of new ones."""
    usual = _usual(connection)
    return [fall for fall in (*_on_known_pages(connection, usual), *_on_new_pages(connection, usual)) if fall]


def _usual(connection: sqlite3.Connection) -> dict[str | None, Tally]:
    """By section of the site, since a blog's posts and its recipes differ; under None for all of it."""
    tallies: dict[str | None, Tally] = defaultdict(lambda: Tally(0, Counter()))
    for url, fields in connection.execute("SELECT url, fields FROM frontier WHERE fields IS NOT NULL"):
        for tally in (tallies[None], tallies[section_of(url)]):
            tally.pages += 1
            tally.fields.update(fields.split())
    return tallies


def _on_known_pages(connection: sqlite3.Connection, usual: dict[str | None, Tally]) -> Iterator[Fall | None]:
    query = (
        "SELECT url, instr(new_fields, :field) FROM frontier WHERE instr(fields, :field) AND instr(new_fields, :also)"
    )
    for field in FIELDS:
        pages = connection.execute(query, {"field": field, "also": "" if field == YIELD else YIELD}).fetchall()
        fewest = min(FEWEST_PAGES, usual[None].fields[YIELD])
        fall = _fall(field, pages, 1.0, fewest)
        yield fall if fall and len(fall.lacking) >= fewest else None


def _on_new_pages(connection: sqlite3.Connection, usual: dict[str | None, Tally]) -> Iterator[Fall | None]:
    if not usual[None].fields[YIELD]:
        return
    query = "SELECT url, instr(new_fields, ?) FROM frontier WHERE fields IS NULL AND instr(new_fields, ?)"
    for field in FIELDS:
        pages = connection.execute(query, (field, "" if field == YIELD else YIELD)).fetchall()
        if field != YIELD:
            yield _fall(field, pages, usual[None].rate(field), FEWEST_NEW_PAGES)
            continue
        sections = defaultdict(list)
        for page in pages:
            sections[section_of(page[0])].append(page)
        yield from (_fall(field, sections[name], usual[name].rate(field), FEWEST_PAGES) for name in sections)
        if not any(has for _, has in pages):  # A redesign may have moved the recipes to new URLs.
            strange = [page for name, part in sections.items() if not usual[name].pages for page in part]
            yield _fall(field, strange, usual[None].rate(field), FEWEST_STRANGE_PAGES)


def _fall(field: str, pages: list[tuple[str, int]], usual_rate: float, fewest: int) -> Fall | None:
    lacking = [url for url, has in pages if not has]
    if not lacking or not usual_rate or len(pages) < fewest:
        return None
    rate = 1 - len(lacking) / len(pages)
    sharp = rate <= SHARP_FALL * usual_rate and _chance(rate, usual_rate, len(pages)) < CHANCE
    return Fall(field, len(pages), lacking) if sharp else None


def _chance(rate: float, usual_rate: float, pages: int) -> float:
    """Chernoff's bound on the chance of so low a rate among so many pages."""
    if usual_rate == 1:
        return 0.0
    shares = ((rate, usual_rate), (1 - rate, 1 - usual_rate))
    return math.exp(-pages * sum(seen * math.log(seen / usual) for seen, usual in shares if seen))
