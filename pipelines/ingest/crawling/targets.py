"""From what the user calls a source to the class that crawls it."""

import logging
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import dropwhile
from pathlib import Path
from urllib.parse import urlsplit

from crawlers.sources import NAMED, Source, from_spec, source_for
from crawlers.sources.common_crawl import CommonCrawl
from crawlers.urls import site_of, web_url
from pipelines.errors import UsageError
from pipelines.settings.crawl import SourceSettings
from pipelines.store import raw
from pipelines.store.takedowns import read_takedowns
from pipelines.store.workspace import Workspace
from pipelines.text import read_text

BARE_HOST = re.compile(r"[\w-]+(\.[\w-]+)*\.[a-z]{2,}(/.*)?", re.IGNORECASE)
ADDRESS = re.compile(r"[\w.-]+:[0-9]+|[0-9]+(\.[0-9]+){3}")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Target:
    name: str
    source: Source
    settings: SourceSettings

    @property
    def start(self) -> str:
        return self.source.mirror or self.source.home

    def last_crawled(self, workspace: Workspace) -> float:
        file = raw.file_of(workspace, self.name)
        return file.stat().st_mtime if file.exists() else 0


def find_targets(
    workspace: Workspace, sources: Sequence[str], sites: Sequence[str] = (), base_url: str | None = None
) -> list[Target]:
    """`sites` are hosts, or files of them: for Common Crawl if `sources` has it, else to be crawled themselves."""
    hosts = [host for site in sites for host in _hosts_in(site)]
    targets: list[Target] = []
    is_archive = False
    for wanted in sources:
        settings = workspace.settings.sources.get(wanted, SourceSettings.model_validate({}))
        if (settings.spider or wanted) == CommonCrawl.name and not (settings.url or settings.path):
            own = (host for site in settings.sites for host in _hosts_in(site, workspace.root))
            targets += _in_common_crawl(workspace, hosts or list(own), settings, base_url)
            is_archive = True
        else:
            targets.append(find_target(workspace, wanted, base_url))
    targets += [] if is_archive else [find_target(workspace, _site_url(host), base_url) for host in hosts]
    if not targets:
        raise UsageError("Name a source to crawl: a URL, a name under [sources], or a file of hosts with --site.")
    allowed = [target for target in targets if not read_takedowns(workspace).has("source", target.name)]
    if allowed and len(allowed) < len(targets):
        log.warning("Left out %d sites that were taken down.", len(targets) - len(allowed))
    return list({target.name: target for target in allowed or targets}.values())


def _hosts_in(site: str, folder: Path = Path()) -> list[str]:
    """A file has one on each line, or in its first column. Comments, and a header above the first host, are skipped."""
    if not os.path.isfile(path := folder / os.path.expanduser(site)):  # noqa: PTH111, PTH113
        if re.search(r"\.(?:txt|csv|tsv|list)$", site, re.IGNORECASE) and "://" not in site:
            raise UsageError(f"There is no file {path}. Check the path.")
        return [site]
    cells = (re.split(r"[\s,;#]", line.strip())[0].strip("\"'") for line in read_text(path).splitlines())
    hosts = list(dropwhile(lambda cell: not _is_site(cell), filter(None, cells)))
    if wrong := next((host for host in hosts if not _is_site(host)), None) or not hosts:
        raise UsageError(f"{path} must have a host on each line" + (f", but has {wrong!r}." if hosts else "."))
    return hosts


def _is_site(text: str) -> bool:
    return "://" in text or bool(BARE_HOST.fullmatch(text) or ADDRESS.fullmatch(text))


def _site_url(host: str) -> str:
    if not _is_site(host):
        raise UsageError(f"{host!r} is neither a host, such as recipes.example, nor a file of hosts.")
    return checked_url(host if "://" in host else f"https://{host}")


def _in_common_crawl(
    workspace: Workspace, hosts: list[str], settings: SourceSettings, base_url: str | None
) -> Iterator[Target]:
    if not hosts:
        raise UsageError("Name the sites to take from Common Crawl: `--site HOST`, or `--site FILE` with one a line.")
    mirror = checked_url(mirror) if (mirror := base_url or settings.base_url) else None
    for url in map(_site_url, hosts):
        source = from_spec(CommonCrawl.name, url.partition("?")[0], mirror, workspace.settings.crawl.common_crawls)
        yield Target(f"{CommonCrawl.name}/{site_of(url)}{urlsplit(url).path.rstrip('/')}", source, settings)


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
        known = ", ".join(dict.fromkeys([*listed, *NAMED, CommonCrawl.name]))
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
