"""Crawls with a time budget, and of many hosts."""

import json
from contextlib import ExitStack
from itertools import pairwise

import pytest

from pipelines.ingest.collect import collect
from pipelines.ingest.counts import CrawlError
from pipelines.ingest.crawl import crawl
from pipelines.ingest.importing import import_path
from tests.crawlers.sites import Reply, Site, photo


@pytest.fixture
def sites():
    with ExitStack() as servers:
        yield [servers.enter_context(Site()) for _ in range(4)]


def assert_side_by_side_and_each_at_its_pace(sites, delay):
    for site in sites:
        assert min(later.time - each.time for each, later in pairwise(site.requests)) >= delay
    assert max(site.requests[1].time for site in sites) < min(site.requests[-1].time for site in sites)


def test_a_scheduled_crawl_stops_before_its_task_does_and_the_next_goes_on(site, configure, workspace, recipes, cli):
    site.add_recipes(range(200))
    configure(f'[airflow]\ntimeout_hours = 0.003\n[sources.slow]\nurl = "{site.url}"\ndelay = 0.1')
    counts = collect(workspace, "slow")
    assert counts.out_of_time and 0 < (taken := len(recipes())) < 200
    assert sum(not recipe.photo for recipe in recipes().values()) <= 4
    configure(f'[sources.slow]\nurl = "{site.url}"')
    counts = json.loads(cli("crawl", "slow", "--minutes", 30, "--json").stdout)
    assert (counts["added"], counts["out_of_time"]) == (200 - taken, False)
    assert all(recipe.photo for recipe in recipes().values())


def test_a_budget_ends_a_wait_too(site, workspace, cli):
    site.add_recipes(range(3))
    site.routes["/robots.txt"] = "User-agent: *\nCrawl-delay: 500"
    assert "The time is up" in cli("crawl", site.url, "--minutes", 0.05).stdout
    assert set(site.asked()) <= {"/robots.txt"}


def test_sites_are_crawled_side_by_side_and_one_that_fails_costs_no_other(
    sites, configure, workspace, recipes, tmp_path
):
    configure("[crawl]\ndelay = 0.2")
    *good, bad = sites
    for number, site in enumerate(good):
        site.add_recipes(range(10 * number, 10 * number + 4))
    bad.routes, bad.fallback = {}, Reply(status=404)
    (tmp_path / "hosts.txt").write_text("\n".join(site.url for site in sites[1:]))
    with pytest.raises(CrawlError, match=bad.url.removeprefix("http://")) as failure:
        crawl(workspace, sites[0].url, sites=[str(tmp_path / "hosts.txt")])
    assert failure.value.counts.changes == {"added": 12} and len({each.source for each in recipes().values()}) == 3
    assert_side_by_side_and_each_at_its_pace(good, 0.2)


def test_a_tables_photos_come_from_their_hosts_side_by_side(sites, configure, workspace, save_table, recipe_rows):
    configure("[crawl]\ndelay = 0.05")
    rows = recipe_rows(range(80))
    for number, row in enumerate(rows):
        sites[number // 20].routes[f"/{number}.jpg"] = photo(number)
        row["image"] = f"{sites[number // 20].url}/{number}.jpg"
    assert import_path(workspace, save_table(rows)).photo_problems == {}
    assert_side_by_side_and_each_at_its_pace(sites, 0.05)
    assert max(site.requests[1].time for site in sites) < min(site.requests[10].time for site in sites)
