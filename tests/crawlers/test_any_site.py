"""Discovery and refreshes, with real Scrapy on loopback."""

import gzip
import json

import pytest

from pipelines.errors import UsageError
from pipelines.ingest.counts import CrawlError
from pipelines.ingest.crawl import crawl
from pipelines.ingest.crawling.reparse import reparse
from tests.crawlers.sites import Reply, in_turn, recipe_page, redirect, sitemap


def test_nested_gzipped_sitemaps_are_enough_without_a_start_page(site, cli, recipes):
    site.add_recipes(range(4))
    site.routes["/robots.txt"] = f"User-agent: *\nDisallow: /recipes/3\nSitemap: {site.url}/index.xml"
    site.routes["/index.xml"] = sitemap({f"{site.url}/a.xml.gz": None, f"{site.url}/index.xml": None}, "sitemap")
    site.routes["/a.xml.gz"] = gzip.compress(sitemap(dict.fromkeys(site.url + p for p in site.listed)).encode())
    site.routes["/recipes/1"] = in_turn(Reply(status=503), Reply(recipe_page(1), cut_off=True), recipe_page(1))
    site.routes["/recipes/2"] = recipe_page(2, recipeInstructions=None)

    result = cli("crawl", site.url, "--json")

    counts = json.loads(result.stdout)
    assert (counts["read"], counts["added"], counts["rejected"]) == (3, 3, {})
    assert counts["outcomes"]["pages"] == {"read": 3, "disallowed_by_robots": 1, "not_found": 1}
    assert "contact" in result.stderr
    assert not site.asked("/recipes/3")
    found = recipes()
    assert found["/recipes/0"].ingredient_lines == ["0 g flour", "2 eggs", "salt"]
    assert found["/recipes/2"].instructions == []
    assert all(recipe.photo for recipe in found.values())


def test_links_are_followed_within_the_site_where_there_is_no_sitemap(site, other_site, workspace, recipes):
    site.add_recipes(range(3))
    del site.routes["/sitemap.xml"]
    links = ["/recipes/0", "/recipes/0?utm_source=x#top", "/print/0", "/page/2", other_site.url, "file:///etc/hosts"]
    site.routes["/"] = "".join(f'<a href="{link}">x</a>' for link in links)
    site.routes["/page/2"] = '<a href="../recipes/1">x</a>'
    site.routes["/print/0"] = recipe_page(0, head='<link rel="canonical" href="/recipes/0">', image=None)

    assert crawl(workspace, site.url).changes == {"added": 2}
    assert site.asked("/recipes/0") == ["/recipes/0"]
    assert recipes()["/recipes/0"].photo
    assert not other_site.requests

    site.routes["/page/2"] += '<a href="/recipes/2">x</a>'
    site.requests.clear()
    assert crawl(workspace, site.url).changes == {"added": 1, "unchanged": 2}
    assert sorted(site.asked(status=200)) == ["/page/2", "/photos/2.jpg", "/recipes/2"]


def test_a_refresh_fetches_only_what_is_new_changed_or_failed(site, workspace, recipes):
    site.add_recipes(range(8))
    site.add_recipes([8], lastmod=None)
    site.routes["/recipes/3"] = site.routes["/photos/4.jpg"] = Reply(status=500)
    assert crawl(workspace, site.url).photo_problems == {"photo_unavailable": 1}
    before = recipes()

    site.add_recipes([3, 4, 9])
    site.add_recipes([0], lastmod="2025-02-01T10:00:00+02:00", name="Edited", recipeCategory=None)
    for number in (1, 2):
        del site.listed[f"/recipes/{number}"]
    site.routes["/recipes/1"] = Reply(status=410)
    site.requests.clear()
    counts = crawl(workspace, site.url)

    assert (counts.changes, counts.removed) == ({"added": 2, "updated": 2, "unchanged": 2}, 1)
    assert sorted(site.asked("/recipes", 200)) == ["/recipes/0", "/recipes/3", "/recipes/9"]
    assert sorted(site.asked("/recipes", 304)) == ["/recipes/2", "/recipes/8"]
    assert sorted(site.asked("/photos", 200)) == ["/photos/3.jpg", "/photos/4.jpg", "/photos/9.jpg"]
    after = recipes()
    assert (after["/recipes/0"].title, after["/recipes/0"].category) == ("Edited", None)
    assert after["/recipes/0"].id == before["/recipes/0"].id
    assert "/recipes/1" not in after
    assert after["/recipes/4"].photo

    assert reparse(workspace).changes == {"unchanged": 9}
    assert recipes() == after


def test_an_outage_fails_the_crawl_and_deletes_nothing(site, workspace, recipes):
    site.add_recipes(range(3), lastmod=None)
    crawl(workspace, site.url)
    before = recipes()
    for routes, status in (({"/robots.txt": ""}, 503), ({}, 404)):
        site.routes, site.fallback = routes, Reply(status=status)
        with pytest.raises(CrawlError, match=f"HTTP {status}"):
            crawl(workspace, site.url)
        assert recipes() == before


def test_an_outage_behind_a_served_sitemap_fails_every_crawl(site, workspace):
    site.add_recipes(range(3), lastmod=None)
    crawl(workspace, site.url)
    site.routes |= dict.fromkeys(site.listed, Reply(status=403))
    for _ in range(2):
        with pytest.raises(CrawlError, match="no recipe page could be fetched"):
            crawl(workspace, site.url)


def test_a_limit_is_exact_and_the_next_crawl_goes_on(site, workspace):
    site.add_recipes(range(12))
    for fetched in (5, 10):
        counts = crawl(workspace, f"{site.url}/sitemap.xml", limit=5)
        assert (counts.changes, counts.photo_problems) == ({"added": 5}, {})
        assert len(site.asked("/recipes")) == fetched


def test_a_named_source_keeps_its_ids_at_a_new_address(site, other_site, workspace, configure, recipes):
    ids = []
    for server in (site, other_site):
        server.add_recipes(range(3))
        configure(f'[crawl]\ncontact = "me@example.org"\n[sources.demo]\nurl = "{server.url}"')
        crawl(workspace, "demo")
        ids.append({recipe.id for recipe in recipes().values()})
    assert ids[0] == ids[1] and len(ids[0]) == 3
    assert not other_site.asked("/recipes")
    assert {seen.headers["user-agent"].split("/")[0] for seen in site.requests} == {"dishlens"}
    assert all("me@example.org" in seen.headers["user-agent"] for seen in site.requests)


def test_a_moved_recipe_is_kept_once(site, workspace, recipes):
    site.add_recipes([0], lastmod=None)
    crawl(workspace, site.url)
    site.routes |= {"/recipes/0": redirect("/dishes/0", 301), "/dishes/0": recipe_page(0)}
    site.listed = {"/dishes/0": None}
    crawl(workspace, site.url)
    assert list(recipes()) == ["/recipes/0"]


def test_recipes_shown_on_the_home_page_or_a_listing_are_kept_once(site, workspace, recipes):
    site.add_recipes(range(3))
    shown = [recipe_page(number, url=f"/recipes/{number}/", recipeInstructions=None) for number in range(3)]
    site.routes |= {"/": shown[0], "/best": shown[1].replace("</html>", "") + shown[2]}
    site.listed["/best"] = None
    crawl(workspace, site.url)
    steps = {key: recipe.instructions for key, recipe in recipes().items()}
    assert steps == {f"/recipes/{number}": [f"Stir {number} times."] for number in range(3)}


def test_one_canonical_url_for_all_dishes_is_not_silently_one_recipe(site, workspace):
    site.add_recipes(range(5), head='<link rel="canonical" href="/recipes/">')
    with pytest.raises(CrawlError, match="canonical URL"):
        crawl(workspace, site.url)


@pytest.mark.slow
@pytest.mark.parametrize("shows_a_recipe", [True, False])
def test_endless_links_end(site, workspace, shows_a_recipe):
    def next_day(request):
        link = f'<a href="/day/{len(site.requests)}">x</a>' if len(site.requests) < 1100 else ""
        return recipe_page(0, '<link rel="canonical" href="/recipes/0">', link) if shows_a_recipe else link

    site.add_recipes([0])
    del site.routes["/sitemap.xml"]
    site.routes["/"] = '<a href="/day/0">x</a><a href="/recipes/0">x</a>'
    site.fallback = next_day
    assert crawl(workspace, site.url).changes == {"added": 1}
    assert len(site.asked("/day")) < 1010


@pytest.mark.parametrize("source", ["nosuch", "file:///etc/hosts", "ftp://127.0.0.1/", "http://", "table", "empty"])
def test_what_is_no_site_is_refused(workspace, configure, source):
    configure('[sources.table]\npath = "a.csv"\n[sources.empty]')
    with pytest.raises(UsageError):
        crawl(workspace, source)
