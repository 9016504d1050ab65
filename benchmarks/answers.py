"""How well `find` and the food check answer, on a workspace whose promoted retriever is `dual`.

    python benchmarks/answers.py WORKSPACE [--queries FILE] [--dishes FOLDER]... [--not-dishes FOLDER]... [--most N]

Each line of the queries is {"words", "title", "kind"}. A query is found if a recipe of that title is among the first.
"""

import argparse
import json
import random
from collections import defaultdict
from pathlib import Path

from pipelines.serving.finder import RecipeFinder
from pipelines.store.workspace import Workspace


def measure_find(finder: RecipeFinder, path: Path) -> None:
    found: dict[str, list[tuple[bool, bool]]] = defaultdict(list)
    for query in map(json.loads, path.read_text("utf-8").splitlines()):
        titles = [match.title.casefold().split() for match in finder.find(query["words"], top=10)]
        wanted = query["title"].casefold().split()
        found[query["kind"]].append((wanted in titles[:1], wanted in titles))
    for kind, hits in found.items():
        first, ten = (sum(column) / len(hits) for column in zip(*hits, strict=True))
        print(f"find, {len(hits)} {kind} queries, {len(finder.recipes):,} recipes: R@1 {first:.0%}, R@10 {ten:.0%}")


def measure_food_check(finder: RecipeFinder, folder: Path, is_food: bool, most: int) -> None:
    photos = sorted(folder.rglob("*.jpg"))
    photos = random.Random(0).sample(photos, min(most, len(photos)))
    wrong = [photo.name for photo, food in zip(photos, finder.shows_food(photos), strict=True) if food != is_food]
    print(f"{folder}: {len(wrong)} of {len(photos)} {'doubted' if is_food else 'taken for food'}", *wrong)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--queries", type=Path)
    parser.add_argument("--dishes", type=Path, action="append", default=[])
    parser.add_argument("--not-dishes", type=Path, action="append", default=[])
    parser.add_argument("--most", type=int, default=1000, help="The most photos of each folder")
    arguments = parser.parse_args()
    finder = RecipeFinder(Workspace(arguments.workspace))
    if arguments.queries:
        measure_find(finder, arguments.queries)
    for folders, is_food in ((arguments.dishes, True), (arguments.not_dishes, False)):
        for folder in folders:
            measure_food_check(finder, folder, is_food, arguments.most)


if __name__ == "__main__":
    main()
