"""A changed layout fails the crawl, and costs no recipe."""

import json
import sqlite3

import pytest

from pipelines.ingest.counts import CrawlError
from pipelines.ingest.crawl import crawl
from pipelines.ingest.crawling import layout, schema
from pipelines.ingest.crawling.reparse import reparse

WHOLE = "image_url ingredients title"


def test_pages_without_any_recipe_are_a_failure(site, cli):
    site.add_recipes(range(3), recipeIngredient=[])
    result = cli("crawl", site.url, "--json", status=1)
    assert json.loads(result.stdout)["rejected"] == {"no_ingredients": 3}
    assert "ingredients" in result.stderr and f"{site.url}/recipes/2" in result.stderr


def test_a_lost_field_fails_every_crawl_until_it_is_accepted(site, workspace, recipes):
    site.add_recipes(range(5))
    crawl(workspace, site.url)
    before = recipes()
    site.add_recipes(range(5), lastmod="2025-06-01", image=None)
    for _ in range(2):
        with pytest.raises(CrawlError, match=rf"127.0.0.1.*5 of 5 pages lack a photo.*{site.url}/recipes/"):
            crawl(workspace, site.url)
        assert recipes() == before
    assert reparse(workspace).changes == {"updated": 5}
    assert crawl(workspace, site.url).changes == {}


@pytest.mark.parametrize(
    ("usual", "fresh", "expected"),
    [
        ([("r", WHOLE)] * 30, [("r", None, "")] * 3, ["ingredients"]),
        ([("r", WHOLE)] * 30, [("r", None, "")] * 2, []),
        ([("r", WHOLE)] * 30, [("r", None, "")] * 10 + [("r", None, WHOLE)] * 10, ["ingredients"]),
        ([("r", WHOLE)] * 30, [("r", None, "")] * 3 + [("r", None, WHOLE)] * 17, []),
        ([("r", WHOLE)] * 30, [("r", None, "image_url ingredients")] * 5, ["title"]),
        ([("r", WHOLE)] * 30, [("r", WHOLE, "")] * 3, ["ingredients"]),
        ([("r", WHOLE)] * 30, [("r", WHOLE, "ingredients title")], []),
        ([("r", WHOLE)] * 30, [("news", None, "")] * 5, []),
        ([("r", WHOLE)] * 30, [("new-layout", None, "")] * 20, ["ingredients"]),
        ([("r", WHOLE)] * 30 + [("news", "")] * 9, [("news", None, "")] * 50, []),
        ([("r", WHOLE)] * 30, [("tags", "", "")] * 50, []),
        ([("r", WHOLE), ("r", "")] * 15, [("r", None, "")] * 4, []),
    ],
)
def test_what_counts_as_a_sharp_fall(usual, fresh, expected):
    db = sqlite3.connect(":memory:")
    db.executescript(schema.TABLES)
    for number, (section, fields, new_fields) in enumerate([*((*page, None) for page in usual), *fresh]):
        db.execute(
            "INSERT INTO frontier (url, kind, addresses, fields, new_fields) VALUES (?, 'page', '[]', ?, ?)",
            (f"http://a.test/{section}/{number}", fields, new_fields),
        )
    assert [drop.field for drop in layout.drops(db)] == expected
