import json
from itertools import pairwise

import pandas as pd
import pytest

from crawlers import wayback
from crawlers.records import Page
from pipelines.ingest.counts import CrawlError
from pipelines.ingest.crawl import crawl
from pipelines.ingest.crawling.forget import forget_recipe
from pipelines.ingest.crawling.reparse import reparse
from pipelines.ingest.crawling.responses import Responses
from pipelines.store import raw
from tests.crawlers.mirrors import CAPTCHA, MEMENTO, Archive, yummly_page
from tests.crawlers.sites import Reply, in_turn, recipe_page


@pytest.fixture
def archive(site, configure):
    configure("[crawl]\ndelay = 0")
    return Archive(site)


def test_captures_lead_to_a_dataset_with_one_full_record_per_recipe(site, archive, cli, recipes, workspace):
    archive.add(1, yummly_page(1, related=[2, 7]))
    archive.add(2, yummly_page(2, related=[1, 7]), slug="DISH")
    archive.add(2, "<title>Just a moment...</title>", timestamp="20240101000000")
    archive.add(3, recipe_page(3, image="https://lh3.googleusercontent.com/photo3=s320-c"))
    archive.add(4, Reply("AdministrativeAccessControlException: Blocked Site Error", status=403))
    archive.add(5, Reply(status=429, headers=MEMENTO))
    archive.add(6, Reply(status=302, headers={**MEMENTO, "Location": "http://www.yummly.com/recipe/Dish-6"}))
    archive.captures["http://www.yummly.com/recipe/Dish-6", "20190101000000"] = archive.captures[
        "http://www.yummly.com:80/recipe/Dish-6", "20190101000000"
    ]

    counts = json.loads(cli("crawl", "yummly", "--base-url", site.url, "--json").stdout)

    assert counts["outcomes"]["pages"] == {"read": 3, "excluded_by_archive": 1, "unreadable": 1, "failed": 1}
    assert len(site.asked(status=429)) == 1
    found = recipes()
    assert {key: recipe.instructions for key, recipe in found.items()} == {
        "1": ["Whip."],
        "2": ["Whip."],
        "3": ["Stir 3 times."],
        "7": [],
    }
    assert found["7"].ingredient_lines == ["1 1/2 cups crème 7 cold", "salt"]
    dataset = pd.read_parquet(json.loads(cli("build", "--json").stdout)["path"] + "/recipes.parquet")
    assert len(dataset) == 4
    assert all((workspace.root / photo).is_file() for photo in dataset.photo)


def test_a_failed_catalogue_page_is_where_the_next_crawl_goes_on(site, archive, workspace):
    for number in range(5):
        archive.add(number, yummly_page(number))
    archive.broken_keys.add("row+2=")
    with pytest.raises(CrawlError, match="catalogue") as failure:
        crawl(workspace, "yummly", base_url=site.url)
    assert failure.value.counts.changes == {"added": 2}

    last = archive.catalogue
    archive.catalogue = lambda key: last(key) if key != "row+4=" else last(key)[:-1] + ', [], ["row+4="]]'
    archive.broken_keys.clear()
    site.requests.clear()
    with pytest.raises(CrawlError, match="repeats a resume key") as failure:
        crawl(workspace, "yummly", base_url=site.url)
    assert failure.value.counts.changes == {"added": 3}
    assert [path.rpartition("=")[2] for path in site.asked("/cdx")] == ["row%2B2%3D", "row%2B4%3D"]

    archive.catalogue = last
    site.requests.clear()
    assert crawl(workspace, "yummly", base_url=site.url).changes == {}
    assert not site.asked("/web")


def test_a_limit_counts_embedded_recipes_and_loses_none(site, archive, workspace):
    archive.add(1, yummly_page(1, related=[2, 3, 4]))
    assert [crawl(workspace, "yummly", base_url=site.url, limit=3).changes["added"] for _ in range(2)] == [3, 1]


def test_a_forgotten_recipe_is_purged_and_stays_away(site, archive, workspace, recipes):
    archive.add(1, yummly_page(1, related=[2]))
    archive.add(2, yummly_page(2, related=[3]))
    crawl(workspace, "yummly", base_url=site.url)
    with raw.writing(workspace, "yummly") as source:
        forget_recipe(source, "2")

    archive.add(2, yummly_page(2), timestamp="20230101000000")
    archive.add(4, yummly_page(4, related=[2]))
    site.requests.clear()
    crawl(workspace, "yummly", base_url=site.url)
    reparse(workspace)

    assert list(recipes()) == ["1", "3", "4"]
    assert not [path for path in site.asked("/web") if path.endswith(("Dish-2", "photo2"))]
    with raw.writing(workspace, "yummly") as source:
        assert Responses(source.connection).page_urls() == []
        assert "crème 2" not in (dump := "".join(source.connection.iterdump())) and "photo2" not in dump


@pytest.mark.parametrize(
    ("body", "count", "key"),
    [
        ("", 0, None),
        ("[]", 0, None),
        (
            "k 2019 http://a/ text/html 200 X 1\nk 2020 http://a/ warc/revisit - X 1\n\ncom%2Cyummly%29+2020%21\n",
            1,
            "com%2Cyummly%29+2020%21",
        ),
    ],
)
def test_catalogue_answers_may_be_empty_or_text(body, count, key):
    captures, resume_key = wayback.read_catalogue(Page("", body.encode()))
    assert (len(captures), resume_key) == (count, key)


def test_a_resume_key_is_encoded_once():
    assert wayback.catalogue_url("a", "com%2Cyummly%29+2020%21").endswith("=com%2Cyummly%29%202020%21")


def test_the_archives_rate_limits_hold_on_a_mirror_too(site, workspace):
    archive = Archive(site)
    for number in range(3):
        archive.add(number, yummly_page(number))
    crawl(workspace, "yummly", base_url=site.url)
    for prefix, seconds in (("/cdx", 60 / 24), ("/web", 1 / 8)):
        times = [seen.time for seen in site.requests if seen.path.startswith(prefix)]
        assert min(second - first for first, second in pairwise(times)) >= seconds


@pytest.mark.parametrize("seconds", [0, 0.5])
def test_older_captures_stand_by_wherever_the_catalogue_lists_them(site, archive, workspace, recipes, seconds):
    """The good capture is listed last, after the bot checks have been fetched, or while they are."""
    archive.add(0, yummly_page(0), slug="A")
    for year in range(2021, 2025):
        archive.add(1, Reply(CAPTCHA, headers=MEMENTO, delay=seconds), timestamp=f"{year}0101000000", slug="B")
    archive.add(1, yummly_page(1), slug="C")
    crawl(workspace, "yummly", base_url=site.url)
    assert list(recipes()) == ["0", "1"]


def test_a_block_that_meets_only_the_photos_fails_the_crawl(site, archive, workspace, recipes):
    archive.add(1, yummly_page(1))
    refusal = Reply(status=429, headers={"Retry-After": 0})
    site.fallback = lambda request: refusal if "photo" in request.path else archive.answer(request)
    with pytest.raises(CrawlError, match="blocked the crawler"):
        crawl(workspace, "yummly", base_url=site.url)
    site.fallback = archive.answer
    crawl(workspace, "yummly", base_url=site.url)
    assert recipes()["1"].photo


def test_rate_limits_between_missing_photos_are_no_block(site, archive, workspace):
    archive.add(1, yummly_page(1, related=range(2, 9)))
    site.routes["/robots.txt"] = "User-agent: *\nCrawl-delay: 0.001"
    missing = in_turn(*[Reply(status=429, headers={"Retry-After": 0}), Reply(status=404)] * 8)
    site.fallback = lambda request: (missing if "photo" in request.path else archive.answer)(request)
    assert crawl(workspace, "yummly", base_url=site.url).outcomes["photos"] == {"not_found": 8}
