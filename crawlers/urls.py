"""URLs in one spelling, and which of them belong to the same site."""

import re
from contextlib import suppress
from urllib.parse import urljoin, urlsplit, urlunsplit

from w3lib.url import safe_url_string

MAX_LENGTH = 4096
DEFAULT_PORTS = {"http": 80, "https": 443}
PLAIN = re.compile(r"https?://[a-z0-9.-]{1,200}(:[1-5]\d{4}|:[1-9]\d{3})?(?=/)(/[\w-][\w.-]{0,200}){0,15}/?", re.ASCII)
TRACKING = re.compile(
    r"(utm_\w*|mc_[ce]id|_ga|_gl|_hs\w+|(fb|g|d|y|msc|ms|tt)cl(k?id)|[gw]braid|igshid|epik|ref|ref_src|replytocom"
    r"|share|phpsessid|jsessionid)(=|$)",
    re.IGNORECASE,
)


def web_url(reference: str, base: str = "") -> str | None:
    """`reference` as an absolute http(s) URL without a fragment; None for any other scheme, and for nonsense."""
    if PLAIN.fullmatch(reference):  # Most are, and the full treatment would be a tenth of a crawl's work.
        return reference
    try:
        parts = urlsplit(safe_url_string(urljoin(base, reference.strip())))
        port = parts.port
    except ValueError:
        return None
    if parts.scheme not in DEFAULT_PORTS or not parts.hostname or len(reference) > MAX_LENGTH:
        return None
    host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
    if port not in (None, DEFAULT_PORTS[parts.scheme]):
        host += f":{port}"
    return urlunsplit((parts.scheme, host, parts.path or "/", parts.query, ""))


def as_written(reference: str, base: str) -> str | None:
    """Like `web_url`, but in the page's own spelling, for a URL that users see."""
    if PLAIN.fullmatch(reference):
        return reference
    with suppress(ValueError):
        url = urljoin(base, reference.strip())
        return url if reference.strip() and web_url(url) else None
    return None


def without_tracking(url: str) -> str:
    address, _, query = url.partition("?")
    kept = "&".join(pair for pair in query.split("&") if pair and not TRACKING.match(pair))
    return f"{address}?{kept}" if kept else address


def host_of(url: str) -> str:
    return urlsplit(url).hostname or ""


def origin_of(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}"


def site_of(url: str) -> str:
    """The host and port. A site's `www.` and `m.` hosts are that site."""
    return re.sub(r"^(www|m)\.(?=.+\.)", "", urlsplit(url).netloc)


def path_of(url: str) -> str:
    """The path and query."""
    parts = urlsplit(url)
    return f"{parts.path}?{parts.query}" if parts.query else parts.path


def section_of(url: str) -> str:
    """The first folder of the path, such as "/recipes/"; "/" for a page at the top."""
    folder, _, rest = urlsplit(url).path.strip("/").partition("/")
    return f"/{folder}/" if rest else "/"


def is_under(url: str, domain: str) -> bool:
    return f".{host_of(url)}".endswith(f".{domain}")
