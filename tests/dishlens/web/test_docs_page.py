"""The page that describes the API."""

import json
import os
import subprocess

from PIL import Image
from playwright.sync_api import expect

BROKEN_WORDS = """() => {
    const broken = [], texts = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
    for (let text; (text = texts.nextNode()); )
        for (const word of text.data.matchAll(/\\w+/g)) {
            const range = new Range();
            range.setStart(text, word.index);
            range.setEnd(text, word.index + word[0].length);
            if (range.getClientRects().length > 1) broken.push(word[0]);
        }
    return broken;
}"""


def test_on_a_phone_the_words_are_whole_and_the_examples_work(dataset, serve, visit, picture, tmp_path):
    page = visit(serve(token="sesame") + "/docs?token=sesame")
    page.set_viewport_size({"width": 340, "height": 700})
    assert page.evaluate(BROKEN_WORDS) == []
    assert page.evaluate("document.documentElement.scrollWidth") == 340
    assert "sesame" not in page.content()

    variables = {**os.environ, "DISHLENS_TOKEN": "sesame", "no_proxy": "*"}
    picture(1).save(tmp_path / "dish.jpg")

    def paste(route):
        command = page.locator(f"#{route} > pre").inner_text()
        return subprocess.check_output(command, shell=True, cwd=tmp_path, env=variables)

    assert "dishlens run" in json.loads(paste("explain"))["error"]  # The token and the fields were accepted.
    recipe = json.loads(paste("recipe"))
    assert recipe["ingredient_lines"][0].endswith(f" g {recipe['ingredients'][0]}")
    paste("recipe_photo")
    assert Image.open(tmp_path / "photo.jpg").size == (96, 96)

    page.locator("#recipe_photo button").click()
    expect(page.locator("#recipe_photo img")).to_have_js_property("naturalWidth", 96)
    page.locator("#recipe [name=id]").fill("none")
    page.locator("#recipe button").click()
    expect(page.locator("#recipe output")).to_contain_text("no such recipe")
