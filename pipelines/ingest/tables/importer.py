"""Store one table's recipes and photos as raw data."""

import json
import logging
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from w3lib.url import parse_data_uri

from crawlers.details import WEB_ADDRESS
from pipelines.errors import DishlensError
from pipelines.ingest.counts import IngestCounts
from pipelines.ingest.tables.keys import KeyAssigner, hash_of_bytes
from pipelines.ingest.tables.photo_files import PhotoFiles
from pipelines.ingest.tables.recipe1m import listed_photos, photo_list_of
from pipelines.ingest.tables.recipes import parse_rows, table_name, with_photo_url
from pipelines.progress import track
from pipelines.store import takedowns
from pipelines.store.photos import PhotoError, photo_bytes, store_photo
from pipelines.store.raw import RawSource
from pipelines.store.reasons import Reason
from pipelines.store.recipes import RawRecipe, Reject
from pipelines.store.workspace import Workspace

URLS_PER_FETCH = 20_000

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ImportOptions:
    """`columns` maps fields to the table's names. With `replace`, recipes that the table lacks leave the source."""

    source: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    encoding: str | None = None
    allow_outside: bool = False
    replace: bool = False


class TableImport:
    """After `run`, `is_repeatable` says that the result rests on `files_used` alone: nothing was fetched or missing."""

    def __init__(self, workspace: Workspace, source: RawSource, table: Path, options: ImportOptions) -> None:
        self._workspace = workspace
        self._source = source
        self._table = table
        self._options = options
        self._files = PhotoFiles(table.parent, options.allow_outside)
        self._counts = IngestCounts(source.name)
        self._keys: set[str] = set()
        self.files_used = [str(table), str(photo_list_of(table)), *sorted(self._files.folders())]
        self.is_repeatable = True
        self._to_fetch: list[tuple[RawRecipe, str]] = []
        self._refused: set[str] = set()
        self._never_seen = {"title", "photo"}

    def run(self) -> IngestCounts:
        listed = listed_photos(self._table)
        self._source.withdraw_rejects("" if self._options.replace else f"{table_name(self._table)} ")
        stored = self._source.keys()
        rows = parse_rows(self._table, self._source.name, self._options.columns, self._options.encoding)
        keys = KeyAssigner(stored)
        for row in track(rows, f"Importing {self._table.name}"):
            parsed = replace(row, result=keys.assign(row.result, row.photo))
            if self._is_taken_down(parsed.result):
                self._counts.rejected[takedowns.REASON] += 1
                continue
            self._source.keep_row(parsed.result.origin, json.dumps(parsed.original, default=_as_text), parsed.result.id)
            if isinstance(parsed.result, Reject):
                self._source.reject(parsed.result.origin, Reason(parsed.result.reason), parsed.result.detail)
                self._counts.rejected[parsed.result.reason] += 1
            else:
                self._add(parsed.result, parsed.photo or listed.get(parsed.result.key))
        self._fetch()
        if not self._counts.changes and not self._counts.rejected:
            raise DishlensError(f"{self._table} has a header but no rows. Check that it was saved whole.")
        if self._never_seen and self._counts.changes:
            missed = " or a ".join(sorted(self._never_seen))
            log.info("No row has a %s, so these only feed the vocabulary. --column maps an unusual name.", missed)
        if self._options.replace:
            for key in stored - self._keys:
                self._source.remove(key)
        return self._counts

    def _is_taken_down(self, result: RawRecipe | Reject) -> bool:
        if isinstance(result, RawRecipe) and self._source.refuses(result):
            self._refused.add(result.id)
        return bool(self._refused) and result.id in self._refused

    def _add(self, recipe: RawRecipe, photo: str | bytes | None) -> None:
        self._keys.add(recipe.key)
        if isinstance(photo, str) and WEB_ADDRESS.match(photo):
            self._to_fetch.append((with_photo_url(recipe, photo), photo))
            if len(self._to_fetch) == URLS_PER_FETCH:
                self._fetch()
            return
        try:
            if (data := self._bytes(recipe, photo)) is not None:
                recipe = replace(recipe, photo=store_photo(self._workspace, data))
                self.files_used.append(f"{self._workspace.root}/{recipe.photo}")
            self._put(recipe)
        except PhotoError as error:
            self._put_without_photo(recipe, error.reason, str(error))

    def _bytes(self, recipe: RawRecipe, photo: str | bytes | None) -> bytes | None:
        if isinstance(photo, bytes):
            return photo
        if photo and photo.startswith("data:"):
            try:
                return parse_data_uri(photo).data
            except ValueError as error:
                raise PhotoError(Reason.PHOTO_UNREADABLE, f"the data URL is damaged ({error})") from error
        path = self._files.find(photo) if photo else self._files.named(recipe.key)
        if path is None:
            return None
        self.files_used.append(str(path))
        return photo_bytes(path)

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
        if earlier and earlier.photo:  # A file that went missing since does not cost the recipe its stored photo.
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


def _as_text(value: object) -> str:
    """For values that JSON lacks. A photo's bytes are kept in the photo store, under this hash."""
    return hash_of_bytes(value) or str(value)
