"""How a crawl ended: its counts by outcome, and whether it failed."""

from collections import defaultdict

from crawlers.records import Kind, Outcome
from pipelines.ingest.crawling.crawl_store import ANSWERS, CrawlStore
from pipelines.ingest.crawling.frontier import FAILURES, HAS_COPIES
from pipelines.ingest.crawling.schema import exists, sql_list

MIN_FAILURES = 3
PLURALS = {Kind.INDEX: "indexes", Kind.PAGE: "pages", Kind.PHOTO: "photos"}


def outcomes(store: CrawlStore) -> dict[str, dict[str, int]]:
    """Beside the visits: `skipped` pages are listed as unchanged, and `pending` URLs wait for the next crawl."""
    query = """
        SELECT kind, CASE WHEN due IS NOT NULL THEN 'pending' WHEN visited_in = :crawl THEN outcome ELSE 'skipped' END
            AS ending, count(*)
        FROM frontier WHERE due IS NOT NULL OR :crawl IN (visited_in, listed_in) GROUP BY kind, ending
    """
    counts: dict[str, dict[str, int]] = defaultdict(dict)
    for kind, ending, count in store.db.execute(query, {"crawl": store.frontier.crawl}):
        counts[PLURALS[kind]][ending] = count
    return dict(counts)


def failure(store: CrawlStore) -> str | None:
    """Why the crawl failed, and what to do. Finding nothing new is no failure."""
    if store.drops:
        return (
            f"its layout seems to have changed: {'; '.join(map(str, store.drops))}. The recipes from before are kept. "
            "Mend the parser and run `dishlens reparse`; that also accepts the pages as they are now."
        )
    if not store.source.archived and (key := store.copies.overloaded_key()):
        return (
            f"the pages of many different dishes all name {key} as their canonical URL, so only one of them is kept. "
            "The site needs a class of its own that gives each recipe a `key`."
        )
    if store.source.archived and (examples := _examples(store, f"kind = 'index' AND outcome NOT IN {ANSWERS}")):
        return (
            f"the archive's catalogue could not be read to its end: {examples}. Crawl again to go on from there. "
            "If the archive keeps refusing, import WARC files instead."
        )
    if store.out_of_time and not _examples(store, f"outcome IN {sql_list(*FAILURES)}"):
        return None
    if not store.has_answered():
        return f"nothing could be fetched: {_examples(store, 'TRUE')}. Check the address, or try again later."
    # A source may be empty because its recipes were deleted or taken down.
    if not store.raw.count() and not exists(store.db, "sightings") and not exists(store.db, "forgotten_by_crawls"):
        return _unanswered(store) or _nothing_found(store)
    return _pages_unavailable(store) or _indexes_empty(store)


def _pages_unavailable(store: CrawlStore) -> str | None:
    """A block or an outage behind indexes that are still served. A few pages that always fail are neither."""
    if _examples(store, f"outcome IN {ANSWERS} AND {HAS_COPIES}"):
        return None
    if examples := _examples(store, "kind = 'page' AND outcome = 'blocked'"):
        return f"the site has blocked the crawler: {examples}. dishlens does not evade a block. Try again later."
    failed = f"kind = 'page' AND outcome IN {sql_list(*FAILURES)}"
    query = f"SELECT count(*), total(visited_in = ? AND {failed}) FROM frontier WHERE {HAS_COPIES}"
    [(known, lost)] = store.db.execute(query, (store.frontier.crawl,))
    if store.first_failures >= MIN_FAILURES or lost > known / 2:
        return f"no recipe page could be fetched: {_examples(store, failed)}. Nothing was deleted; try again later."
    return None


def _unanswered(store: CrawlStore) -> str | None:
    """What the site did not serve says nothing of its layout."""
    examples = _examples(store, f"kind != 'photo' AND outcome = '{Outcome.FAILED}'")
    advice = "Try again later. For time-outs, raise `timeout` under [crawl] in dishlens.toml."
    return f"the site is slow or down: {examples}. {advice}" if examples else None


def _nothing_found(store: CrawlStore) -> str:
    unfetched = _examples(store, f"kind = 'page' AND outcome NOT IN {ANSWERS}")
    if empty_pages := _examples(store, f"outcome = '{Outcome.NO_RECIPE}'"):
        return (
            f"no page gave a recipe with `title` and `ingredients`: {empty_pages}. The site has no recipe markup that "
            "dishlens can read, or its layout has changed." + (f" Not fetched: {unfetched}." if unfetched else "")
        )
    if store.source.archived and not exists(store.db, "frontier WHERE kind = 'page'"):
        return "the archive has no page of this site. Check the address."
    return f"no recipe page was found: {unfetched or _examples(store, 'TRUE')}. Check the address."


def _indexes_empty(store: CrawlStore) -> str | None:
    """A site that is crawled only through its indexes has changed if they suddenly list nothing."""
    if store.source.archived or not store.source.only_recipes or store.remaining <= 0 or store.out_of_time:
        return None
    if exists(store.db, "frontier WHERE kind = 'page' AND listed_in = ?", store.frontier.crawl):
        return None
    if cause := _unanswered(store):
        return cause
    examples = _examples(store, "kind = 'index'")
    return f"no sitemap or listing gave any `links` to recipes: {examples}. The site's layout may have changed."


def _examples(store: CrawlStore, where: str) -> str:
    query = f"SELECT url, detail FROM frontier WHERE visited_in = ? AND {where} ORDER BY kind DESC, url DESC LIMIT 3"
    rows = store.db.execute(query, (store.frontier.crawl,))
    return ", ".join(
        f"{store.source.address(url)} ({detail})" if detail else store.source.address(url) for url, detail in rows
    )
