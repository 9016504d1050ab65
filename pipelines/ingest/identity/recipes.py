"""Give each row of a table the lasting key of its recipe, or refuse it as taken down."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import count

from pipelines.ingest.identity.matching import Matching
from pipelines.store import forms
from pipelines.store.files import digest_of
from pipelines.store.forms import Form, KnownForm, hash_of
from pipelines.store.raw import RawSource
from pipelines.store.recipes import RawRecipe
from pipelines.store.takedowns import dish_mark


@dataclass(frozen=True, slots=True)
class Candidate:
    """A row that can be placed only once the whole table is read."""

    form: Form
    has_photo_by_id: bool
    is_banned: bool


class Identities:
    """One import's view of a source. Rows come with their own keys, which differ within a table.

    `settle` answers for most rows at once. The others wait for `match`, and then go to `settle_late`. Both give the
    recipe under its lasting key, or None if it was taken down.
    """

    def __init__(self, source: RawSource, *, replaces: bool) -> None:
        forms.begin_forms(source)
        self._source = source
        self._replaces = replaces
        self._stored = source.keys()
        self._holders = {
            known.form.own_key: (known.key, known.is_forgotten, hash(known.form)) for known in forms.holders(source)
        }
        self._is_new = not forms.has_forms(source)
        self._taken: set[str] = set()
        self._displaced: set[str] = set()
        self._waiting: dict[str, Candidate] = {}
        self._found: Mapping[str, KnownForm] = {}
        self._known_keys: set[str] = set()
        self._photo_owners: dict[tuple[int | None, int | None], str] = {}
        self._own_photos: set[tuple[str, int | None]] = set()
        self._numbers_have_moved = False
        self.banned_keys: set[str] = set()  # Own keys of rows whose words, as they are written, were taken down

    def is_own_key(self, key: str) -> bool:
        return not self._is_new and hash_of(key) in self._holders

    def is_banned(self, recipe: RawRecipe, form: Form) -> bool:
        """Whether its words, its address, or its title with its photo were taken down, under any id or source."""
        takedowns = self._source.takedowns
        return bool(takedowns.marks) and (
            recipe.key in self.banned_keys
            or takedowns.cover_content(recipe)
            or dish_mark(form.title, form.photo) in takedowns.marks
        )

    def settle(self, recipe: RawRecipe, form: Form, *, has_photo_by_id: bool) -> RawRecipe | None:
        """Else it `waits`."""
        key, is_forgotten, last_form = self._holders.get(form.own_key, ("", False, None))
        if last_form == hash(form) and (is_forgotten or key in self._stored):
            self._taken.add(key)
            return None if is_forgotten else _under(key, recipe)
        is_banned = self.is_banned(recipe, form)
        if self._is_new and not is_banned and not self._has_banned_id(recipe.key):
            return self._record(KnownForm(recipe.key, False, form), recipe)
        self._waiting[recipe.key] = Candidate(form, has_photo_by_id, is_banned)
        return None

    def waits(self, own_key: str) -> bool:
        return own_key in self._waiting

    def match(self) -> None:
        if not self._waiting:
            return
        rows = {key: row.form for key, row in self._waiting.items()}
        matching = Matching(rows, self._related(rows), self._taken)
        matching.run(lambda found: self._replaces or 2 * (len(self._taken) + found) >= len(self._stored))
        self._found = matching.found
        self._numbers_have_moved = any(
            row.is_banned and key not in self._found and not self._has_banned_id(key)
            for key, row in self._waiting.items()
        )

    def _related(self, rows: Mapping[str, Form]) -> list[KnownForm]:
        """The forms that share a part with a row: those of stored recipes first, and the latest first."""
        parts = {part for form in rows.values() for part in form if part}
        related: list[KnownForm] = []
        last_photos: dict[str, int | None] = {}
        for key, is_forgotten, form in forms.read_forms(self._source):
            self._known_keys.add(key)
            photo = last_photos[key] = form.photo or last_photos.get(key)  # A recipe outlasts its photo's file.
            if photo in parts or not parts.isdisjoint(form):
                self._photo_owners[form.own_key, photo] = key
                self._own_photos.add((key, photo))
                own_key = form.own_key if self._holders.get(form.own_key, [None])[0] == key else None
                related.append(KnownForm(key, is_forgotten, Form(own_key, *form[1:4], photo)))
        related.reverse()
        return sorted(related, key=lambda known: known.key not in self._stored)

    def has_anothers_photo(self, own_key: str) -> bool:
        """Whether the file that is named after its id is that of the recipe that had the id before."""
        row, found = self._waiting[own_key], self._found.get(own_key)
        is_known = (row.form.own_key, row.form.photo) in self._photo_owners or self._has_formless_ban(own_key)
        return row.has_photo_by_id and is_known and (found and found.key, row.form.photo) not in self._own_photos

    def settle_late(self, recipe: RawRecipe) -> RawRecipe | None:
        row, found = self._waiting[recipe.key], self._found.get(recipe.key)
        form = row.form._replace(photo=None) if self.has_anothers_photo(recipe.key) else row.form
        if found and found.is_forgotten:
            return self._record(found._replace(form=form), recipe)
        if row.is_banned and self.is_banned(recipe, form) and not (found and self._was_spared(found)):
            return self._record(KnownForm(digest_of(form), True, form), recipe)
        if found:
            return self._record(found._replace(form=form), recipe)
        # An earlier release kept no forms. Its takedown sticks to the id, until the row turns up under another.
        if self._has_banned_id(recipe.key) and not self._numbers_have_moved and not self._was_seen(recipe.key):
            return None
        return self._record(KnownForm(self._unused_key(recipe.key), False, form), recipe)

    def _was_spared(self, known: KnownForm) -> bool:
        """A stored recipe that was a copy already when the other was taken down was not meant."""
        stored = self._source.get(known.key)
        return bool(stored and self.is_banned(stored, known.form))

    def _has_formless_ban(self, own_key: str) -> bool:
        """Whether an earlier release, which kept no hash of the photo, took the recipe with this key down."""
        query, key = "SELECT 1 FROM forms WHERE key = ? LIMIT 1", digest_of([self._source.name, own_key])
        return self._has_banned_id(own_key) and not self._source.connection.execute(query, (key,)).fetchone()

    def _was_seen(self, own_key: str) -> bool:
        query = "SELECT 1 FROM forms WHERE own_key = ? OR key = ? LIMIT 1"
        values = hash_of(own_key), digest_of([self._source.name, own_key])
        return bool(self._source.connection.execute(query, values).fetchone())

    def _has_banned_id(self, key: str) -> bool:
        takedowns = self._source.takedowns
        return bool(takedowns.marks) and takedowns.has("recipe", digest_of([self._source.name, key]))

    def _unused_key(self, own_key: str) -> str:
        """Its own key, unless another recipe has had that as its lasting one."""
        keys = (f"{own_key}#{number}" if number > 1 else own_key for number in count(1))
        return next(k for k in keys if not (k in self._known_keys or k in self._taken or self._has_banned_id(k)))

    def _record(self, known: KnownForm, recipe: RawRecipe) -> RawRecipe | None:
        self._taken.add(known.key)
        holder, _, last_form = self._holders.get(known.form.own_key, ("", False, None))
        if holder in self._stored:
            self._displaced.add(holder)
        if (holder, last_form) != (known.key, hash(known.form)):
            forms.record_form(self._source, known)
        return None if known.is_forgotten else _under(known.key, recipe)

    def finish(self) -> int:
        """Drop or keep the stored recipes that no row was, and count them."""
        absent = self._stored - self._taken
        if self._replaces:
            for key in absent:
                self._source.remove(key)
            return len(absent)
        for recipe in filter(None, map(self._source.get, sorted(absent & self._displaced))):
            self._source.put(replace(recipe, own_key=f"{recipe.own_key or recipe.key}#{recipe.id}"))
        return len(absent)


def _under(key: str, recipe: RawRecipe) -> RawRecipe:
    return recipe if key == recipe.key else replace(recipe, key=key, own_key=recipe.key)
