"""Rebuild recipes from stored responses, with no network."""

from crawlers.records import Reading
from pipelines.errors import DishlensError
from pipelines.ingest.counts import CrawlIntake, total
from pipelines.ingest.crawling.collection import Collection
from pipelines.ingest.crawling.merging import fullest
from pipelines.ingest.crawling.tables import exists, was_crawled
from pipelines.ingest.crawling.targets import find_target
from pipelines.progress import track
from pipelines.store.raw import RawSource, snapshot, writing
from pipelines.store.workspace import Workspace


def reparse(workspace: Workspace, source: str | None = None) -> CrawlIntake:
    """Reparse one source, or all that were crawled or imported as pages."""
    with snapshot(workspace) as raw:
        stored = [source.name for source in raw.sources if _has_responses(source)]
    names = stored if source is None else [source if source in stored else find_target(workspace, source).name]
    if not names or not set(names) <= set(stored):
        whose = f" of {source}" if source else ""
        raise DishlensError(f"The workspace has no stored pages{whose}. Run `dishlens crawl` first.")
    return total([_reparse_source(workspace, name) for name in names])


def _has_responses(source: RawSource) -> bool:
    return was_crawled(source.connection) and exists(source.connection, "responses")


def _reparse_source(workspace: Workspace, name: str) -> CrawlIntake:
    with writing(workspace, name) as raw:
        collection = Collection(workspace, raw)
        for url in track(collection.responses.page_urls(), f"Reparsing {name}"):
            reparse_page(collection, url)
        collection.copies.mark_placeholders()
        return collection.intake()


def reparse_page(collection: Collection, url: str) -> None:
    """A live page stands as it last gave a recipe. Of captures and saved pages, the fullest counts."""
    row = collection.frontier.row(url)
    if row and row["gone"]:
        return
    readings: list[Reading] = []
    for reader, page in collection.responses.history(url):
        readings.append(reader.read(page))
        if readings[-1].recipes and row and not reader.archived:
            break
    recipes = fullest(recipe for reading in reversed(readings) for recipe in reading.recipes)
    collection.note_sightings(url, recipes)
    collection.copies.replace(url, recipes)
    collection.account_for(url, None if recipes else readings[0].problem)
    collection.frontier.update(url, fields=" ".join(sorted(readings[0].fields)), new_fields=None)
