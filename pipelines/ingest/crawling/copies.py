"""One recipe from its copies: a site may give it on several pages, whole or in part."""

import json
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace

from crawlers.records import Kind, Link, Outcome, Recipe
from pipelines.ingest.crawling.frontier import Frontier, Priority
from pipelines.ingest.crawling.merging import as_raw, fullest, merged
from pipelines.ingest.crawling.schema import exists
from pipelines.store.files import digest_of
from pipelines.store.raw import RawSource
from pipelines.store.reasons import Reason

# Variants of a dish rightly share a photo now and then. This many different titles do not.
PLACEHOLDER_TITLES = 5
STAND_IN = "taken from "  # In the detail of a photo's URL, before the address that served in its place

PHOTO_REASONS = {
    Outcome.OPTED_OUT: Reason.PHOTO_OPTED_OUT,
    Outcome.DISALLOWED: Reason.PHOTO_OPTED_OUT,
    Outcome.TOO_LARGE: Reason.PHOTO_TOO_LARGE,
    Outcome.UNREADABLE: Reason.PHOTO_UNREADABLE,
}

PhotoOrProblem = str | tuple[Reason, str]


def photo_at(frontier: Frontier, url: str) -> PhotoOrProblem:
    """The stored photo of a URL, or why there is none."""
    row = frontier.row(url)
    if row is None or not (row["photo"] or row["outcome"]):
        return Reason.PHOTO_UNAVAILABLE, f"{url} has not been fetched"
    return row["photo"] or (PHOTO_REASONS.get(row["outcome"], Reason.PHOTO_UNAVAILABLE), f"{url}: {row['detail']}")


class Copies:
    """Keeps each page's copies, and keeps the source's recipes in step with them."""

    def __init__(self, raw: RawSource, frontier: Frontier, opt_outs: Collection[str]) -> None:
        self._raw = raw
        self._db = raw.connection
        self._frontier = frontier
        self._opt_outs = frozenset(opt_outs)
        self._db.execute("CREATE TEMP TABLE IF NOT EXISTS touched (key TEXT PRIMARY KEY, digest_before TEXT)")
        self._moves: dict[str, str] = dict(self._db.execute("SELECT key, lasting_key FROM moves"))

    def lasting(self, recipes: Iterable[Recipe]) -> list[Recipe]:
        """Those that have moved get the keys that they had before. So do their pages' further recipes."""
        parts = ((recipe, *recipe.key.partition("#")) for recipe in recipes)
        return [
            replace(r, key=self._moves[key] + mark + rest) if key in self._moves else r for r, key, mark, rest in parts
        ]

    def note_move(self, page: str, recipe: Recipe) -> None:
        """A known page that gives its dish under a new key has moved. Not so if an older recipe has that key."""
        old = next((copy for copy in self.on_page(page).values() if copy.own), None)
        if old is None or not recipe.own or old.key == self._moves.get(recipe.key, recipe.key):
            return
        first, second = (self._raw.get(copy.key) for copy in (old, recipe))
        is_later = not (first and second) or str(second.collected_at) > str(first.collected_at)
        if is_later and (old.title == recipe.title or old.ingredients == recipe.ingredients):
            self._moves[recipe.key] = old.key
            self._db.execute("REPLACE INTO moves VALUES (?, ?)", (recipe.key, old.key))
            self._db.execute("UPDATE OR REPLACE sightings SET key = ? WHERE key = ?", (old.key, recipe.key))
            for (other,) in self._db.execute("SELECT page FROM copies WHERE key = ?", (recipe.key,)).fetchall():
                self.replace(other, self.on_page(other).values())
            self._db.execute("DELETE FROM former_recipes WHERE key = ?", (recipe.key,))

    def has(self, key: str) -> bool:
        return exists(self._db, "copies WHERE key = ?", key)

    def is_forgotten(self, key_or_url: str) -> bool:
        return exists(self._db, "forgotten_by_crawls WHERE digest = ?", digest_of(key_or_url))

    def on_page(self, page: str) -> dict[str, Recipe]:
        rows = self._db.execute("SELECT key, recipe FROM copies WHERE page = ?", (page,))
        return {key: _from_json(text) for key, text in rows}

    def replace(self, page: str, recipes: Iterable[Recipe]) -> None:
        """The page now holds just these. A recipe with no copy left leaves the source."""
        before = self.on_page(page)
        self._db.execute("DELETE FROM copies WHERE page = ?", (page,))
        now = {recipe.key: recipe for recipe in self.lasting(recipes) if not self.is_forgotten(recipe.key)}
        self._db.executemany(
            "INSERT INTO copies VALUES (?, ?, ?, ?, ?)",
            [(key, page, copy.title, copy.image_url, json.dumps(vars(copy))) for key, copy in now.items()],
        )
        for key in {**now, **before}:
            self.publish(key)

    def add(self, page: str, recipes: Iterable[Recipe]) -> None:
        """Take a later capture of a page. Unlike an edit, it may be damaged, so a poorer copy replaces nothing."""
        self.replace(page, fullest([*self.on_page(page).values(), *self.lasting(recipes)]))

    def remove_page(self, page: str) -> None:
        """The page is deleted. If it was a recipe's canonical one, stale copies under other URLs go with it."""
        for key, copy in self.on_page(page).items():
            if copy.url == page:
                self._db.execute("DELETE FROM copies WHERE key = ? AND page != ?", (key, page))
        self.replace(page, [])

    def publish(self, key: str) -> None:
        self.touch(key)
        rows = self._db.execute("SELECT page, recipe FROM copies WHERE key = ? ORDER BY page", (key,))
        copies = [(page, _from_json(text)) for page, text in rows]
        if not copies:
            self._raw.remove(key)
            return
        recipe = merged(copies)
        photo = self._photo(recipe)
        stored, (problem, detail) = (photo, (None, None)) if isinstance(photo, str) else (None, photo or (None, None))
        raw = as_raw(recipe, self._raw.name, recipe.url or copies[0][0])
        self._raw.put(replace(raw, photo=stored, photo_problem=problem, photo_detail=detail))

    def _photo(self, recipe: Recipe) -> PhotoOrProblem | None:
        if recipe.image_url is None:
            return None
        if directives := self._opt_outs.intersection(recipe.opt_outs):
            return Reason.PHOTO_OPTED_OUT, f"the page is marked {', '.join(sorted(directives))}"
        self._frontier.add(Link(recipe.image_url, Kind.PHOTO, addresses=recipe.photo_addresses))
        photo = photo_at(self._frontier, recipe.image_url)
        row = self._frontier.row(recipe.image_url) if isinstance(photo, str) else None
        if (
            row
            and (taken := row["detail"] or "").startswith(STAND_IN)
            and taken.removeprefix(STAND_IN) not in recipe.photo_addresses
        ):
            return Reason.PHOTO_UNAVAILABLE, f"{recipe.image_url} gave no photo"  # Its stand-in is another recipe's.
        if not isinstance(photo, str) and self._frontier.is_open(recipe.image_url):
            before = self._raw.get(recipe.key)  # A photo at a new URL that is down must not cost the old one.
            photo = (before and before.photo) or photo
        if isinstance(photo, str) and exists(self._db, "placeholders WHERE photo = ?", photo):
            return Reason.PHOTO_PLACEHOLDER, f"{PLACEHOLDER_TITLES} or more dishes share {recipe.image_url}"
        return photo

    def recheck_photo(self, url: str) -> None:
        """Its page has changed, so the photo may have too. Ask only where an unchanged one costs no download."""
        row = self._frontier.row(url)
        if row and (row["etag"] or row["modified"]) and row["visited_in"] < self._frontier.resumed_from:
            self._frontier.update(url, due=Priority.PHOTO)

    def publish_with_photo(self, url: str) -> None:
        for (key,) in self._db.execute("SELECT DISTINCT key FROM copies WHERE photo_url = ?", (url,)).fetchall():
            self.publish(key)

    def mark_placeholders(self) -> None:
        shared = self._db.execute(
            "SELECT photo FROM copies JOIN frontier ON url = photo_url WHERE photo IS NOT NULL GROUP BY photo"
            " HAVING min(count(DISTINCT key), count(DISTINCT lower(title))) >= ?",
            (PLACEHOLDER_TITLES,),
        ).fetchall()
        changed = set(shared) ^ set(self._db.execute("SELECT photo FROM placeholders"))
        self._db.execute("DELETE FROM placeholders")
        self._db.executemany("INSERT INTO placeholders VALUES (?)", shared)
        for photo in changed:
            for (url,) in self._db.execute("SELECT url FROM frontier WHERE photo = ?", photo).fetchall():
                self.publish_with_photo(url)

    def overloaded_key(self) -> str | None:
        """A key that the pages of many different dishes claim, as when a template has one canonical URL for all."""
        query = "SELECT key FROM copies GROUP BY key HAVING count(DISTINCT title) >= ? LIMIT 1"
        return next((key for (key,) in self._db.execute(query, (PLACEHOLDER_TITLES,))), None)

    def touch(self, key: str) -> None:
        """Count the recipe as read, and remember how it stood."""
        self._db.execute(
            "INSERT OR IGNORE INTO touched VALUES (:key, (SELECT digest FROM recipes WHERE key = :key))", {"key": key}
        )

    def changes(self) -> Counter[str]:
        """How many of the recipes read were added, updated, unchanged or removed."""
        query = """
            SELECT CASE WHEN digest IS NULL THEN 'removed' WHEN digest_before IS NULL THEN 'added'
                        WHEN digest = digest_before THEN 'unchanged' ELSE 'updated' END AS change, count(*)
            FROM touched LEFT JOIN recipes USING (key) WHERE coalesce(digest, digest_before) IS NOT NULL GROUP BY change
        """
        return Counter(dict(self._db.execute(query)))

    def photo_problems(self) -> Counter[str]:
        query = """
            SELECT coalesce(json_extract(recipe, '$.photo_problem'), ?) AS problem, count(*)
            FROM touched JOIN recipes USING (key) WHERE json_extract(recipe, '$.photo') IS NULL GROUP BY problem
        """
        return Counter(dict(self._db.execute(query, (Reason.NO_PHOTO,))))


def _from_json(text: str) -> Recipe:
    values = json.loads(text)
    return Recipe(**{**values, **{name: tuple(values[name]) for name in ("photo_addresses", "opt_outs", "borrowed")}})
