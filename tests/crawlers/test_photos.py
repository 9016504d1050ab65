import gzip
import io
import json

from PIL import Image

from crawlers.limits import MAX_BYTES
from crawlers.records import Kind
from pipelines.ingest.crawl import crawl
from pipelines.ingest.crawling.photos import fetch_photos
from pipelines.ingest.crawling.reparse import reparse
from pipelines.store.photos import read_photo
from pipelines.store.reasons import Reason
from tests.crawlers.sites import Reply, photo, recipe_page, redirect


def problems(recipes):
    return {int(key.split("/")[-1]): recipe.photo_problem for key, recipe in recipes().items()}


def encoded(image, kind, **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def test_bad_photos_are_rejected_and_counted(site, workspace, recipes):
    site.add_recipes(range(14))
    bomb = gzip.compress(bytes(MAX_BYTES[Kind.PHOTO] + 1), 1)
    site.routes |= {
        "/photos/0.jpg": Reply("<html>Sorry</html>", headers={"Content-Type": "image/jpeg"}),
        "/photos/1.jpg": photo(1)[:-300],
        "/photos/2.jpg": Reply(b"x", headers={"Content-Length": 2**40}),
        "/photos/3.jpg": Reply(bomb, headers={"Content-Encoding": "gzip"}),
        **{f"/photos/{number}.jpg": photo("placeholder") for number in range(4, 9)},
        **{f"/photos/{number}.jpg": photo("variants") for number in range(9, 13)},
        "/photos/13.jpg": redirect("/cdn/13.png"),
        "/cdn/13.png": photo(13, "PNG"),
    }
    counts = crawl(workspace, site.url)
    assert counts.photo_problems == {"photo_unreadable": 2, "photo_too_large": 2, "photo_placeholder": 5}
    assert [number for number, problem in sorted(problems(recipes).items()) if not problem] == list(range(9, 14))


def test_sideways_cmyk_and_transparent_photos_are_read_as_upright_rgb(site, workspace, recipes):
    site.add_recipes(range(3))
    turned = Image.Exif()
    turned[0x0112] = 6
    site.routes |= {
        "/photos/0.jpg": encoded(Image.new("RGB", (60, 40)), "JPEG", exif=turned),
        "/photos/1.jpg": encoded(Image.new("CMYK", (40, 60)), "JPEG"),
        "/photos/2.jpg": encoded(Image.new("RGBA", (40, 60)), "PNG"),
    }
    crawl(workspace, site.url)
    images = [read_photo(workspace.root / recipe.photo) for recipe in recipes().values()]
    assert [(image.mode, image.size) for image in images] == [("RGB", (40, 60))] * 3
    assert images[2].getpixel((0, 0)) == (255, 255, 255)


def test_opt_outs_keep_photos_out(site, other_site, workspace, configure, recipes):
    site.add_recipes(range(6))
    other_site.routes |= {"/robots.txt": "User-agent: *\nDisallow: /no/", "/yes/5.jpg": photo(5)}
    site.routes |= {
        "/photos/0.jpg": Reply(photo(0), headers={"X-Robots-Tag": "noimageai"}),
        "/recipes/1": recipe_page(1, head='<meta name="robots" content="noai">'),
        "/recipes/2": recipe_page(2, image=f"{other_site.url}/no/2.jpg"),
        "/photos/3.jpg": Reply(photo(3), headers={"X-Robots-Tag": "otherbot: noai"}),
        "/recipes/4": recipe_page(4, head='<meta name="robots" content="noindex">'),
        "/recipes/5": recipe_page(5, image=f"{other_site.url}/yes/5.jpg"),
    }
    crawl(workspace, site.url)
    assert problems(recipes) == dict.fromkeys(range(3), "photo_opted_out") | dict.fromkeys(range(3, 6))
    assert not site.asked("/photos/1") and not other_site.asked("/no/")
    assert len(list(workspace.root.glob("photos/*/*"))) == 3

    configure("[crawl]\nhonour_noindex = true")
    reparse(workspace)
    assert problems(recipes)[4] == "photo_opted_out"


def test_a_tables_photos_are_fetched_once_and_by_the_rules(site, other_site, workspace):
    site.add_recipes(range(3))
    site.routes["/robots.txt"] = "User-agent: *\nDisallow: /photos/2"
    stray = other_site.url.replace("127.0.0.1", "localhost") + "/0.jpg"
    urls = [*(f"{site.url}/photos/{number}.jpg" for number in range(4)), stray, "ftp://localhost/0.jpg"]

    results = list(fetch_photos(workspace, urls).values())

    assert (workspace.root / results[0]).read_bytes() == photo(0)
    assert [reason for reason, _ in results[2:]] == [Reason.PHOTO_OPTED_OUT, *[Reason.PHOTO_UNAVAILABLE] * 3]
    assert "private_hosts" in results[4][1] and not other_site.requests

    site.add_recipes([3])
    site.requests.clear()
    assert isinstance(fetch_photos(workspace, urls)[urls[3]], str)
    assert site.asked("/photos") == ["/photos/3.jpg"]


def test_import_fetches_the_photos_that_a_table_names(site, tmp_path, cli, workspace, recipes):
    site.add_recipes(range(2))
    rows = [f"{number},Dish {number},{number} g flour,{site.url}/photos/{number}.jpg" for number in range(3)]
    (table := tmp_path / "recipes.csv").write_text("\n".join(["id,title,ingredients,image_url", *rows]))
    counts = json.loads(cli("import", table, "--json").stdout)
    assert (counts["added"], counts["photo_problems"]) == (3, {"photo_unavailable": 1})

    site.add_recipes([2])
    site.requests.clear()
    cli("import", table)
    assert site.asked("/photos") == ["/photos/2.jpg"]
    stored = [(workspace.root / recipe.photo).read_bytes() for recipe in recipes().values()]
    assert stored == [photo(number) for number in range(3)]


def test_a_photo_host_that_blocks_is_named_and_holds_no_recipe_back(site, other_site, workspace, caplog):
    for number in range(2):
        site.add_recipes([number], image=f"{other_site.url}/{number}.jpg")
    other_site.fallback = Reply(status=429, headers={"Retry-After": 7200})
    counts = crawl(workspace, site.url)
    assert (counts.changes, counts.outcomes["photos"]) == ({"added": 2}, {"blocked": 2})
    assert caplog.text.count(f"{other_site.server_port} has blocked") == len(other_site.requests) == 1
