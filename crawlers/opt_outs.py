"""Robots directives, such as `noai`, in a response's headers and a page's meta tags."""

import re

from crawlers.records import FetchError, Outcome, Page

AGENT = "dishlens"
AI = frozenset({"noai", "noimageai"})
INDEXING = frozenset({"noindex", "noimageindex", "none"})

# The archive passes a captured response's own headers on under a prefix.
HEADERS = ("x-robots-tag", "x-archive-orig-x-robots-tag")
ADDRESSEE = re.compile(r"\s*(?!max-|unavailable_after)([a-z*][\w*./-]*)\s*:(.*)")


def _in_headers(page: Page) -> set[str]:
    """The opt-outs that are general, or addressed to us. A repeated header has a line for each value."""
    found = set()
    for line in "\n".join(page.headers.get(name, "") for name in HEADERS).lower().splitlines():
        for_us = True
        for part in line.split(","):
            if addressed := ADDRESSEE.match(part):
                for_us, part = addressed[1].partition("/")[0] in (AGENT, "*"), addressed[2]
            if for_us:
                found.update(re.findall(r"[\w:-]+", part))
    return found & (AI | INDEXING)


def refuse_if_marked(photo: Page, honoured: frozenset[str]) -> None:
    if directives := _in_headers(photo) & honoured:
        raise FetchError(Outcome.OPTED_OUT, f"the photo is marked {', '.join(sorted(directives))}")


def in_page(page: Page) -> set[str]:
    found = _in_headers(page)
    for meta in page.html.xpath("//meta[@name and @content]"):
        if meta.attrib["name"].strip().lower() in ("robots", AGENT):
            found.update(re.findall(r"[\w:-]+", re.sub(r":\s+", ":", meta.attrib["content"].lower())))
    return found & (AI | INDEXING)
