"""The parsers on real saved pages."""

import gzip
import json
import re

from crawlers.records import Kind, Page
from crawlers.sources import Xiachufang, source_for
from pipelines.ingest.crawling.extract import extract
from pipelines.ingest.saved_pages.importer import import_pages


def cases(real_data, site, field):
    found = [(path.parent, json.loads(path.read_text())) for path in real_data.glob(f"pages/{site}/*/expected.json")]
    chosen = [(folder / "page.html", expected) for folder, expected in found if field in expected]
    assert chosen
    return chosen


def schema_org_cases(real_data):
    folder = real_data / "pages" / "schema_org"
    return [(folder / case["file"], case) for case in map(json.loads, (folder / "expected.jsonl").open())]


def test_every_go_cooking_and_yummly_recipe_is_exact(real_data):
    for path, expected in cases(real_data, "xiachufang", "ingredients") + cases(real_data, "yummly", "ingredients"):
        found = extract(path, expected["url"])
        for field in ("title", "ingredients", "instructions"):
            assert found[0][field] == expected[field]
        assert found[0]["image_url"] == expected.get("image_url_original", expected["image_url"])
        assert len(found) == expected.get("distinct_recipes_in_state", 1)


def test_listings_give_their_recipes_and_next_page(real_data):
    for path, expected in cases(real_data, "xiachufang", "recipe_ids"):
        links = list(Xiachufang().listed(Page(expected["url"], path.read_bytes())))
        assert [link.url.split("/")[-2] for link in links if link.kind is Kind.PAGE] == expected["recipe_ids"]
        pages = [link.url.removeprefix("https://www.xiachufang.com") for link in links if link.kind is Kind.INDEX]
        assert pages == ([expected["next_page"]] if expected["next_page"] else [])


def test_the_old_apis_matches_are_imported(real_data, workspace, recipes):
    folder = real_data / "pages" / "yummly" / "2015_api_v1_search"
    import_pages(workspace, folder / "response.json", None)
    matches = json.loads((folder / "expected.json").read_text())["matches"]
    assert {key: (recipe.title, recipe.ingredient_lines) for key, recipe in recipes().items()} == {
        match["id"].rpartition("-")[2]: (match["title"], match["ingredients"]) for match in matches
    }


def test_schema_org_pages_are_read_as_expected(real_data):
    pairs = [(extract(path, expected["url"])[0], expected) for path, expected in schema_org_cases(real_data)]
    right = [all(found[f] == expected[f] for f in ("title", "ingredients", "image_url")) for found, expected in pairs]
    assert sum(right) >= 0.95 * len(right) > 0


def test_schema_org_pages_are_read_under_an_unknown_host(real_data):
    url, right = "https://unknown.test/page", []
    for path, expected in schema_org_cases(real_data):
        anonymous = re.sub(rb"canonical|og:url", b"", gzip.decompress(path.read_bytes()))
        found = source_for(url).read(Page(url, anonymous)).recipes
        right.append(bool(found) and found[0].title == expected["title"] and len(found[0].ingredients) > 1)
    assert sum(right) >= 0.9 * len(right) > 0
