"""Settings of crawls, and the sources that a scheduled refresh reads."""

from pipelines.settings.base import Section


class CrawlSettings(Section):
    pass


class SourceSettings(Section):
    """A site to crawl or a table to import."""

    url: str | None = None
    path: str | None = None
