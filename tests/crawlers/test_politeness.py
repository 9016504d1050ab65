import time
from email.utils import formatdate
from ipaddress import ip_address
from itertools import pairwise

import pytest

from crawlers.http.addresses import is_public
from crawlers.http.blocks import is_challenge, retry_after
from crawlers.opt_outs import in_page
from crawlers.records import Page
from pipelines.ingest.counts import CrawlError
from pipelines.ingest.crawl import crawl
from tests.crawlers.mirrors import CAPTCHA
from tests.crawlers.sites import Reply, in_turn, recipe_page, redirect


def test_crawl_delay_is_a_true_minimum_that_a_setting_cannot_lower(site, workspace, configure):
    configure("[crawl]\ndelay = 0")
    site.add_recipes(range(2))
    site.routes["/robots.txt"] = "User-agent: *\nCrawl-delay: 0.25"
    crawl(workspace, site.url)
    assert len(site.requests) == 7
    assert min(second.time - first.time for first, second in pairwise(site.requests)) >= 0.25


@pytest.mark.parametrize("status", [429, 403])
def test_retry_after_holds_the_whole_host_back(site, workspace, status):
    site.add_recipes(range(2))
    site.routes["/"] = in_turn(Reply(status=status, headers={"Retry-After": 1}), "")
    site.routes["/robots.txt"] = "User-agent: *\nCrawl-delay: 0.01"
    assert crawl(workspace, site.url).changes == {"added": 2}
    refused, following = next(pair for pair in pairwise(site.requests) if pair[0].status == status)
    assert following.time - refused.time >= 1


def test_a_long_retry_after_stops_this_crawl_and_the_next(site, workspace):
    site.fallback = Reply(status=503, headers={"Retry-After": formatdate(time.time() + 7200, usegmt=True)})
    for _ in range(2):
        with pytest.raises(CrawlError, match="Retry-After"):
            crawl(workspace, site.url)
    assert site.asked() == ["/robots.txt"]


def test_an_unreadable_robots_txt_postpones_the_host(site, workspace):
    site.add_recipes([0])
    site.routes["/robots.txt"] = Reply(status=503)
    with pytest.raises(CrawlError, match="postponed"):
        crawl(workspace, site.url)
    assert set(site.asked()) == {"/robots.txt"}


def test_a_site_that_forbids_every_page_is_left_alone(site, workspace):
    site.listed = {f"/recipes/{number}": None for number in range(100)}
    site.fallback = Reply(status=403)
    with pytest.raises(CrawlError, match="blocked the crawler"):
        crawl(workspace, site.url)
    assert len(site.asked("/recipes")) <= 30


def test_pages_cannot_send_the_crawler_to_files_or_private_addresses(site, other_site, workspace, configure, recipes):
    private = other_site.url.replace("127.0.0.1", "localhost")
    secret = workspace.root / "secret.html"
    secret.write_text(recipe_page(9))
    site.add_recipes(range(5))
    other_site.add_recipes(range(5))
    site.routes |= {
        "/robots.txt": f"Sitemap: {site.url}/sitemap.xml\nSitemap: {private}/sitemap.xml",
        "/recipes/0": redirect(f"{private}/recipes/0"),
        "/recipes/1": redirect(secret.as_uri()),
        "/recipes/2": recipe_page(2, image=f"{private}/photos/2.jpg"),
        "/photos/3.jpg": redirect(f"{private}/photos/3.jpg"),
        "/recipes/4": recipe_page(4, image=secret.as_uri()),
    }
    counts = crawl(workspace, site.url)
    assert not other_site.requests
    assert counts.outcomes["photos"] == {"address_refused": 2}
    assert {key: recipe.photo for key, recipe in recipes().items()} == {f"/recipes/{n}": None for n in (2, 3, 4)}

    configure('[crawl]\nprivate_hosts = ["localhost"]')
    assert crawl(workspace, site.url).outcomes["photos"] == {"read": 2}


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.2", "10.1.2.3", "169.254.1.1", "100.64.0.1", "0.0.0.0", "224.0.0.1"),
        *("::1", "fd00::1", "fec0::1", "::ffff:10.0.0.1", "::10.0.0.1", "64:ff9b::10.0.0.1", "64:ff9b:1::1"),
    ],
)
def test_which_addresses_are_private(address):
    assert not is_public(ip_address(address))
    assert all(is_public(ip_address(public)) for public in ("1.2.3.4", "2600::1", "64:ff9b::1.2.3.4"))


@pytest.mark.parametrize(
    ("status", "headers", "body", "expected"),
    [
        (200, {}, CAPTCHA, True),
        (503, {}, "<title>Just a moment...</title>", True),
        (418, {}, "", True),
        (302, {"location": "/auth/humancheck_captcha/?next=/recipe/1/"}, "", True),
        (302, {"location": "/recipes/challenge-cake?from=captcha"}, "", False),
        (200, {}, "<title>Just a moment of calm</title>", False),
        (200, {}, recipe_page(1, head="<title>Captcha cookies</title>"), False),
    ],
)
def test_challenges_are_told_from_pages(status, headers, body, expected):
    assert is_challenge(Page("http://a.test/", body.encode(), headers, status)) is expected


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        *(("120", 120), ("Thu, 01 Jan 2015 00:00:00 GMT", 0), ("soon", None), ("", None)),
        *(("1798200000", 7 * 24 * 3600), ("Fri, 31 Dec 9999 23:59:59 GMT", 7 * 24 * 3600)),
    ],
)
def test_retry_after_is_a_number_or_a_date_and_at_most_a_week(value, seconds):
    assert retry_after(Page("", b"", {"retry-after": value})) == seconds


@pytest.mark.parametrize(
    ("header", "meta", "expected"),
    [
        ("NoAI, noimageai", "", {"noai", "noimageai"}),
        ("otherbot: noai, noindex", "", set()),
        ("otherbot: noindex\nnoai", "", {"noai"}),
        ("otherbot: noindex, Dishlens: noimageai", "", {"noimageai"}),
        ("max-snippet: 20, noai", "", {"noai"}),
        ("", '<meta name="ROBOTS" content="max-image-preview: none, noimageai">', {"noimageai"}),
        ("", '<meta name="otherbot" content="noai">', set()),
    ],
)
def test_opt_outs_count_if_general_or_addressed_to_us(header, meta, expected):
    assert in_page(Page("", meta.encode(), {"x-robots-tag": header})) == expected
