"""Rebuild recipes from stored responses, with no network."""

from crawlers.records import ParsedPage
from pipelines.errors import DishlensError
from pipelines.ingest.counts import CrawlCounts, total
from pipelines.ingest.crawling.merging import fullest
from pipelines.ingest.crawling.schema import exists, was_crawled
from pipelines.ingest.crawling.site_store import SiteStore
from pipelines.ingest.crawling.targets import find_target
from pipelines.progress import track
from pipelines.store.raw import RawSource, snapshot, writing
from pipelines.store.workspace import Workspace


def reparse(workspace: Workspace, source: str | None = None) -> CrawlCounts:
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


def _reparse_source(workspace: Workspace, name: str) -> CrawlCounts:
    with writing(workspace, name) as raw:
        store = SiteStore(workspace, raw)
        for url in track(store.responses.page_urls(), f"Reparsing {name}"):
            reparse_page(store, url)
        store.copies.mark_placeholders()
        return store.counts()


def reparse_page(store: SiteStore, url: str) -> None:
    """A live page stands as it last gave a recipe. Of captures and saved pages, the fullest counts."""
    row = store.frontier.row(url)
    if row and row["gone"]:
        return
    results: list[ParsedPage] = []
    for reader, page in store.responses.history(url):
        results.append(reader.read(page))
        if results[-1].recipes and row and not reader.archived:
            break
    recipes = fullest(recipe for parsed in reversed(results) for recipe in parsed.recipes)
    store.note_sightings(url, recipes)
    store.copies.replace(url, recipes)
    store.record_problem(url, None if recipes else results[0].problem)
    store.frontier.update(url, fields=" ".join(sorted(results[0].fields)), new_fields=None)
