"""What a takedown is about: from the user's words to recipes, and all that must go with them."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from pipelines.dataset.schema import RecipeTable, RejectTable
from pipelines.errors import DishlensError, UsageError
from pipelines.ingest.crawling.schema import SAVED, was_crawled
from pipelines.store import raw
from pipelines.store.files import digest_of
from pipelines.store.forms import hash_of, holders, read_forms
from pipelines.store.kinds import DatasetVersion
from pipelines.store.raw import RawSnapshot, RawSource
from pipelines.store.recipes import RawRecipe
from pipelines.store.takedowns import address_of, dish_mark, mark, read_takedowns, text_mark
from pipelines.store.workspace import Workspace
from pipelines.upkeep import inventory


@dataclass
class Subject:
    """It is stored until the takedown is done, so that a killed one can go on though the recipes have gone."""

    keys: dict[str, list[str]] = field(default_factory=dict)  # By source
    whole: bool = False
    photos: list[str] = field(default_factory=list)  # Those that no other recipe has
    shared_photos: int = 0
    sharing: dict[str, list[str]] = field(default_factory=dict)  # For each of those, the recipes that use it
    titles: list[str] = field(default_factory=list)
    marks: list[str] = field(default_factory=list)

    @property
    def ids(self) -> list[str]:
        return [digest_of([source, key]) for source, keys in self.keys.items() for key in keys]

    @property
    def selection(self) -> tuple[str, set[str]]:
        """A column of a dataset's recipes and rejects, and its values in the rows that are to go."""
        return ("source", set(self.keys)) if self.whole else ("id", set(self.ids))

    def is_in(self, dataset: DatasetVersion) -> bool:
        column, values = self.selection
        return any(row[column] in values for table in (RecipeTable, RejectTable) for row in table(dataset).rows(column))


def find_recipes(workspace: Workspace, wanted: str) -> Subject:
    """By the dataset's id, the source's own id, or a URL. What was taken down before gives an empty subject."""
    with raw.snapshot(workspace) as snapshot:
        keys = _by_id(snapshot, wanted) or _by_address(snapshot, wanted) or _by_own_id(snapshot, wanted)
        if keys:
            return _describe(snapshot, Subject(keys, marks=[mark("request", wanted)]))
        if any(source.name == wanted for source in snapshot.sources):
            raise UsageError(f"{wanted} is a source. To take all of it down, use `--source`.")
    known = read_takedowns(workspace)
    if known.has("request", wanted) or known.has("recipe", wanted) or known.has("address", address_of(wanted)):
        return Subject()
    raise DishlensError(f"No recipe has the id or URL {wanted!r}, so nothing was removed. Look it up in the dataset.")


def find_source(workspace: Workspace, name: str) -> Subject:
    with raw.snapshot(workspace) as snapshot:
        sources = {source.name: source for source in snapshot.sources}
        if name in sources:
            keys = sorted({key for key, _, _ in _traces(sources[name])})
            return _describe(snapshot, Subject({name: keys}, whole=True, marks=[mark("source", name)]))
    if read_takedowns(workspace).has("source", name):
        return Subject()
    raise DishlensError(f"There is no source {name!r}, so nothing was removed. `dishlens status` lists the sources.")


def add_earlier_forms(workspace: Workspace, subject: Subject) -> None:
    """The words that datasets have of it. It may have been edited since, or have left its source."""
    ids, titles, marks = set(subject.ids), set(subject.titles), set(subject.marks)
    columns = ["id", "source", "key", "title", "ingredient_lines", "instructions"]
    for dataset in filter(subject.is_in, inventory.dataset_versions(workspace)):
        for row in RecipeTable(dataset).rows(*columns):
            if row.pop("id") in ids:
                titles.add(row["title"])
                marks.add(text_mark(RawRecipe(origin="", **row)))
    subject.titles, subject.marks = sorted(titles), sorted(marks)


def spare_reused_photos(workspace: Workspace, subject: Subject) -> None:
    """A takedown that goes on after a kill must leave alone the photos that new recipes have come to share."""
    with raw.snapshot(workspace) as snapshot:
        subject.photos = sorted(set(subject.photos) - _urls_and_photos_of_others(snapshot, subject))


def _urls_and_photos_of_others(snapshot: RawSnapshot, subject: Subject) -> set[str | None]:
    found: set[str | None] = set()
    for source in snapshot.sources:
        keys = set(subject.keys.get(source.name, ()))
        found.update(each for key, *both in _traces(source) if key not in keys for each in both)
    return found


def _traces(source: RawSource) -> Iterator[tuple[str, str | None, str | None]]:
    """Keys, with the URLs and photos that they have had, also where only a stored page still holds the recipe."""
    yield from source.traces()
    if was_crawled(source.connection):
        query = "SELECT key, iif(own, page, NULL), photo FROM sightings LEFT JOIN frontier ON url = photo_url"
        for key, page, photo in source.connection.execute(query):
            yield key, page and page.removeprefix(SAVED), photo


def _by_source(found: set[tuple[str, str]]) -> dict[str, list[str]]:
    keys: dict[str, list[str]] = {}
    for source, key in sorted(found):
        keys.setdefault(source, []).append(key)
    return keys


def _by_id(snapshot: RawSnapshot, wanted: str) -> dict[str, list[str]]:
    pairs = ((source.name, key) for source in snapshot.sources for key, _, _ in _traces(source))
    return _by_source({pair for pair in pairs if digest_of(pair) == wanted})


def _by_address(snapshot: RawSnapshot, wanted: str) -> dict[str, list[str]]:
    """A fragment may tell a page's recipes apart. Where it does not, the URL means the page."""
    if "/" not in wanted:
        return {}
    urls = [(each.name, key, address_of(url)) for each in snapshot.sources for key, url, _ in _traces(each) if url]
    address = address_of(wanted)
    page = address.partition("#")[0]
    exact = {(source, key) for source, key, url in urls if url == address}
    return _by_source(exact or {(source, key) for source, key, url in urls if url == page})


def _by_own_id(snapshot: RawSnapshot, wanted: str) -> dict[str, list[str]]:
    """What a table calls a recipe now counts before what it once called another."""
    found = {(source.name, key) for source in snapshot.sources for key in _called(source, wanted)}
    if len(found) > 1:
        choices = ", ".join(f"{digest_of(pair)} ({pair[0]})" for pair in sorted(found))
        raise UsageError(f"Several sources have a recipe {wanted!r}. Name one of these ids: {choices}.")
    return _by_source(found)


def _called(source: RawSource, wanted: str) -> set[str]:
    query = "SELECT key FROM recipes WHERE coalesce(json_extract(recipe, '$.own_key'), key) = ?"
    present = {key for (key,) in source.connection.execute(query, (wanted,))}
    left = {known.key for known in holders(source) if known.form.own_key == hash_of(wanted) and not known.is_forgotten}
    return present or left or {key for key, _, _ in _traces(source) if key == wanted and not source.get(key)}


def _describe(snapshot: RawSnapshot, subject: Subject) -> Subject:
    """Add the recipes' titles and marks, and the photos that are theirs alone."""
    own: list[tuple[str | None, str | None]] = []
    for source in (source for source in snapshot.sources if source.name in subject.keys):
        keys = set(subject.keys[source.name])
        own += [(url, photo) for key, url, photo in _traces(source) if key in keys]
        for recipe in filter(None, map(source.get, keys)):
            subject.titles += filter(None, [recipe.title])
            subject.marks.append(text_mark(recipe))
        forms = (known.form for known in read_forms(source) if known.key in keys)
        subject.marks += filter(None, (dish_mark(form.title, form.photo) for form in forms))
    photos, others = {photo for _, photo in own if photo}, _urls_and_photos_of_others(snapshot, subject)
    shared = photos & others
    subject.photos, subject.shared_photos = sorted(photos - others), len(shared)
    for source in snapshot.sources if shared else ():
        keys = set(subject.keys.get(source.name, ()))
        for key, photo in sorted({(key, p) for key, _, p in _traces(source) if p in shared and key not in keys}):
            subject.sharing.setdefault(photo, []).append(digest_of([source.name, key]))
    subject.marks += [mark("address", address_of(url)) for url, _ in own if url and url not in others]
    subject.marks += [mark("recipe", each) for each in subject.ids]
    return subject
