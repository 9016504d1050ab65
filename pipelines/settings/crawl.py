"""Settings of crawls, and the sources that a scheduled refresh reads."""

from pathlib import Path
from typing import Self

from pydantic import Field, field_validator, model_validator

from pipelines.settings.base import Section


class CrawlSettings(Section):
    contact: str | None = Field(default=None, description="Your e-mail address or web page, sent in the user agent.")
    delay: float | None = Field(
        default=None, ge=0, description="Seconds between requests to a site. 1 by default, and 0 on this machine."
    )
    timeout: float = Field(default=30, gt=0, description="Seconds that one download may take.")
    honour_noindex: bool = Field(default=False, description="Leave out photos marked `noindex` or `noimageindex` too.")
    private_hosts: tuple[str, ...] = Field(default=(), description="Hosts at private addresses that may be contacted.")
    common_crawls: int = Field(default=3, ge=1, description="How many of Common Crawl's latest crawls are read.")
    fetch_saved_photos: bool = Field(default=False, description="On import, download photos that the saved pages lack.")

    @field_validator("contact")
    @classmethod
    def _fit_for_a_header(cls, contact: str | None) -> str | None:
        if contact and not (contact.isascii() and contact.isprintable()):
            raise ValueError("write it on one line, in ASCII, as it is sent in a header")
        return contact


class SourceSettings(Section):
    """A table to import or a site to crawl. With none of `path`, `url` and `spider`, its name is its spider."""

    path: str | None = Field(default=None, description="A table or folder to import, relative to the workspace.")
    columns: dict[str, str] = Field(default_factory=dict, description="For a table: as `--column FIELD=NAME`.")
    encoding: str | None = Field(default=None, description="For a table: as `--encoding`.")
    allow_outside: bool = Field(default=False, description="For a table: as `--allow-outside`.")
    url: str | None = Field(default=None, description="A site's start page, or its sitemap.")
    spider: str | None = Field(default=None, description="A built-in source: `xiachufang`, `yummly` or `commoncrawl`.")
    sites: tuple[str, ...] = Field(default=(), description="For `commoncrawl`: hosts, or files of them.")
    base_url: str | None = Field(default=None, description="A mirror that gets all requests in the site's place.")
    limit: int | None = Field(default=None, ge=1, description="The most recipes that one crawl takes.")
    minutes: float | None = Field(default=None, gt=0, description="The longest that one crawl takes.")
    delay: float | None = Field(default=None, ge=0, description="In place of `delay` under [crawl].")

    def location(self, workspace_root: Path) -> Path:
        """That of a table."""
        return workspace_root / Path(self.path or "").expanduser()

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(value is not None for value in (self.path, self.url, self.spider)) > 1:
            raise ValueError("give only one of `path`, `url` and `spider`")
        if self.path is not None and (self.sites or {self.base_url, self.limit, self.delay, self.minutes} != {None}):
            raise ValueError(
                "`base_url`, `limit`, `minutes`, `sites` and `delay` are for sites, and do not go with `path`"
            )
        return self
