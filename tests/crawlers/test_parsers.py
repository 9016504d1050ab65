"""Seeded properties of the page parsers, and the odd pages that each rule is there for."""

import gzip
import html
import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawlers import wayback
from crawlers.limits import MAX_BYTES
from crawlers.records import FetchError, Kind, Page
from crawlers.sitemaps import sitemap_links
from crawlers.sources import Site, Xiachufang, Yummly
from crawlers.sources.yummly_data import unescape
from crawlers.urls import web_url
from tests.crawlers.mirrors import desktop_page, escape, yummly_page, yummly_recipe
from tests.crawlers.sites import recipe_page, sitemap

URL = "https://a.test/recipe/1/"
WORDS = st.lists(st.text("abcé番茄½🫐%+'\"", min_size=1, max_size=8), min_size=1, max_size=4).map(" ".join)
KEYS = st.sampled_from(["@id", "@type", "url", "text", "imperial", "amount", "ingredient", "step", "course", "name"])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8) | st.just("http://[x"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)


def read(body, source=None):
    return (source or Site(URL)).recipes(Page(URL, body.encode() if isinstance(body, str) else body))


def assert_sound(recipes):
    for recipe in recipes:
        texts = [recipe.key, *recipe.ingredients, *recipe.instructions, *filter(None, [recipe.title, recipe.category])]
        assert all(text.encode() and text == text.strip() and "\n" not in text for text in texts)
        assert recipe.image_url is None or web_url(recipe.image_url)


@given(st.text())
def test_unescape_undoes_javascripts_escape(text):
    assert unescape(escape(text)) == text


@given(
    WORDS,
    st.lists(WORDS, min_size=1, max_size=5),
    st.sampled_from(["{}", "[{}]", '{{"@graph": [{}]}}', '{{"mainEntity": {}}}', "/*<![CDATA[*/{};/*]]>*/"]),
)
def test_markup_gives_back_what_was_put_in(title, lines, wrapper):
    node = json.dumps({"@type": ["Thing", "Recipe"], "name": title, "recipeIngredient": lines}, ensure_ascii=False)
    [recipe] = read(f'<script type="application/ld+json">{wrapper.format(node)}</script>')
    assert (recipe.title, recipe.ingredients) == (title, lines)


@given(WORDS, WORDS, st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "gb18030"]))
def test_go_cooking_gives_back_what_was_put_in(title, name, encoding):
    page = desktop_page(1).replace("第1道菜", html.escape(title)).replace(">面粉<", f">{html.escape(name)}<")
    declared = "" if encoding == "utf-8" else '<meta charset="gb2312">'  # A byte order mark outranks it.
    [recipe] = read(page.replace("<head>", f"<head>{declared}").encode(encoding), Xiachufang())
    assert (recipe.title, recipe.ingredients) == (title, [f"1克 {name}", "盐"])


@pytest.mark.parametrize("content_type", ["text/html", "text/html; charset={}"])
@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("windows-1250", "Żurek z białą kiełbasą: 2 ząbki czosnku, 1 łyżka majeranku, śmietana"),
        ("windows-1254", "Yoğurtlu Ispanak: 500 g ıspanak, 1 soğan, 2 kaşık zeytinyağı"),
        ("euc-kr", "김치찌개: 김치 300g, 돼지고기 200g, 두부 1모"),
    ],
)
def test_a_page_in_a_code_page_is_read_with_or_without_a_declaration(encoding, text, content_type):
    page = Page(URL, f"<p>{text}</p>".encode(encoding), {"content-type": content_type.format(encoding)})
    assert page.html.css("p::text").get() == text


@given(
    st.dictionaries(
        st.sampled_from(["name", "image", "url", "recipeIngredient", "recipeInstructions", "recipeCategory"]), JSON
    )
)
def test_markup_of_any_shape_is_survived(changes):
    assert_sound(read(recipe_page(1, **changes)))


@given(
    st.dictionaries(
        st.sampled_from(["id", "name", "image", "images", "ingredientLines", "prepSteps", "tagCategories"]), JSON
    )
)
def test_yummly_data_of_any_shape_is_survived(changes):
    recipe = {**yummly_recipe(1), **changes}
    assert_sound(read(f"<script>window.__INITIAL_STATE__ = '{escape(json.dumps({'recipe': recipe}))}';", Yummly()))
    assert_sound(read(json.dumps(recipe), Yummly()))


@given(st.integers(0, 2), st.integers(0, 1500), st.integers(0, 300), st.binary(max_size=10))
def test_damaged_pages_are_survived(which, start, length, noise):
    source, page = [(Site(URL), recipe_page(1)), (Xiachufang(), desktop_page(1)), (Yummly(), yummly_page(1))][which]
    assert_sound(read(page.encode()[:start] + noise + page.encode()[start + length :], source))


@given(st.lists(st.integers(0, 10**6), unique=True), st.booleans())
def test_a_sitemap_gives_its_urls_in_order(numbers, packed):
    urls = [f"https://a.test/?a={number}&b=1" for number in numbers]
    body = sitemap(dict.fromkeys(urls, "2025-01-01T02:00:00+02:00")).encode()
    links = list(sitemap_links(Page(URL, gzip.compress(body) if packed else body)))
    assert [(link.url, link.lastmod) for link in links] == [(url, "2025-01-01T00:00:00") for url in urls]


@given(st.sampled_from([b"", b"<urlset><url><loc>", b"\x1f\x8b", b"http", b"[["]), st.binary(max_size=50))
def test_damaged_indexes_give_links_or_a_miss(start, noise):
    with suppress(FetchError):
        assert all(web_url(link.url) for link in sitemap_links(Page(URL, start + noise)))
    with suppress(FetchError):
        assert all(capture.timestamp for capture in wayback.read_catalogue(Page(URL, start + noise))[0])


@pytest.mark.parametrize("charset", ["hex", "idna", "nonsense"])
def test_a_false_charset_costs_no_page(charset):
    assert read(recipe_page(1, head=f'<meta charset="{charset}">').encode() + b"\xff")[0].title == "Dish 1"


def test_a_sitemap_bomb_is_refused():
    with pytest.raises(FetchError, match="over 64 MiB"):
        sitemap_links(Page(URL, gzip.compress(bytes(MAX_BYTES[Kind.INDEX] // 8)) * 1000))


def test_a_sitemaps_entities_read_no_file(tmp_path):
    (secret := tmp_path / "secret").write_text("hidden")
    body = f'<!DOCTYPE urlset [<!ENTITY e SYSTEM "{secret.as_uri()}">]><urlset><url><loc>/a&e;</loc></url></urlset>'
    assert [link.url for link in sitemap_links(Page(URL, body.encode()))] == ["https://a.test/a"]


@pytest.mark.parametrize(
    ("image", "expected"),
    [
        ("../a.jpg", "https://a.test/recipe/a.jpg"),
        ({"contentUrl": "//cdn.test/crème.jpg"}, "https://cdn.test/crème.jpg"),
        (["/a-225x225.jpg", "/a-500x375.jpg", "/a.jpg"], "https://a.test/a.jpg"),
        ("data:image/png;base64,AAAA", "https://a.test/site-2000x2000.jpg"),
    ],
)
def test_the_photo_is_the_recipes_own(image, expected):
    logo = '<meta property="og:image" content="https://a.test/site-2000x2000.jpg">'
    assert read(recipe_page(1, head=logo, image=image))[0].image_url == expected


@pytest.mark.parametrize(
    ("canonical", "key"),
    [("https://www.a.test/dish/?utm_medium=x", "/dish"), ("/", "/recipe/1"), ("https://b.test/dish", "b.test/dish")],
)
def test_the_key_is_the_canonical_url(canonical, key):
    assert read(recipe_page(1, head=f'<link rel="canonical" href="{canonical}">'))[0].key == key


@pytest.mark.parametrize(
    "lines",
    [
        '<p itemprop="ingredients">1 onion, chopped</p><p itemprop="ingredients">salt</p>' * 2,
        '<ul itemprop="recipeIngredient"><li>1 onion, chopped</li><li>salt</li></ul>',
    ],
)
def test_microdata_lists_become_lines(lines):
    [recipe] = read(f'<div itemscope itemtype="http://schema.org/Recipe"><h1 itemprop="name">Soup</h1>{lines}</div>')
    assert (recipe.title, recipe.ingredients) == ("Soup", ["1 onion, chopped", "salt"])


def test_extract_prints_a_line_per_recipe_or_one_clear_error(tmp_path, cli):
    (page := tmp_path / "page.html").write_text(yummly_page(1, related=[2]))
    lines = cli("extract", page, "--url", "https://www.yummly.com/recipe/Dish-1").stdout.splitlines()
    assert [json.loads(line)["title"] for line in lines] == ["Dish 1", "Dish 2"]
    assert "Found no recipe" in cli("extract", page, "--url", URL, status=1).stderr
