"""Read the files of a collection as recipes, each with its photo. Nothing here is stored."""

import logging
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from w3lib.url import parse_data_uri

from crawlers.details import WEB_ADDRESS
from crawlers.mapping.cells import CellError, unquote
from pipelines.errors import DishlensError
from pipelines.ingest.tables.folders import DOCUMENT_ENDING, Collection
from pipelines.ingest.tables.photo_files import PHOTO_ENDING, PhotoFiles
from pipelines.ingest.tables.recipe1m import listed_photos, photo_list_of
from pipelines.ingest.tables.recipes import ParsedRow, parse_rows
from pipelines.store.photos import PhotoError, photo_bytes
from pipelines.store.reasons import Reason
from pipelines.store.recipes import RawRecipe, Reject

log = logging.getLogger(__name__)


@dataclass
class Entry:
    """One row. Its photo is `data`, or is at `url`, or has a `problem`, unless it has none."""

    result: RawRecipe | Reject
    original: Any
    table: str
    cells: Mapping[str, Any] | None
    written_photo: str | bytes | None = None
    data: bytes | None = None
    url: str | None = None
    problem: tuple[Reason, str] | None = None
    file: Path | None = None
    has_photo_by_id: bool = False

    def written_text(self) -> str:
        """Its title, ingredients and steps with their markup, which the first release kept in what it read."""
        fields = [(self.cells or {}).get(field) for field in ("title", "ingredients", "instructions")]
        return re.sub(r"(?i)<br\s*/?>|\\n", "", "".join(_texts(fields)))


def _texts(value: Any) -> Iterator[str]:
    with suppress(CellError):
        value = unquote(value)
    if isinstance(value, list | tuple):
        yield from (text for item in value for text in _texts(item))
    elif value is not None:
        yield str(value)


class EntryReader:
    """`files_used` gains each file and folder on which the entries rest."""

    def __init__(
        self, collection: Collection, source: str, chosen: Mapping[str, str], encoding: str | None, allow_outside: bool
    ) -> None:
        self._collection, self._source = collection, source
        self._parse = partial(parse_rows, source=source, chosen=chosen, encoding=encoding)
        self._photos_in = lru_cache(4)(partial(PhotoFiles, root=collection.folder, allow_outside=allow_outside))
        self._shared = self._photos_in(collection.folder)
        self.files_used = [*collection.folders(), *sorted(self._shared.folders())]

    def entries(self) -> Iterator[Entry]:
        splits = self._collection.splits()
        for file in self._collection.files:
            self.files_used += [str(file), str(photo_list_of(file))]
            listed, rows, name = listed_photos(file), self._rows(file), self._collection.name_of(file)
            first = list(islice(rows, 2))
            is_document = len(first) == 1 and bool(DOCUMENT_ENDING.search(file.name))
            for row in chain(first, rows):
                entry = Entry(row.result, row.original, name, row.cells, row.photo)
                if isinstance(recipe := row.result, RawRecipe):
                    entry.result = replace(recipe, split=recipe.split or splits[file]) if splits else recipe
                    try:
                        self._find_photo(entry, recipe.key, row.photo or listed.get(recipe.key), file, is_document)
                    except PhotoError as error:
                        entry.problem = error.reason, str(error)
                yield entry

    def _rows(self, file: Path) -> Iterator[ParsedRow]:
        """Among files of one recipe each, a damaged one costs only itself."""
        name, count = self._collection.name_of(file), 0
        try:
            for row in self._parse(file, name=name):
                count += 1
                yield row
        except DishlensError as error:
            if count > 1 or not self._collection.is_document(file):
                raise
            log.warning("%s", error)
            detail = str(error).removeprefix(f"{file} ")
            yield ParsedRow(Reject(self._source, f"{name} as a whole", Reason.MALFORMED_ROW, detail), None)

    def _find_photo(self, entry: Entry, key: str, photo: str | bytes | None, file: Path, is_document: bool) -> None:
        if isinstance(photo, bytes):
            entry.data = photo
            return
        if photo and photo.startswith("data:"):
            try:
                entry.data = parse_data_uri(photo).data
                return
            except ValueError as error:
                raise PhotoError(Reason.PHOTO_UNREADABLE, f"the data URL is damaged ({error})") from error
        near = self._photos_in(file.parent)
        own = near.of_document(file) if is_document else None
        if photo and WEB_ADDRESS.match(photo) and not own:
            entry.url = photo
            return
        entry.file = self._named_file(photo, key, near, own) if photo else own
        if not (photo or own):
            entry.file = (
                near.named(key) or near.named(f"{key}.0") or self._shared.named(key) or self._shared.in_folder_of(key)
            )
        if entry.file:
            entry.has_photo_by_id = entry.file.stem.casefold() == key.casefold()
            self.files_used.append(str(entry.file))
            entry.data = photo_bytes(entry.file)

    def _named_file(self, written: str, key: str, near: PhotoFiles, own: Path | None) -> Path:
        """Apps write a URL or a token for the photo, and keep its file with the recipe."""
        try:
            return own if own and WEB_ADDRESS.match(written) else near.find(written)
        except PhotoError as error:
            if error.reason is not Reason.PHOTO_MISSING:
                raise
            with suppress(PhotoError):
                return self._shared.find(written)
            if found := own or (None if PHOTO_ENDING.search(written) else self._shared.in_folder_of(key)):
                return found
            raise
