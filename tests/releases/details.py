"""Make the archive for test_upgrade.py. In an empty folder, with CHECKOUT at the first release:

PYTHONPATH=CHECKOUT:THIS_REPOSITORY python -m tests.releases.details
"""

import json
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from tests.releases.client import answer, mirror

ARCHIVE = Path(__file__).with_name("56c70f1") / "details.tar.xz"
COLUMNS = {"title": "Gericht", "ingredients": "Zutaten", "photo": "Bild"}
FOODS = ["leek", "egg", "rice", "milk", "onion", "honey", "garlic", "butter"]


def recipe(number):
    random = np.random.default_rng(number)
    Image.fromarray(random.integers(0, 256, (8, 8, 3), np.uint8)).resize((96, 96), 0).save(f"{number}.png")
    return f"Dish {number}", [f"{random.integers(999)} g {food}" for food in random.choice(FOODS, 4, replace=False)]


def write_table(time="1 hr 30 mins"):
    rows = [(f"r{n}", *recipe(n), f"{n}.png", time, "Serves 4-6", "Ann", "hot") for n in range(6)]
    columns = ["id", "Gericht", "Zutaten", "Bild", "Total Time", "Yield", "Author", "Oven"]
    pd.DataFrame(rows, columns=columns).to_csv("house.csv")


def make_archive():
    Path("workspace").mkdir()
    Path("workspace/dishlens.toml").write_text('[sources.blog]\nurl = "https://blog.invalid/"\n')
    for time in ("10 min", "1 hr 30 mins"):  # An edit that the release does not notice
        write_table(time)
        answer("import", "house.csv", "--source=house", *(f"--column={f}={name}" for f, name in COLUMNS.items()))
    for number in range(10, 14):
        title, lines = recipe(number)
        markup = {"@type": "Recipe", "name": title, "image": f"/{number}.png", "recipeIngredient": lines}
        markup |= {"totalTime": "PT45M", "recipeCuisine": "Welsh", "nutrition": {"calories": "240 kcal"}}
        Path(f"{number}.html").write_text(f'<script type="application/ld+json">{json.dumps(markup)}</script>')
    Path("index.html").write_text("".join(f'<a href="/{number}.html">Recipe</a>' for number in range(10, 14)))
    with mirror(".") as url:
        answer("crawl", "blog", "--base-url", url)
    answer("build")
    with tarfile.open(ARCHIVE, "w:xz") as archive:
        for name in ("workspace.json", "raw", "photos", "ledgers", "datasets", "vocabularies", "verdicts", "current"):
            archive.add(f"workspace/{name}", filter=lambda member: member.replace(uname="", gname="", deep=False))


if __name__ == "__main__":
    make_archive()
