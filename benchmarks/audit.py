"""Plant faults in 1,000 Epicurious rows, and count those that `build` and `audit` find.

    python benchmarks/audit.py DATA WORK [--sample N] [--half tuning]

DATA holds epicurious/ and not-dishes/. WORK keeps the table and its workspace, so a second run encodes nothing.
No two samples share a recipe, so take a new one, in a new WORK, to measure on rows that no threshold has seen.
Each half of the rows gets the same faults. Choose thresholds with `--half tuning`, which shows nothing of the other.
"""

import argparse
import csv
import json
import logging
import random
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from PIL import Image, ImageFilter, ImageOps

from pipelines import flow, markdown
from pipelines.dataset.schema import RejectTable
from pipelines.features.audit.schema import AuditTable
from pipelines.features.audit.stage import audit_dataset
from pipelines.ingest.importing import import_path
from pipelines.store import artifacts
from pipelines.store.files import digest_of
from pipelines.store.kinds import Audit, DatasetVersion
from pipelines.store.photos import as_jpeg, read_photo
from pipelines.store.workspace import Workspace

HALVES, ROWS_A_HALF = ("tuning", "held-out"), 500
COPIES = {"mirrored": 15, "grey": 15, "cropped": 15}
FAULTS = {"blank": 10, "tiny": 10, "blurred": 10, "not_a_dish": 40, "swapped": 50, **COPIES}  # In each half
FLAG_OF = {"swapped": "mismatch"}
SOURCE, UNTOUCHED = "planted/recipes", "untouched"

Row = dict[str, Any]


def cropped(photo: Image.Image, draw: random.Random) -> Image.Image:
    """Less 15% of its width and height, at its centre or anywhere; or less 15% on every side."""
    left, top, kept = draw.choice(
        [(0.075, 0.075, 0.85), (*(draw.uniform(0, 0.15) for _ in "xy"), 0.85), (0.15, 0.15, 0.7)]
    )
    width, height = photo.size
    return photo.crop((left * width, top * height, (left + kept) * width, (top + kept) * height))


def spoilt(photo: Image.Image, fault: str, draw: random.Random) -> bytes:
    changes = {
        "blank": lambda: Image.new("RGB", photo.size, draw.choice(["black", "white", "grey", "tan"])),
        "tiny": lambda: ImageOps.contain(photo, (draw.choice([16, 32, 64]),) * 2),
        "blurred": lambda: photo.filter(ImageFilter.GaussianBlur(draw.uniform(2, 6))),
        "mirrored": lambda: ImageOps.mirror(photo),
        "grey": lambda: ImageOps.grayscale(photo),
        "cropped": lambda: cropped(photo, draw),
    }
    return as_jpeg(changes[fault]())


def plant(rows: list[Row], not_dishes: Iterator[Path], draw: random.Random) -> None:
    """Every second copy is a repost, with its original's recipe. The others stand under a recipe of their own."""
    free = iter(rows)
    for fault, count in FAULTS.items():
        chosen = [next(free) for _ in range(count)]
        photos = [row["photo"] for row in chosen]
        for number, row in enumerate(chosen):
            row["fault"] = fault
            if fault == "not_a_dish":
                row["photo"] = next(not_dishes).read_bytes()
            elif fault == "swapped":
                row["photo"] = photos[number - 1]
            else:
                source = next(free) if fault in COPIES else row
                row.update(photo=spoilt(read_photo(source["photo"]), fault, draw), original=source["id"])
                if fault in COPIES and number % 2:
                    row.update(recipe=source["recipe"], is_repost=True)


def planted_rows(data: Path, sample: int) -> list[Row]:
    draw = random.Random(0)
    with (data / "epicurious" / "recipes.csv").open(encoding="utf-8", newline="") as file:
        unused = dict(enumerate(csv.DictReader(file)))
    for _ in range(sample):
        recipes = [unused.pop(number) for number in draw.sample(list(unused), ROWS_A_HALF * len(HALVES))]
    rows = [
        {
            "id": f"{draw.getrandbits(48):012x}",
            "half": HALVES[number // ROWS_A_HALF],
            "fault": UNTOUCHED,
            "recipe": {name: recipe[name] for name in ("Title", "Ingredients", "Instructions")},
            "photo": (data / "epicurious" / "images" / f"{recipe['Image_Name']}.jpg").read_bytes(),
        }
        for number, recipe in enumerate(recipes)
    ]
    others = sorted((data / "not-dishes").rglob("*.jpg"))
    not_dishes = iter(draw.sample(others, len(others)))
    for half in HALVES:
        plant([row for row in rows if row["half"] == half], not_dishes, draw)
    return sorted(rows, key=lambda row: (row.get("is_repost", False), row["id"]))  # A repost comes later.


def save_table(rows: list[Row], folder: Path) -> Path:
    (folder / "images").mkdir(parents=True, exist_ok=True)
    with (folder / "recipes.jsonl").open("w") as file:
        for row in rows:
            (folder / "images" / f"{row['id']}.jpg").write_bytes(row["photo"])
            print(json.dumps({"id": row["id"], **row["recipe"], "image": f"{row['id']}.jpg"}), file=file)
    return folder


def judged(rows: list[Row], dataset: DatasetVersion, audit: Audit) -> Iterator[Row]:
    """Each row with its `flags`, and whether its fault was `found`. A copy is found if either names the other."""
    ids = {row["id"]: digest_of([SOURCE, row["id"]]) for row in rows}
    suspects = {row["id"]: row for row in AuditTable(audit).rows()}
    blank = {row["id"] for row in RejectTable(dataset).rows() if row["reason"] == "photo_blank"}
    pairs = {frozenset([row["id"], row["copy_of"]]) for row in suspects.values()}
    for row in rows:
        own, fault = ids[row["id"]], row["fault"]
        flags = suspects[own]["flags"] if own in suspects else ["blank"] * (own in blank)
        found = {own, ids[row["original"]]} in pairs if fault in COPIES else FLAG_OF.get(fault, fault) in flags
        yield {**row, "flags": flags, "found": bool(flags) if fault == UNTOUCHED else found}


def share(rows: list[Row]) -> str:
    count = sum(row["found"] for row in rows)
    return f"{count} of {len(rows)} ({count / len(rows):.1%})"


def report(rows: list[Row], halves: list[str]) -> None:
    columns = {half: [half] for half in halves} | ({"all": halves} if halves[1:] else {})
    rows = [row for row in rows if row["half"] in halves]
    cells = (
        [
            fault,
            *(
                share([row for row in rows if row["fault"] == fault and row["half"] in each])
                for each in columns.values()
            ),
        ]
        for fault in (*FAULTS, UNTOUCHED)
    )
    print(markdown.table(["Planted", *columns], cells))
    print("Copies that are the one to go:", sum("copy" in row["flags"] for row in rows if row["fault"] in COPIES))
    for row in rows:
        if row["found"] == (row["fault"] == UNTOUCHED):
            print(row["half"], row["fault"], f"{row['id']}.jpg", row["flags"], row["recipe"]["Title"], sep="\t")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--sample", type=int, choices=range(1, 9), default=4)
    parser.add_argument("--half", choices=HALVES)
    arguments = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("pipelines").setLevel(logging.INFO)
    rows, workspace = planted_rows(arguments.data, arguments.sample), Workspace(arguments.work / "workspace")
    import_path(workspace, save_table(rows, arguments.work / "planted"))
    dataset = flow.build(workspace)
    for earlier in Audit.history(workspace):
        artifacts.withdraw(workspace, earlier)
    start = time.process_time()
    audit = audit_dataset(workspace, dataset.key)
    print(f"The audit took {time.process_time() - start:.0f} CPU-seconds.")
    report(list(judged(rows, dataset, audit)), [arguments.half] if arguments.half else list(HALVES))


if __name__ == "__main__":
    main()
