"""How cost grows with the number of recipes, as ratios of CPU time measured in one run.

    python benchmarks/scale.py growth SCRATCH RECIPES.jsonl.gz...     ten times the rows, from import to gate
    python benchmarks/scale.py refresh SCRATCH RECIPES.jsonl.gz...    1% new rows, and training in little memory

The recipes are generated from the ingredient lists in those files, and each gets a tiny generated photo. Every step is
the real command in a process of its own. The default sizes need 8 GB in the scratch folder.
"""

import argparse
import gzip
import json
import os
import random
import resource
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

PAPER_ROWS = 61_139
PHOTOS_PER_FOLDER = 5_000
DISHES = ["soup", "salad", "stew", "pie", "bake", "stir-fry", "curry", "roast"]
GIB = 2**30


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_bytes: int

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.seconds + other.seconds, max(self.peak_bytes, other.peak_bytes))

    def __str__(self) -> str:
        return f"{self.seconds:,.0f} CPU-s, peak {self.peak_bytes / GIB:.2f} GiB"


def run(workspace: Path, *arguments: object, memory: int = resource.RLIM_INFINITY) -> Cost:
    """`memory` caps what the command may allocate."""
    command = [sys.executable, "-m", "dishlens", "--workspace", str(workspace), *map(str, arguments)]
    process = subprocess.Popen(
        command, stdout=sys.stderr, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"`dishlens {arguments[0]}` failed.")
    cost = Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)
    print(f"{workspace.name}, {arguments[0]}: {cost}", file=sys.stderr, flush=True)
    return cost


def generate(folder: Path, lists: list[list[str]], numbers: range) -> Path:
    """Each recipe takes most of one real list and a little of another, so that few are copies."""
    folder.mkdir(parents=True)
    with (folder / "recipes.jsonl").open("w", encoding="utf-8") as table:
        for number in numbers:
            draw = random.Random(number)
            at = draw.randrange(len(lists))
            near = lists[(at + draw.randint(1, 500)) % len(lists)]  # Mostly from the same file, and so language
            lines = [line for line in lists[at] if draw.random() < 0.8] + draw.sample(near, min(2, len(near)))
            photo = folder / "images" / str(number // PHOTOS_PER_FOLDER) / f"{number}.jpg"
            photo.parent.mkdir(parents=True, exist_ok=True)
            Image.frombytes("RGB", (6, 6), draw.randbytes(108)).resize((32, 32)).save(photo)
            title = f"{' and '.join(lines[:2])} {draw.choice(DISHES)}"
            row = {"id": number, "title": title, "ingredients": lines, "image": str(photo.relative_to(folder))}
            print(json.dumps(row, ensure_ascii=False), file=table)
    return folder


def ingest(workspace: Path, table: Path) -> Cost:
    return run(workspace, "import", table, "--source", "generated") + run(workspace, "build")


def growth(scratch: Path, lists: list[list[str]], rows: int) -> None:
    base = ingest(scratch / "small", generate(scratch / "base", lists, range(rows)))
    tenfold = ingest(scratch / "large", generate(scratch / "tenfold", lists, range(rows * 10)))
    print(f"Import to gate, {rows:,} rows: {base}")
    print(f"Import to gate, {rows * 10:,} rows: {tenfold}; {tenfold.seconds / base.seconds:.1f} times the time")


def refresh(scratch: Path, lists: list[list[str]], rows: int) -> None:
    workspace = scratch / "workspace"
    full = ingest(workspace, generate(scratch / "base", lists, range(rows))) + run(
        workspace, "features", "--models", "san"
    )
    new = generate(scratch / "more", lists, range(rows, rows + rows // 100))
    more = ingest(workspace, new) + run(workspace, "features", "--models", "san")
    print(f"Dataset and features, {rows:,} rows: {full}")
    print(f"With 1% more recipes: {more}; {more.seconds / full.seconds:.1%} of the full build", flush=True)

    store = sum(path.stat().st_size for path in (workspace / "features").rglob("*.npy"))
    (workspace / "dishlens.toml").write_text("[train.models.san]\nepochs = 1\n")
    training = run(workspace, "train", "san", memory=store * 3 // 4)
    print(f"An epoch of san on {store / GIB:.2f} GiB of features, allowed three quarters of that: {training}")


def main() -> None:
    parts = {"growth": growth, "refresh": refresh}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("scratch", type=Path, help="a folder that does not exist yet; it is removed at the end")
    parser.add_argument("recipes", type=Path, nargs="+", help="gzipped JSON Lines with `ingredients`")
    parser.add_argument("--rows", type=int, default=PAPER_ROWS)
    arguments = parser.parse_args()
    lists: list[list[str]] = []
    for path in arguments.recipes:
        with gzip.open(path, "rt", encoding="utf-8") as file:
            lists += filter(None, (json.loads(line)["ingredients"] for line in file))
    arguments.scratch.mkdir(parents=True)
    parts[arguments.part](arguments.scratch, lists, arguments.rows)
    shutil.rmtree(arguments.scratch)


if __name__ == "__main__":
    main()
