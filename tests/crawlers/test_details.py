"""What pages say of a recipe beside its text."""

import gzip
import re

from recipe_scrapers import scrape_html

from crawlers.records import Page
from crawlers.sources import source_for
from tests.crawlers.sites import recipe_page
from tests.crawlers.test_real_pages import cases, schema_org_cases

MICRODATA = """<html lang="de-AT"><div itemscope itemtype="http://schema.org/Recipe"><h1 itemprop="name">Suppe</h1>
<li itemprop="recipeIngredient">2 Eier</li><li itemprop="recipeIngredient">Salz</li>
<p itemprop="author" itemscope itemtype="http://schema.org/Person"><b itemprop="name">Resi</b></p>
<time itemprop="prepTime" datetime="PT10M">kurz</time><meta itemprop="cookTime" content="PT1H">
<p itemprop="recipeYield">4-6 Portionen</p>
<p itemprop="aggregateRating" itemscope itemtype="http://schema.org/AggregateRating">
<b itemprop="ratingValue">4,5</b></p></div></html>"""


def details(html, url="https://cook.test/dish"):
    return source_for(url).read(Page(url, html if isinstance(html, bytes) else html.encode())).recipes[0].details


def test_json_ld():
    page = recipe_page(
        1,
        head='<script type="application/ld+json">{"@id": "#ann", "@type": "Person", "name": "Ann &amp; Bo"}</script>',
        author=[{"@id": "#ann"}, "Cy"],
        inLanguage="en-GB",
        recipeCuisine=["Welsh", "British"],
        recipeYield=["Serves 4-6"],
        totalTime="PT1H30M",
        aggregateRating={"ratingValue": "8", "bestRating": 10},
        license="https://creativecommons.org/licenses/by/4.0/",
        nutrition={"@type": "NutritionInformation", "calories": "240 kcal"},
    )
    assert details(page) == {
        "author": "Ann & Bo, Cy",
        "language": "en",
        "cuisine": "Welsh, British",
        "servings": 4,
        "minutes": 90,
        "rating": 4,
        "license": "https://creativecommons.org/licenses/by/4.0/",
        "extra": {"nutrition": {"calories": "240 kcal"}},
    }


def test_microdata():
    parts = {"prepTime": "PT10M", "cookTime": "PT1H"}
    said = {"language": "de", "author": "Resi", "minutes": 70, "servings": 4, "rating": 4.5, "extra": parts}
    assert details(MICRODATA) == said


def test_what_cannot_be_read_stays_as_it_was_written():
    page = recipe_page(1, totalTime="overnight", recipeYield="500 g", aggregateRating={"ratingValue": 0}, author={})
    assert details(page) == {"extra": {"totalTime": "overnight", "recipeYield": "500 g"}}


def _names(text):
    return [name.strip() for name in text.split(",")]


# For each field, the method of recipe-scrapers, and how to make both answers comparable
METHODS = {
    "author": ("author", str),
    "cuisine": ("cuisine", _names),
    "language": ("language", lambda tag: tag[:2].lower()),
    "minutes": ("total_time", float),
    "rating": ("ratings", lambda rating: round(rating, 2)),
    "servings": ("yields", lambda yields: float(re.match("[0-9.]+", str(yields))[0])),
}
# Where recipe-scrapers passes on what is no such value, or takes the upper end of a range
MEANT_TO_DIFFER = {
    ("akispetretzikis.com", "servings"),  # A range
    ("joythebaker.com", "minutes"),  # 54 years
    ("kookjij.nl", "cuisine"),  # A link beside the name
    ("recipe.yamasa.com", "cuisine"),  # The steps
}


def answer_of(reader, method):
    try:
        return getattr(reader, method)()
    except Exception:
        return None


def test_real_pages_agree_with_recipe_scrapers_wherever_the_markup_has_a_field(real_data):
    compared, different = 0, set()
    for path, case in schema_org_cases(real_data):
        body = gzip.decompress(path.read_bytes())
        ours = details(body, case["url"])
        scraper = scrape_html(Page(case["url"], body).text, "https://unknown.invalid/", supported_only=False)
        for field, (method, comparable) in METHODS.items():
            if theirs := answer_of(scraper if field == "language" else scraper.schema, method):
                compared += 1
                if field not in ours or comparable(ours[field]) != comparable(theirs):
                    different.add((path.name.removesuffix(".html.gz"), field))
        if nutrients := answer_of(scraper.schema, "nutrients"):
            compared += 1
            assert nutrients.keys() <= ours["extra"]["nutrition"].keys(), path.name
    print(f"{compared} values compared")
    assert compared > 150
    assert different == MEANT_TO_DIFFER


def test_real_pages_of_go_cooking_and_yummly(real_data):
    def found(site):
        return [details(path.read_bytes(), case["url"]) for path, case in cases(real_data, site, "ingredients")]

    assert all(page["author"] for page in found("xiachufang"))
    assert any(page.get("license") and 0 < page.get("rating", 0) <= 5 for page in found("xiachufang"))
    assert all(page["author"] and page["servings"] and page["minutes"] for page in found("yummly"))
