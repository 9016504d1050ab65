"""The plain values that pass between sources, the spider and storage."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any

from parsel import Selector
from w3lib.encoding import html_to_unicode

from crawlers.urls import web_url

NO_INGREDIENTS = "the recipe has no ingredients"
FIELDS = ("title", "ingredients", "instructions", "image_url", "category")


class Kind(StrEnum):
    INDEX = "index"  # A sitemap, a listing or a page of an archive's catalogue
    PAGE = "page"
    PHOTO = "photo"


class Outcome(StrEnum):
    """How the visit of one URL ended."""

    READ = "read"
    NOT_MODIFIED = "not_modified"
    NO_RECIPE = "no_recipe"
    NOT_FOUND = "not_found"
    FAILED = "failed"
    FORBIDDEN = "forbidden"
    BLOCKED = "blocked"
    DISALLOWED = "disallowed_by_robots"
    EXCLUDED = "excluded_by_archive"
    ARCHIVED_CHALLENGE = "archived_challenge"
    OPTED_OUT = "opted_out"
    ADDRESS_REFUSED = "address_refused"
    OFF_SITE = "off_site"
    TOO_LARGE = "too_large"
    UNREADABLE = "unreadable"


class FetchError(Exception):
    """One URL gave nothing. The crawl goes on."""

    def __init__(self, outcome: Outcome, detail: str) -> None:
        super().__init__(detail)
        self.outcome = outcome


class HostUnavailable(FetchError):
    """A host must be left alone for the rest of the crawl. The message says why, and what to do."""


@dataclass(frozen=True)
class Link:
    """Something to fetch. `url` names it; where `addresses` are given, they are tried in its place, in order."""

    url: str
    kind: Kind = Kind.PAGE
    lastmod: str | None = None  # Sorts by time.
    addresses: tuple[str, ...] = ()


@dataclass(frozen=True)
class Visit(Link):
    """A link whose turn has come, with what is known from the last time."""

    conditions: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # Request headers, by final address
    new: bool = True
    failed_before: bool = False


@dataclass(frozen=True)
class Page:
    """A response. `url` is where the redirects ended, and header names are in lower case."""

    url: str
    body: bytes
    headers: Mapping[str, str] = field(default_factory=dict)
    status: int = 200

    @cached_property
    def text(self) -> str:
        return html_to_unicode(self.headers.get("content-type"), self.body, url=self.url)[1]

    @cached_property
    def html(self) -> Selector:
        return Selector(text=self.text or "<html></html>", type="html")

    @cached_property
    def declared_url(self) -> str | None:
        """The URL that the page gives as its own."""
        for path in ("//link[@rel='canonical']/@href", "//meta[@property='og:url']/@content"):
            if (reference := self.html.xpath(path).get()) and (url := web_url(reference, self.url)):
                return url
        return None


@dataclass(frozen=True)
class Recipe:
    """A recipe as one page gives it."""

    key: str
    url: str | None
    title: str | None
    ingredients: list[str]
    instructions: list[str] = field(default_factory=list)
    image_url: str | None = None
    category: str | None = None
    own: bool = True  # False where it is only embedded in another recipe's page, or in search results
    photo_addresses: tuple[str, ...] = ()  # Where to look for the photo, if not just at `image_url`
    opt_outs: tuple[str, ...] = ()  # The page's robots directives
    borrowed: tuple[str, ...] = ()  # Fields that the site's usual layout lacked, so that they came from a fallback
    details: Mapping[str, Any] = field(default_factory=dict)  # Further fields of the raw recipe, by their names

    @property
    def fields(self) -> frozenset[str]:
        """The fields that were found in their usual place."""
        return frozenset(name for name in FIELDS if getattr(self, name) and name not in self.borrowed)


@dataclass(frozen=True)
class ParsedPage:
    """What a source made of a page: its recipes, the page's own first, and where to go next."""

    recipes: list[Recipe] = field(default_factory=list)
    links: Iterable[Link] = ()
    is_index: bool = False
    problem: str | None = None  # Why a page that should hold a recipe gave none

    @property
    def fields(self) -> frozenset[str]:
        """What the page's own recipe has."""
        return self.recipes[0].fields if self.recipes and self.recipes[0].own else frozenset()
