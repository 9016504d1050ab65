"""From what the user calls a source to the class that crawls it."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from crawlers.sources import NAMED, Source, source_for
from crawlers.urls import site_of, web_url
from pipelines.errors import UsageError
from pipelines.settings.crawl import SourceSettings
from pipelines.store.workspace import Workspace

BARE_HOST = re.compile(r"[\w-]+(\.[\w-]+)*\.[a-z]{2,}(/.*)?", re.IGNORECASE)


@dataclass(frozen=True)
class Target:
    name: str
    source: Source
    settings: SourceSettings


def find_target(workspace: Workspace, wanted: str, base_url: str | None = None) -> Target:
    """`wanted` is a name under [sources], a built-in source, or a URL."""
    listed = workspace.settings.sources
    settings = listed.get(wanted, SourceSettings.model_validate({}))
    if settings.path is not None:
        raise UsageError(f"The source {wanted} is a file, not a site. Use `dishlens import` for it.")
    mirror = base_url or settings.base_url
    mirror = checked_url(mirror) if mirror else None
    if settings.url is not None:
        return Target(wanted, source_for(checked_url(settings.url), mirror), settings)
    if (spider := settings.spider or wanted) in NAMED:
        source = NAMED[spider](mirror=mirror)
        return Target(wanted if wanted in listed else name_for(workspace, source), source, settings)
    if wanted in listed:
        raise UsageError(f"[sources.{wanted}] needs a `url`, a `path`, or a `spider` out of {', '.join(NAMED)}.")
    if "://" not in wanted and not BARE_HOST.fullmatch(wanted):
        known = ", ".join(dict.fromkeys([*listed, *NAMED]))
        raise UsageError(f"There is no source {wanted!r}. Give a URL that starts with http, or one of: {known}.")
    source = source_for(checked_url(wanted if "://" in wanted else f"https://{wanted}"), mirror)
    name = name_for(workspace, source)
    return Target(name, source, listed.get(name, settings))


def name_for(workspace: Workspace, source: Source) -> str:
    """The name under which a site's recipes are kept, so that each way to collect them leads to the same ids."""
    for name, settings in workspace.settings.sources.items():
        url = web_url(settings.url or "")
        if settings.spider == source.name or (url and site_of(url) == site_of(source.url)):
            return name
    return source.name if source.name in NAMED else site_of(source.url)


def checked_url(text: str) -> str:
    url = web_url(text)
    if url is None:
        raise UsageError(f"{text!r} is not a web address. It must start with http:// or https://.")
    if urlsplit(text.strip()).username:
        raise UsageError("dishlens does not log in to sites. Give the address without a user name or password.")
    return url
