"""The sources. A site that needs code gets a class of its own, listed here."""

from crawlers.sources.base import Source
from crawlers.sources.common_crawl import CommonCrawl
from crawlers.sources.site import Site
from crawlers.sources.xiachufang import Xiachufang
from crawlers.sources.yummly import Yummly
from crawlers.urls import is_under
from crawlers.wayback import original_of

NAMED: dict[str, type[Source]] = {source.name: source for source in (Xiachufang, Yummly)}


def named_for(url: str) -> type[Source] | None:
    """The source whose page `url` is, live or as an archive's capture."""
    original = original_of(url)
    return next((source for source in NAMED.values() if source.domain and is_under(original, source.domain)), None)


def source_for(url: str, mirror: str | None = None) -> Source:
    named = named_for(url)
    return named(mirror=mirror) if named else Site(url, mirror)


def from_spec(name: str, url: str, mirror: str | None, crawls: int = 1) -> Source:
    """The reverse of `Source.to_spec`."""
    if name == CommonCrawl.name:
        return CommonCrawl(source_for(url), url, mirror, crawls)
    return NAMED.get(name, Site)(url, mirror)
