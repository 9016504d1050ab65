import gzip
import io
import json

import pytest
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from crawlers.limits import MAX_BYTES
from crawlers.records import Kind
from pipelines.errors import DishlensError
from pipelines.ingest.crawl import crawl
from pipelines.ingest.crawling.reparse import reparse
from pipelines.ingest.saved_pages import holds_saved_pages
from pipelines.ingest.saved_pages.importer import import_pages
from tests.crawlers.mirrors import CAPTCHA, desktop_page, mobile_page, yummly_page
from tests.crawlers.sites import photo, recipe_page


def write_warc(path, responses, packed=True):
    """Each response is a URL, a body, and perhaps headers and a date."""
    with path.open("wb") as file:
        writer = WARCWriter(file, gzip=packed)
        for url, body, *more in responses:
            headers, date = (*more, *({}, "2020-01-01T00:00:00Z")[len(more) :])
            record = writer.create_warc_record(
                url,
                "response",
                io.BytesIO(body.encode() if isinstance(body, str) else body),
                http_headers=StatusAndHeaders("200 OK", list(headers.items()), protocol="HTTP/1.1"),
                warc_headers_dict={"WARC-Date": date},
            )
            writer.write_record(record)
    return path


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


@pytest.mark.parametrize("packing", ["none", "records", "whole"])
def test_a_warc_fills_each_sites_source(tmp_path, workspace, recipes, packing):
    responses = [
        ("https://i2.chuimg.com/1_800w_600h.jpg?imageView2/2/w/660", photo(1)),
        ("https://www.xiachufang.com/recipe/1/", gzip.compress(desktop_page(1).encode()), {"Content-Encoding": "gzip"}),
        ("https://m.xiachufang.com/recipe/1/", mobile_page(1)),
        ("https://www.xiachufang.com/recipe/9/", CAPTCHA),
        ("https://www.xiachufang.com/explore/", "<html></html>"),
        ("https://web.archive.org/web/2019id_/https://www.yummly.com/recipe/Dish-2", yummly_page(2, related=[3])),
        ("https://web.archive.org/web/2019im_/https://lh3.googleusercontent.com/photo2=s640", photo(2)),
        ("https://a.test/recipes/4", recipe_page(4, name="Newer"), {}, "2021-01-01T00:00:00Z"),
        ("https://a.test/recipes/4", recipe_page(4, name="Older")),
        ("https://a.test/photos/4.jpg", photo(4), {"X-Robots-Tag": "noai"}),
    ]
    path = write_warc(tmp_path / "pages.bin", responses, packing == "records")
    if packing == "whole":
        path.write_bytes(gzip.compress(path.read_bytes()))
    assert holds_saved_pages(path)

    counts = import_pages(workspace, path, None)

    assert (counts.changes, counts.rejected) == ({"added": 4}, {})
    assert counts.outcomes["pages"]["archived_challenge"] == 1
    found = recipes()
    assert {key: (recipe.source, recipe.title, recipe.photo_problem) for key, recipe in found.items()} == {
        "1": ("xiachufang", "第1道菜", None),
        "2": ("yummly", "Dish 2", None),
        "3": ("yummly", "Dish 3", "photo_unavailable"),
        "/recipes/4": ("a.test", "Newer", "photo_opted_out"),
    }
    assert found["1"].ingredient_lines == ["1克 面粉", "盐"]
    assert import_pages(workspace, path, None).changes == reparse(workspace).changes == {"unchanged": 4}


def test_a_folders_pages_get_their_own_photos(tmp_path, workspace, recipes, cli):
    canonical = '<link rel="canonical" href="https://a.test/{}">'
    files = {
        "one.html": recipe_page(1, canonical.format("one"), image="https://cdn.test/1/cover.jpg"),
        "one_files/cover.jpg": photo(1),
        "two.html.gz": gzip.compress(recipe_page(2, canonical.format("two"), image="/2/cover.jpg").encode()),
        "deep/three": recipe_page(3, image="pictures/3.jpg"),
        "deep/pictures/3.jpg": photo(3),
        "four.htm": desktop_page(4).encode("gb18030"),
        "4_800w_600h.jpg": photo(4),
    }
    cli("import", write_files(tmp_path / "pages", files), "--source", "mine")
    found = {recipe.title: recipe for recipe in recipes().values()}
    photos = {title: r.photo and (workspace.root / r.photo).read_bytes() for title, r in found.items()}
    assert photos == {"Dish 1": photo(1), "Dish 2": None, "Dish 3": photo(3), "第4道菜": photo(4)}
    assert {recipe.source for recipe in found.values()} == {"mine"}
    assert (found["Dish 1"].url, found["Dish 3"].url) == ("https://a.test/one", None)


def test_the_old_api_never_replaces_a_fuller_recipe(tmp_path, workspace, recipes):
    matches = [{"id": f"Dish-{n}", "recipeName": "Short", "ingredients": ["salt"]} for n in (1, 2)]
    write_files(
        tmp_path,
        {"page.html": yummly_page(1), "search.json": "\n".join(json.dumps({"matches": [match]}) for match in matches)},
    )
    import_pages(workspace, tmp_path / "page.html", "yummly")
    assert holds_saved_pages(tmp_path / "search.json")
    assert import_pages(workspace, tmp_path / "search.json", None).changes == {"added": 1, "unchanged": 1}
    assert [recipe.title for recipe in recipes().values()] == ["Dish 1", "Short"]


def test_missing_photos_are_fetched_only_on_request_and_a_crawl_adds_no_twin(site, tmp_path, workspace, configure):
    site.add_recipes([1])
    path = write_warc(tmp_path / "a.warc.gz", [(f"{site.url}/recipes/1", recipe_page(1))])
    assert import_pages(workspace, path, None).photo_problems == {"photo_unavailable": 1}
    assert not site.requests
    configure('[crawl]\nfetch_saved_photos = true\nprivate_hosts = ["127.0.0.1"]')
    assert import_pages(workspace, path, None).photo_problems == {}
    assert crawl(workspace, site.url).changes == {"unchanged": 1}


def test_bombs_and_a_cut_off_end_cost_only_their_records(tmp_path, workspace, caplog):
    bomb = gzip.compress(bytes(MAX_BYTES[Kind.PAGE] + 1), 1)
    pages = [(f"https://a.test/{number}", recipe_page(number)) for number in range(3)]
    path = write_warc(tmp_path / "a.warc.gz", [("https://a.test/bomb", bomb, {"Content-Encoding": "gzip"}), *pages])
    path.write_bytes(path.read_bytes()[:-100])
    counts = import_pages(workspace, path, None)
    assert counts.changes == {"added": 2}
    assert counts.outcomes["pages"]["too_large"] == 1 and counts.rejected["malformed_row"] >= 2


def test_a_warc_that_is_one_bomb_is_refused(tmp_path, workspace):
    path = tmp_path / "a.warc.gz"
    head = b"WARC/1.0\r\nWARC-Type: metadata\r\nContent-Length: 99999999999\r\n\r\n"
    path.write_bytes(gzip.compress(head) + gzip.compress(bytes(2**24)) * 600)
    with pytest.raises(DishlensError, match="unpacks to over 200 times"):
        import_pages(workspace, path, None)


def test_a_table_with_a_readme_is_not_saved_pages(tmp_path):
    write_files(tmp_path, {"README.html": "<html>About</html>", "a.json": '[{"title": "<html>", "ingredients": []}]'})
    assert not holds_saved_pages(tmp_path) and not holds_saved_pages(tmp_path / "a.json")
    assert holds_saved_pages(write_files(tmp_path, {"page.html": recipe_page(1)}))
