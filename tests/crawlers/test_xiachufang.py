import json

import pandas as pd
import pytest

from crawlers.sources import Xiachufang
from pipelines.ingest.counts import CrawlError
from pipelines.ingest.crawl import crawl
from tests.crawlers.mirrors import CAPTCHA, add_dish, desktop_page, go_cooking, mobile_page
from tests.crawlers.sites import Reply, redirect


def listing(*links, next_page):
    pager = f'<a class="next" href="/explore/?page={next_page}">x</a>'
    rows = "".join(f'<p class="name"><a href="{link}">x</a></p>' for link in links)
    return f'<div class="normal-recipe-list">{rows}</div><div class="pager">{pager}</div>'


def test_every_allowed_route_leads_to_a_dataset_with_photos(site, cli, recipes, workspace):
    go_cooking(site, [1, 2])
    categories = "".join(f'<a href="/category/{number}/">x</a>' for number in range(5))
    site.routes |= {
        "/explore/": listing("/recipe/2/", "/recipe/3/?scene=6", next_page=2),
        "/explore/?page=2": listing("https://m.xiachufang.com/recipe/3/", f"{site.url}/recipe/4/", next_page=3)
        + categories,
        "/explore/?page=3": listing(next_page=4),
        "/category/40076/": '<a class="recipe-96-horizon" href="/recipe/5/">x</a>',
        **{f"/category/{number}/": Reply(status=418) for number in range(5)},
    }
    for number, page in ((3, desktop_page), (4, desktop_page), (5, mobile_page)):
        add_dish(site, number, page)
    site.routes["/4_800w_600h.jpg?imageView2/2/w/660"] = site.routes.pop("/4_800w_600h.jpg")

    cli("crawl", "xiachufang", "--base-url", site.url)

    assert sorted(site.asked("/recipe/")) == [f"/recipe/{number}/" for number in range(1, 6)]
    assert len(site.asked(status=418)) == 1
    assert not site.asked("/sitemap/recipe_list") and not site.asked("/avatar")
    assert site.asked("/explore/")[-1] == "/explore/?page=3"
    first = recipes()["1"]
    assert (first.title, first.category, first.url) == ("第1道菜", "家常菜", "https://www.xiachufang.com/recipe/1/")
    assert (first.ingredient_lines, first.instructions) == (["1克 面粉", "盐"], ["和面"])
    dataset = pd.read_parquet(json.loads(cli("build", "--json").stdout)["path"] + "/recipes.parquet")
    assert len(dataset) == 5
    assert all((workspace.root / photo).is_file() for photo in dataset.photo)


def test_a_captcha_stops_the_source_and_its_pages_wait(site, workspace, recipes):
    go_cooking(site, [1])
    crawl(workspace, "xiachufang", base_url=site.url)
    go_cooking(site, range(2, 40))
    for number in range(1, 40):
        site.routes[f"/recipe/{number}/"] = CAPTCHA if number % 2 else redirect("/auth/humancheck_captcha/?next=/")
    site.requests.clear()

    with pytest.raises(CrawlError, match=r"xiachufang.*blocked.*captcha"):
        crawl(workspace, "xiachufang", base_url=site.url)

    assert list(recipes()) == ["1"]
    assert len(site.asked("/recipe/")) <= 10 and not site.asked("/auth")
    assert len({seen.headers["user-agent"] for seen in site.requests}) == 1
    go_cooking(site, range(1, 40))
    assert crawl(workspace, "xiachufang", base_url=site.url).changes["added"] == 38


def test_a_captcha_in_a_known_recipes_place_deletes_nothing(site, workspace, recipes):
    go_cooking(site, [1, 2, 3])
    crawl(workspace, "xiachufang", base_url=site.url)
    before = recipes()
    go_cooking(site, [3])
    site.routes |= {"/recipe/1/": Reply(CAPTCHA, status=404), "/recipe/2/": redirect("/auth/humancheck_captcha/")}
    with pytest.raises(CrawlError, match="blocked"):
        crawl(workspace, "xiachufang", base_url=site.url)
    assert min(len(site.asked(f"/recipe/{number}/")) for number in (1, 2)) > 1
    assert recipes() == before


def test_a_redesign_is_noticed_though_the_poorer_markup_remains(site, workspace):
    go_cooking(site, range(10))
    crawl(workspace, "xiachufang", base_url=site.url)
    go_cooking(site, range(15))
    site.routes |= {f"/recipe/{number}/": desktop_page(number, ingredients="renamed") for number in range(15)}
    with pytest.raises(CrawlError, match=r"xiachufang.*`ingredients`.*/recipe/1\d/"):
        crawl(workspace, "xiachufang", base_url=site.url)


@pytest.mark.parametrize(
    ("url", "address"),
    [
        ("https://m.xiachufang.com/recipe/1/", "http://127.0.0.1:9/copy/recipe/1/"),
        ("https://www.xiachufang.com/copy/recipe/1/", "http://127.0.0.1:9/copy/recipe/1/"),
        ("https://i2.chuimg.com/a.jpg?imageView2/1", "http://127.0.0.1:9/copy/a.jpg?imageView2/1"),
        ("http://127.0.0.1:9/a.jpg", "http://127.0.0.1:9/a.jpg"),
        ("http://localhost:8/a.jpg", "http://127.0.0.1:9/copy/a.jpg"),
    ],
)
def test_with_a_mirror_every_address_is_the_mirrors(url, address):
    assert Xiachufang(mirror="http://127.0.0.1:9/copy/").address(url) == address
