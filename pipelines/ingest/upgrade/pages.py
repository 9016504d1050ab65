"""Read a source's stored pages again, for the fields that its recipes were stored without."""

from collections.abc import Iterable
from dataclasses import replace

from crawlers.records import Recipe
from pipelines.ingest.crawling.schema import SAVED
from pipelines.ingest.crawling.site_store import SiteStore
from pipelines.progress import track
from pipelines.store.raw import RawSource
from pipelines.store.workspace import Workspace


def reread_pages(workspace: Workspace, source: RawSource) -> None:
    """Unlike `reparse`, it changes no recipe's text, and accepts no changed layout."""
    store = SiteStore(workspace, source)
    pages = store.db.execute("SELECT DISTINCT page FROM copies").fetchall()
    for (url,) in track(pages, f"Rereading {source.name}"):
        store.copies.replace(url, _with_details(store, url))


def _with_details(store: SiteStore, url: str) -> Iterable[Recipe]:
    """The page's copies, each with the details of the newest response that has its words."""
    copies = store.copies.on_page(url)
    waiting = dict(copies)
    for reader, page in store.responses.history(url):
        for found in reader.read(page).recipes:
            if (copy := waiting.get(found.key)) and (copy.title, copy.ingredients) == (found.title, found.ingredients):
                copies[found.key] = replace(waiting.pop(found.key), details=found.details)
        if not waiting:
            break
    return copies.values()


def first_fetched(source: RawSource) -> Iterable[tuple[str, float]]:
    """The time of each recipe's oldest response. That of a saved page is its file's, which is not when it came here."""
    query = "SELECT key, min(fetched) FROM sightings JOIN responses ON url = page WHERE url NOT LIKE ? GROUP BY key"
    return source.connection.execute(query, (f"{SAVED}%",))
