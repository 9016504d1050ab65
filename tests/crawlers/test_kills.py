"""kill -9 at random moments loses nothing and repeats next to nothing."""

import json
import random
import subprocess
import sys
import time
from collections import Counter

import pytest

from tests.crawlers.sites import Reply, in_turn, photo, recipe_page, redirect


def add_trouble(site, count, chance):
    for number in range(count):
        path, page, draw = f"/recipes/{number}", recipe_page(number), chance.random()
        if draw < 0.04:
            site.routes[path] = in_turn(Reply(status=500), Reply(status=503), page)
        elif draw < 0.08:
            site.routes[path] = Reply(page, delay=0.2)
        elif draw < 0.12:
            site.routes |= {path: redirect(f"{path}/"), f"{path}/": page}
        elif draw < 0.16:
            site.routes[path] = in_turn(Reply(page, cut_off=True), page)
        elif draw < 0.2:
            site.routes[f"/photos/{number}.jpg"] = in_turn(Reply(photo(number), cut_off=True), photo(number))


def kill_after(requests, site, workspace, *arguments):
    """Kill the command alone. Its child must follow: only then does their shared standard error close."""
    command = [sys.executable, "-m", "dishlens", "crawl", *(arguments or [site.url]), "--workspace", workspace.root]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    target = len(site.requests) + requests
    while len(site.requests) < target:
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.002)
    process.kill()
    process.communicate(timeout=60)


@pytest.mark.parametrize(("count", "kills"), [(150, 2), pytest.param(2000, 10, marks=pytest.mark.slow)])
def test_every_recipe_is_there_exactly_once(site, workspace, cli, recipes, count, kills):
    chance = random.Random(0)
    site.add_recipes(range(count))
    add_trouble(site, count, chance)
    for _ in range(kills):
        kill_after(chance.randint(1, 3 * count // (2 * kills)), site, workspace)
    assert 0 < len(recipes()) < count

    cli("crawl", site.url)

    found = recipes()
    assert Counter(recipe.title for recipe in found.values()) == {f"Dish {number}": 1 for number in range(count)}
    assert all((workspace.root / found[f"/recipes/{n}"].photo).read_bytes() == photo(n) for n in range(count))
    downloads = len(site.asked("/recipes", 200))
    print(f"{downloads} downloads of {count} pages, with {kills} kills")
    assert downloads <= count * 1.08 + 16 * kills

    site.add_recipes(range(count, count + 20))
    site.requests.clear()
    assert json.loads(cli("crawl", site.url, "--json").stdout)["added"] == 20
    assert len(site.asked("/recipes")) == len(site.asked("/photos")) == 20
