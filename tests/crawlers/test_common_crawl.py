"""Common Crawl, on a stand-in that follows its documentation and its recorded replies."""

import json
import random
from itertools import pairwise

import pytest

from crawlers.records import Kind, Page
from crawlers.sources import from_spec
from pipelines.errors import UsageError
from pipelines.ingest.collect import collect
from pipelines.ingest.counts import CrawlError
from pipelines.ingest.crawl import crawl
from pipelines.ingest.crawling.reparse import reparse
from tests.crawlers.mirrors import CAPTCHA, CommonCrawl
from tests.crawlers.sites import Reply, in_turn, photo, recipe_page
from tests.crawlers.test_kills import kill_after


@pytest.fixture
def archive(site, configure):
    configure("[crawl]\ndelay = 0")
    return CommonCrawl(site)


def add_recipes(archive, numbers, host="www.a.test", crawl=0):
    for number in numbers:
        archive.add(f"https://{host}/recipes/{number}", recipe_page(number), crawl)


def test_a_file_of_hosts_gives_each_ones_recipes_and_a_rerun_reads_nothing_again(
    site, archive, cli, recipes, workspace, tmp_path
):
    add_recipes(archive, range(3))
    add_recipes(archive, range(2, 5), "a.test", crawl=1)
    add_recipes(archive, [7], "b.test")
    archive.add("https://b.test/recipes/8", CAPTCHA)
    add_recipes(archive, [8], "b.test", crawl=1)
    archive.add("https://b.test/recipes/9", CAPTCHA)
    archive.add("https://b.test/old", "", status="301")
    archive.add("https://b.test/menu", "", mime="application/pdf")
    add_recipes(archive, [99], "other.test")
    (hosts := tmp_path / "hosts.csv").write_text("Host,Note\nA.test,fine\n\n# Later\nhttps://b.test/\n")
    command = "crawl", "commoncrawl", "--site", hosts, "--base-url", site.url, "--json"

    counts = json.loads(cli(*command).stdout)

    assert counts["outcomes"]["pages"] == {"read": 7, "archived_challenge": 1}
    found = recipes()
    assert {key: recipe.source[12:] for key, recipe in found.items()} == {
        f"/recipes/{number}": "a.test" if number < 5 else "b.test" for number in (0, 1, 2, 3, 4, 7, 8)
    }
    assert (workspace.root / found["/recipes/3"].photo).read_bytes() == photo(3)
    site.requests.clear()
    assert json.loads(cli(*command).stdout)["added"] == 0
    assert set(site.asked()) == {"/robots.txt", "/collinfo.json"}
    assert reparse(workspace).changes == {"unchanged": 7}


def test_it_keeps_the_indexs_pace_and_obeys_its_slow_down(site, archive, configure, workspace):
    configure(f'[crawl]\ncommon_crawls = 1\n[sources.commoncrawl]\nsites = ["a.test"]\nbase_url = "{site.url}"')
    add_recipes(archive, [1])
    busy = in_turn(Reply(status=503), Reply(status=503), None)
    archive.trouble = lambda request: "-index" in request.path and busy(request)
    assert collect(workspace, "commoncrawl").changes == {"added": 1}
    waits = [later.time - each.time for each, later in pairwise(site.requests) if "-index" in later.path]
    assert len(waits) == 4 and min(waits) >= 1 and waits[2] >= 2


def test_an_index_that_stays_busy_or_is_cut_off_fails_the_crawl_and_the_next_goes_on(site, archive, workspace):
    add_recipes(archive, range(25))
    archive.trouble = lambda request: "&page=1" in request.path and '{"url": "https://a.te'
    with pytest.raises(CrawlError, match="cut off") as failure:
        crawl(workspace, "commoncrawl", sites=["a.test"], base_url=site.url)
    assert failure.value.counts.changes == {"added": 20}
    archive.trouble = lambda request: None
    assert crawl(workspace, "commoncrawl", sites=["a.test"], base_url=site.url).changes == {"added": 5}
    with pytest.raises(CrawlError, match="no page of this site"):
        crawl(workspace, "commoncrawl", sites=["b.test"], base_url=site.url)
    for sites, cause in (([], "--site"), (["hosts.txt"], "no file"), (["a b"], "neither a host")):
        with pytest.raises(UsageError, match=cause):
            crawl(workspace, "commoncrawl", sites=sites, base_url=site.url)


def test_a_collection_that_is_killed_at_random_resumes_to_the_same_recipes(site, archive, workspace, cli, recipes):
    add_recipes(archive, range(120))
    arguments, chance = ("commoncrawl", "--site", "a.test", "--base-url", site.url), random.Random(0)
    for _ in range(3):
        kill_after(chance.randint(3, 60), site, workspace, *arguments)
    assert 0 < len(recipes()) < 120
    cli("crawl", *arguments)
    found = {key: (workspace.root / recipe.photo).read_bytes() for key, recipe in recipes().items()}
    assert found == {f"/recipes/{number}": photo(number) for number in range(120)}
    assert len(site.asked("/crawl-data")) <= 120 + 3 * 16


def test_the_real_services_recorded_replies_are_read(real_data):
    folder, source = real_data / "pages" / "common-crawl", from_spec("commoncrawl", "https://example.com/", None, 2)
    counting, _ = source.listed(Page(source.seeds([])[0].url, (folder / "collinfo.json").read_bytes()))
    assert counting.url.startswith("https://index.commoncrawl.org/CC-MAIN-2025-33-index?url=example.com%2F%2A&")
    replies = [json.loads(line) for line in (folder / "index_replies.jsonl").read_text().splitlines()]
    (first,) = source.listed(Page(counting.url, replies[-1]["body"].encode()))
    (capture,) = source.listed(Page(first.url, replies[0]["body"].encode()))
    assert (capture.kind, source.headers(capture.addresses[0])["Range"]) == (Kind.PAGE, "bytes=34323482-34324700")
    page = source.unwrapped(Page(capture.addresses[0], (folder / "record.warc.gz").read_bytes(), status=206))
    assert page.url == "http://www.example.com/" and "Example Domain" in page.text
    assert source.unwrapped(Page(first.url, replies[2]["body"].encode(), status=404)).status == 200
