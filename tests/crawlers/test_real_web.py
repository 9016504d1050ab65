"""What sites, archives and networks do that a tidy test site does not."""

import io
import zlib

import pytest
from PIL import Image

from crawlers.records import Page
from crawlers.sources import source_for
from crawlers.warc import zstd
from pipelines.ingest.counts import CrawlError
from pipelines.ingest.crawl import crawl
from pipelines.ingest.crawling.reparse import reparse
from pipelines.ingest.importing import import_path
from tests.crawlers.mirrors import CAPTCHA, Archive, warc_member, yummly_page
from tests.crawlers.sites import Reply, photo, recipe_page, redirect, sitemap

WITHOUT_DNS = """
import socket

def numeric_only(host, port, family=0, type=0, proto=0, flags=0, resolve=socket.getaddrinfo):
    return resolve(host, port, family, type, proto, flags | socket.AI_NUMERICHOST)

socket.getaddrinfo = numeric_only
"""


def large_photo(colour):
    Image.new("RGB", (400, 300), colour).save(file := io.BytesIO(), "JPEG")
    return file.getvalue()


def test_behind_a_proxy_without_dns_public_names_pass_and_private_ones_do_not(
    site, workspace, recipes, monkeypatch, tmp_path
):
    """The test's server is the proxy, and answers for every host itself."""
    (tmp_path / "sitecustomize.py").write_text(WITHOUT_DNS)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    for name, value in (("http_proxy", site.url), ("no_proxy", "")):
        monkeypatch.setenv(name, value)
        monkeypatch.setenv(name.upper(), value)
    hosts = ["cdn.test", "nas", "db.internal", "127.0.0.2", "2130706434"]
    pages = {f"http://cook.test/{n}": recipe_page(n, image=f"http://{host}/a.jpg") for n, host in enumerate(hosts)}
    site.routes = {
        **pages,
        "http://cook.test/sitemap.xml": sitemap(dict.fromkeys(pages)),
        "http://cdn.test/a.jpg": photo(1),
    }
    crawl(workspace, "http://cook.test/")
    assert [bool(recipe.photo) for _, recipe in sorted(recipes().items())] == [True, False, False, False, False]
    assert {path.split("/")[2] for path in site.asked("http")} == {"cook.test", "cdn.test"}


def test_the_archives_index_gets_more_time_and_a_repeated_key_is_a_failure(site, configure, workspace):
    configure("[crawl]\ndelay = 0\ntimeout = 1")
    archive = Archive(site)
    archive.add(1, yummly_page(1))
    archive.add(2, CAPTCHA)
    captures = site.fallback

    def answer(request):
        if "/cdx/" not in request.path:
            return captures(request)
        rows = (f"k {time} {url} text/html 200 D 1\n" for url, time in archive.captures if "/recipe/" in url)
        return Reply("".join(rows) + "\nsame-key\n", delay=1.3)

    site.fallback = answer
    with pytest.raises(CrawlError, match="repeats a resume key") as failure:
        crawl(workspace, "yummly", base_url=site.url)
    assert failure.value.counts.outcomes["pages"] == {"read": 1, "archived_challenge": 1}
    assert not failure.value.counts.rejected


def test_time_outs_are_not_blamed_on_the_layout(site, configure, workspace):
    configure("[crawl]\ntimeout = 0.5")
    site.add_recipes([1])
    site.routes |= {"/": "<html>Welcome</html>", "/recipes/1": Reply(recipe_page(1), delay=3)}
    with pytest.raises(CrawlError, match=r"time-out after 0\.5 s.*raise `timeout`") as failure:
        crawl(workspace, site.url)
    assert "layout" not in str(failure.value)


def test_sitemaps_that_always_name_a_next_one_come_to_an_end(site, cli):
    site.add_recipes([1])
    site.routes["/first.xml"] = site.routes["/sitemap.xml"]
    site.routes["/sitemap.xml"] = sitemap({f"{site.url}/first.xml": None, f"{site.url}/next/0": None}, "sitemap")
    site.fallback = lambda seen: (
        sitemap({f"{site.url}/next/{int(seen.path[6:]) + 1}": None}, "sitemap")
        if "/next/" in seen.path
        else Reply(status=404)
    )
    for _ in range(2):
        assert "ever more sitemaps" in cli("crawl", site.url, "--limit", 5).stderr
    assert len(set(site.asked("/next"))) < 30


def test_a_photo_that_is_gone_or_a_thumbnail_gives_way_to_the_next(site, workspace, recipes):
    site.add_recipes([1], image=["/gone.jpg", "/red.jpg"])
    site.add_recipes([2], image=["/small.jpg", "/none.jpg"], head='<meta property="og:image" content="/blue.jpg">')
    site.add_recipes([3], image=["/none.jpg", "/small.jpg"])
    site.routes |= {"/red.jpg": large_photo("red"), "/blue.jpg": large_photo("blue"), "/small.jpg": photo(0)}
    crawl(workspace, site.url)
    site.add_recipes([4], image=["/gone.jpg", "/lost.jpg"])
    crawl(workspace, site.url)
    found = {
        key[-1]: recipe.photo and (workspace.root / recipe.photo).read_bytes() for key, recipe in recipes().items()
    }
    assert found == {"1": large_photo("red"), "2": large_photo("blue"), "3": photo(0), "4": None}


def test_a_recipe_that_moved_keeps_its_id(site, workspace, recipes):
    site.add_recipes(range(4))
    crawl(workspace, site.url)
    site.routes |= {
        "/new/0": recipe_page(0),
        "/recipes/0": redirect("/new/0", 301),
        "/recipes/1": redirect("/recipes/2", 301),
    }
    site.listed = {"/new/0": "2025-02-01", "/recipes/2": "2025-01-01", "/recipes/3": "2025-01-01"}
    crawl(workspace, site.url, limit=1)  # It meets the new page, and not yet the old.
    crawl(workspace, site.url)
    for again in (lambda: None, lambda: reparse(workspace), lambda: crawl(workspace, site.url)):
        again()
        assert {key: recipe.title[5:] for key, recipe in recipes().items()} == {f"/recipes/{n}": n for n in "023"}
        assert recipes()["/recipes/0"].url == f"{site.url}/new/0"


def test_a_sites_own_cookies_are_kept_but_not_a_challenges(site, other_site, workspace):
    site.add_recipes([1], image=f"{other_site.url}/1.jpg")
    other_site.routes["/1.jpg"] = photo(1)
    hello = Reply(status=302, headers={"Location": "/recipes/1", "Set-Cookie": "visit=1; Path=/"})
    site.routes["/recipes/1"] = lambda seen: recipe_page(1) if "visit=1" in seen.headers.get("cookie", "") else hello
    site.routes["/"] = Reply(CAPTCHA, headers={"Set-Cookie": "pass=1; Path=/"})
    assert crawl(workspace, site.url).changes == {"added": 1}
    assert not any("pass=" in seen.headers.get("cookie", "") for seen in site.requests)
    assert not any("cookie" in seen.headers for seen in other_site.requests)


@pytest.mark.parametrize(
    "feed",
    [
        '<rss version="2.0"><channel><link>{0}/</link><image><url>{0}/logo</url></image><item><link>{0}/a</link></item>'
        "<item><guid>{0}/b</guid></item></channel></rss>",
        '<feed xmlns="http://www.w3.org/2005/Atom"><entry><link rel="edit" href="{0}/x"/><link href="{0}/a"/></entry>'
        '<entry><link rel="alternate" href="/b"/></entry></feed>',
    ],
)
def test_a_feed_is_a_sitemap(feed):
    url = "https://cook.test"
    links = source_for(url).read(Page(f"{url}/feed", feed.format(url).encode())).links
    assert [link.url for link in links] == [f"{url}/a", f"{url}/b"]


def test_rdfa_is_markup():
    page = """<div vocab="https://schema.org/" typeof="Recipe"><h1 property="name">Pie</h1>
    <img property="image" src="p.jpg">
    <p property="recipeIngredient">2 leeks</p><p property="schema:recipeIngredient">1 egg</p></div>"""
    (recipe,) = source_for(url := "https://cook.test/pie").read(Page(url, page.encode())).recipes
    assert (recipe.title, recipe.ingredients, recipe.image_url) == (
        "Pie",
        ["2 leeks", "1 egg"],
        "https://cook.test/p.jpg",
    )


def test_a_warc_file_may_hold_revisits_and_any_usual_compression(workspace, recipes, tmp_path):
    packers = {"deflate": zlib.compress, "Deflate": lambda body: zlib.compress(body, wbits=-15), "zstd": zstd.compress}
    members = [
        warc_member(
            "https://cook.test/elsewhere.jpg", photo(1), http="Content-Type: image/jpeg", Payload_Digest="sha1:A"
        )
    ]
    for number, (name, pack) in enumerate(packers.items()):
        http = f"Content-Type: text/html\r\nContent-Encoding: {name}"
        members.append(warc_member(f"https://cook.test/{number}", pack(recipe_page(number).encode()), http=http))
    members.append(
        warc_member(
            "https://cook.test/photos/1.jpg", b"", "revisit", "Content-Type: image/jpeg", Payload_Digest="sha1:A"
        )
    )
    members += [
        warc_member(f"https://cook.test/{number}", b"", "revisit", Payload_Digest="sha1:B") for number in (2, 9)
    ]
    (path := tmp_path / "pages.warc.gz").write_bytes(b"".join(members))
    assert import_path(workspace, path).outcomes == {"pages": {"read": 3, "revisit": 1}}
    assert [bool(recipe.photo) for _, recipe in sorted(recipes().items())] == [False, True, False]
