"""A filtered page of the dataset's grid, with its facet counts, against a bare DuckDB count, by CPU time in one run.

    python benchmarks/browsing.py SCRATCH RECIPES.jsonl.gz...

It writes a version of 611,390 rows from the ingredient lists in those files, with skewed values in every facet. The
page is asked of the real application, in a process of its own, and includes its HTML. The bare count has an open
connection, and reads the same Parquet file.
"""

import argparse
import gzip
import json
import resource
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
from fastapi.testclient import TestClient

from dishlens.web.app import create_app
from pipelines.dataset.facets import Filters
from pipelines.dataset.schema import REVISION, RecipeTable
from pipelines.store import artifacts
from pipelines.store.files import digest_of
from pipelines.store.kinds import DatasetVersion
from pipelines.store.workspace import Workspace

ROUNDS = 11
ALLERGENS = {"gluten": 0.4, "milk": 0.5, "eggs": 0.3, "nuts": 0.1, "soybeans": 0.15, "fish": 0.06, "sesame": 0.05}
CASES = (
    Filters(chosen={"split": ["val"]}),
    Filters(chosen={"vegetarian": ["yes"], "minutes": ["up to 15", "15 to 30"]}),
    Filters(chosen={"source": ["site-1"], "cuisine": ["cuisine-2"], "allergens": ["nuts"]}),
    Filters("chicken"),
    Filters("lemon soup", chosen={"language": ["en"], "split": ["train"]}),
)


def recipes(lists: list[list[str]], count: int) -> Iterator[dict[str, Any]]:
    """The facets are drawn apart from each other, which gives more combinations than real data has."""
    random = np.random.default_rng(0)
    for number in range(count):
        names, chance, recipe_id = lists[number % len(lists)], random.random(16).tolist(), digest_of(number)
        source, cuisine, category = np.minimum(random.zipf(2, 3), (200, 60, 40)).tolist()
        yield {
            **dict.fromkeys(("id", "key", "group"), recipe_id),
            "source": f"site-{source}",
            "title": f"{' and '.join(names[:2])} {('soup', 'salad', 'stew', 'pie')[number % 4]} {number}",
            "cuisine": f"cuisine-{cuisine}" if chance[0] < 0.6 else None,
            "category": f"category-{category}" if chance[1] < 0.7 else None,
            "language": "en" if names[0].isascii() else "zh",
            "minutes": round(150 * chance[2] ** 2) if chance[3] < 0.8 else None,
            "rating": round(5 - 2 * chance[4] ** 2, 1) if chance[5] < 0.5 else None,
            "vegetarian": chance[6] < 0.4 if chance[7] < 0.8 else None,
            "allergens": [name for (name, share), at in zip(ALLERGENS.items(), chance[8:], strict=False) if at < share],
            "flags": ["blurred"] if chance[15] < 0.01 else [],
            "ingredient_lines": names,
            "ingredients": names,
            "ingredient_vector": bytes(750),
            "instructions": [],
            "photo": f"photos/{recipe_id[:2]}/{recipe_id * 4}.jpg",
            "split": {0: "val", 1: "test"}.get(number % 10, "train"),
        }


def generate(root: Path, files: list[Path], count: int) -> None:
    lists: list[list[str]] = []
    for path in files:
        with gzip.open(path, "rt", encoding="utf-8") as file:
            lists += filter(None, (json.loads(line)["ingredients"] for line in file))
    workspace, spec = Workspace(root), artifacts.Spec(DatasetVersion, REVISION, {"rows": count})
    dataset = artifacts.ensure(workspace, spec, lambda at: {"rows": RecipeTable(at).write(recipes(lists, count))})
    dataset.make_current(workspace)


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start, result = time.process_time(), work()
    return time.process_time() - start, result


def measure(root: Path) -> None:
    workspace, bare = Workspace(root), duckdb.connect()
    path = str(RecipeTable(DatasetVersion.require(workspace)).path)
    with TestClient(create_app(workspace), base_url="http://localhost") as client:
        print(f"The first page: {timed(lambda: client.get('/dataset').raise_for_status())[0]:.1f} s")
        for filters in CASES:
            page = partial(client.get, "/dataset", params={"q": filters.words, **filters.chosen, "page": 2})
            query = f"SELECT count(*) FROM read_parquet(?) WHERE {filters.where}"
            rounds = [(timed(page), timed(lambda q=query: bare.execute(q, [path]).fetchall())) for _ in range(ROUNDS)]
            (_, answer), (_, ((count,),)) = rounds[0]
            if f"{count:,} of " not in answer.text:
                raise SystemExit(f"The page does not show the count {count:,} for {filters.where}")
            ours, theirs = (statistics.median(seconds for seconds, _ in side) for side in zip(*rounds, strict=True))
            print(f"{ours / theirs:.2f}x: {ours * 1000:.0f} ms against {theirs * 1000:.0f}, for {filters.where}")
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10:,.0f} MiB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scratch", type=Path, help="a folder for the workspace, which a second run reuses")
    parser.add_argument("recipes", type=Path, nargs="+", help="gzipped JSON Lines with `ingredients`")
    parser.add_argument("--rows", type=int, default=611_390)
    arguments = parser.parse_args()
    with ProcessPoolExecutor(1, get_context("spawn")) as apart:  # So that its memory is not counted
        apart.submit(generate, arguments.scratch, arguments.recipes, arguments.rows).result()
    measure(arguments.scratch)


if __name__ == "__main__":
    main()
