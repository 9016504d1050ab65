"""Store the recipes and photos of a table, or of a folder of files, as raw data."""

import hashlib
import json
import logging
import pickle
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from tempfile import TemporaryFile

from rapidfuzz.fuzz import partial_ratio

from pipelines.errors import DishlensError
from pipelines.ingest.counts import IngestCounts
from pipelines.ingest.identity.recipes import Identities
from pipelines.ingest.tables.entries import Entry, EntryReader
from pipelines.ingest.tables.folders import Collection
from pipelines.ingest.tables.keys import KeyAssigner, hash_of_bytes
from pipelines.progress import track
from pipelines.store import takedowns
from pipelines.store.files import digest_of
from pipelines.store.forms import Form, form_of
from pipelines.store.photos import PhotoError, store_photo
from pipelines.store.raw import RawSource
from pipelines.store.reasons import Reason
from pipelines.store.recipes import RawRecipe, Reject
from pipelines.store.workspace import Workspace

URLS_PER_FETCH = 20_000
MIN_TITLE_SIMILARITY = 85

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ImportOptions:
    """`columns` maps fields to the table's names. With `replace`, recipes that the table lacks leave the source."""

    source: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    encoding: str | None = None
    allow_outside: bool = False
    replace: bool = False

    def reader(self, collection: Collection, source: str) -> EntryReader:
        return EntryReader(collection, source, self.columns, self.encoding, self.allow_outside)


def form_of_entry(recipe: RawRecipe, entry: Entry) -> Form:
    return form_of(recipe, hashlib.sha256(entry.data).hexdigest() if entry.data is not None else entry.url)


class TableImport:
    """After `run`, `is_repeatable` says that the result rests on `files_used` alone: nothing was fetched or missing."""

    def __init__(self, workspace: Workspace, source: RawSource, collection: Collection, options: ImportOptions) -> None:
        self._workspace = workspace
        self._source = source
        self._collection = collection
        self._options = options
        self._reader = options.reader(collection, source.name)
        self._counts = IngestCounts(source.name)
        self._identities = Identities(source, replaces=options.replace)
        self._lasting_ids: dict[str, str | None] = {}  # Where not that of the row's own key; None if taken down
        self.files_used = self._reader.files_used
        self.is_repeatable = True
        self._to_fetch: list[tuple[RawRecipe, str]] = []
        self._never_seen = {"title", "photo"}

    def run(self) -> IngestCounts:
        path, name = self._collection.path, self._collection.name
        self._source.withdraw_rejects("" if self._options.replace else name + ("/" if path.is_dir() else " "))
        for entry, recipe in self._placed():
            self._store(entry, recipe)
        self._fetch()
        if not self._counts.changes and not self._counts.rejected:
            raise DishlensError(f"{path} has a header but no rows. Check that it was saved whole.")
        if self._never_seen and self._counts.changes:
            missed = " or a ".join(sorted(self._never_seen))
            log.info("No row has a %s, so these only feed the vocabulary. --column maps an unusual name.", missed)
        absent = self._identities.finish()
        return replace(self._counts, removed=absent) if self._options.replace else replace(self._counts, absent=absent)

    def _placed(self) -> Iterator[tuple[Entry, RawRecipe | Reject | None]]:
        """Each row with its recipe under its lasting key, or with None if that was taken down.

        Which recipe a changed row is depends on all the others, so it waits in a nameless file until they are read.
        """
        identities, keys, waiting = self._identities, KeyAssigner(self._identities.is_own_key), 0
        with TemporaryFile(dir=self._source.path.parent) as later:
            for entry in track(self._reader.entries(), f"Importing {self._collection.path.name}"):
                entry.result = own = keys.assign(entry.result, entry.written_photo, entry.table)
                if isinstance(own, RawRecipe):
                    if (marks := self._source.takedowns.marks) and takedowns.words_mark(entry.written_text()) in marks:
                        identities.banned_keys.add(own.key)
                    recipe = identities.settle(own, form_of_entry(own, entry), has_photo_by_id=entry.has_photo_by_id)
                    if not identities.waits(own.key):
                        yield entry, recipe
                        continue
                elif not own.id:  # A repeat waits too, as it goes with the recipe that it repeats.
                    yield entry, own
                    continue
                pickle.dump(entry, later)
                waiting += 1
            identities.match()
            later.seek(0)
            for entry in track((pickle.load(later) for _ in range(waiting)), "Storing changed rows", waiting):
                yield entry, self._settled_late(entry)

    def _settled_late(self, entry: Entry) -> RawRecipe | Reject | None:
        if isinstance(own := entry.result, Reject):
            lasting = self._lasting_ids.get(str(own.id), own.id)
            return replace(own, id=lasting) if lasting else None
        if self._identities.has_anothers_photo(own.key):
            cause = f"the file that is named after its id {own.key[:60]!r} shows the recipe that had this id before"
            entry.data, entry.problem = None, (Reason.PHOTO_MISSING, cause)
        return self._identities.settle_late(own)

    def _store(self, entry: Entry, result: RawRecipe | Reject | None) -> None:
        if isinstance(own := entry.result, RawRecipe) and not (isinstance(result, RawRecipe) and result.key == own.key):
            self._lasting_ids[digest_of([own.source, own.key])] = result.id if result else None
        if result is None:
            self._counts.rejected[takedowns.REASON] += 1
            return
        self._source.keep_row(result.origin, json.dumps(entry.original, default=_as_text), result.id)
        if isinstance(result, Reject):
            self._source.reject(result.origin, Reason(result.reason), result.detail)
            self._counts.rejected[result.reason] += 1
        elif entry.url:
            self._to_fetch.append((replace(result, photo_url=entry.url), entry.url))
            if len(self._to_fetch) == URLS_PER_FETCH:
                self._fetch()
        elif entry.problem:
            self._put_without_photo(result, *entry.problem)
        elif entry.data is None and result.own_key and (earlier := self._source.get(result.key)):
            self._put(replace(result, photo=earlier.photo))  # Its file may still have the name of its old number.
        else:
            self._put_with_photo(result, entry.data)

    def _put_with_photo(self, recipe: RawRecipe, data: bytes | None) -> None:
        try:
            if data is not None:
                recipe = replace(recipe, photo=store_photo(self._workspace, data))
                self.files_used.append(f"{self._workspace.root}/{recipe.photo}")
            self._put(recipe)
        except PhotoError as error:
            self._put_without_photo(recipe, error.reason, str(error))

    def _fetch(self) -> None:
        if self._to_fetch:
            self.is_repeatable = False
            from pipelines.ingest.crawling.photos import fetch_photos

            fetched = fetch_photos(self._workspace, [url for _, url in self._to_fetch])
            for recipe, url in self._to_fetch:
                if isinstance(result := fetched[url], str):
                    self._put(replace(recipe, photo=result))
                else:
                    self._put_without_photo(recipe, *result)
            self._to_fetch.clear()

    def _put_without_photo(self, recipe: RawRecipe, reason: Reason, detail: str | None) -> None:
        if reason in (Reason.PHOTO_MISSING, Reason.PHOTO_OUTSIDE_FOLDER):
            self.is_repeatable = False
        earlier = self._source.get(recipe.key)
        if earlier and earlier.photo and _is_same_dish(earlier, recipe):  # A file that went missing costs no photo.
            self._put(replace(recipe, photo=earlier.photo))
            return
        if not self._counts.photo_problems[reason]:
            log.warning("%s has no usable photo: %s.", recipe.origin, detail or reason)
        self._counts.photo_problems[reason] += 1
        self._put(replace(recipe, photo_problem=str(reason), photo_detail=detail))

    def _put(self, recipe: RawRecipe) -> None:
        if recipe.title:
            self._never_seen.discard("title")
        if recipe.photo or recipe.photo_problem:
            self._never_seen.discard("photo")
        self._counts.changes[self._source.put(recipe)] += 1


def _is_same_dish(earlier: RawRecipe, recipe: RawRecipe) -> bool:
    has_same_words = (earlier.ingredient_lines, earlier.instructions) == (recipe.ingredient_lines, recipe.instructions)
    titles = ((each.title or "").casefold() for each in (earlier, recipe))
    return has_same_words or partial_ratio(*titles) >= MIN_TITLE_SIMILARITY


def _as_text(value: object) -> str:
    """For values that JSON lacks. A photo's bytes are kept in the photo store, under this hash."""
    return hash_of_bytes(value) or str(value)
