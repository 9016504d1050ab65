"""Recognise that a site is turning the crawler away."""

import re
import time
from email.utils import mktime_tz, parsedate_tz
from urllib.parse import urlsplit

from crawlers.records import Page
from crawlers.urls import web_url

CHALLENGE_PATH = re.compile(r"captcha|humancheck|/cdn-cgi/challenge|/challenge/?$", re.IGNORECASE)
CHALLENGE_TITLE = re.compile(
    r"(滑动|安全|人机|访问)验证|验证码|captcha|^just a moment\W*$|^attention required"
    r"|^access (to this page has been )?denied"
    r"|are you an? (human|robot)|verify (that )?you are (a )?human|^(human|bot) verification|^robot check"
    r"|^pardon our interruption|^checking your browser|^security check\W*$",
    re.IGNORECASE,
)
CHALLENGE_SCRIPTS = (b"_cf_chl_opt", b"captcha-delivery.com/captcha", b'id="px-captcha"')
CHALLENGE_HEADERS = ("cf-mitigated", "x-amzn-waf-action")
MAX_CHALLENGE_BYTES = 200_000
TEAPOT = 418
MAX_RETRY_AFTER = 7 * 24 * 3600  # It outlasts the crawl, so a server's slip must not close a source for years.


def is_challenge(page: Page) -> bool:
    """Whether the answer is a captcha or a bot check, or a redirect to one, whatever its status."""
    if page.status == TEAPOT or any(name in page.headers for name in CHALLENGE_HEADERS):
        return True
    if 300 <= page.status < 400:
        target = web_url(page.headers.get("location", ""), page.url)
        return bool(target and CHALLENGE_PATH.search(urlsplit(target).path))
    if len(page.body) > MAX_CHALLENGE_BYTES or not page.body.lstrip(b"\xef\xbb\xbf \r\n\t").startswith(b"<"):
        return False
    if b"recipeIngredient" in page.body:  # A recipe may be called anything, and have a captcha under its comments.
        return False
    title = re.search(r"<title[^<>]*>([^<]*)", page.text, re.IGNORECASE)
    return bool(title and CHALLENGE_TITLE.search(title[1].strip())) or any(
        script in page.body for script in CHALLENGE_SCRIPTS
    )


def retry_after(page: Page) -> float | None:
    """The seconds that Retry-After asks for, given as a number or a date."""
    value = page.headers.get("retry-after", "").strip()
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", value):
        return min(float(value), MAX_RETRY_AFTER)
    try:
        date = parsedate_tz(value)
        return min(max(0.0, mktime_tz(date) - time.time()), MAX_RETRY_AFTER) if date else None
    except (ValueError, OverflowError):
        return None
