import json
import os
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from PIL import Image

from pipelines.store.workspace import Workspace

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")

REAL_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def real_data():
    """The folder of real recipes and pages, which is not part of the repository."""
    if not REAL_DATA.is_dir():
        pytest.skip("the real data is not in ../shared/data")
    return REAL_DATA


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "workspace")


@pytest.fixture
def cli(workspace):
    """Run the real command on the test's workspace. It must end with `status`, and without a traceback."""

    def run(*arguments, status=0, stdin=None):
        result = subprocess.run(
            [sys.executable, "-m", "dishlens", *map(str, arguments)],
            env={**os.environ, "DISHLENS_WORKSPACE": str(workspace.root)},
            input=stdin or "",
            capture_output=True,
            encoding="utf-8",
        )
        assert result.returncode == status, result.stderr
        assert "Traceback" not in result.stderr, result.stderr
        return result

    return run


FOODS = "apple rice bean carrot onion garlic beef tofu egg milk flour sugar basil thyme lemon pea corn oat leek honey"


@pytest.fixture(scope="session")
def picture():
    """Makes a picture with some structure, which is another for each seed."""

    def make(seed, size=(96, 72)):
        pixels = np.random.default_rng(seed).integers(0, 256, (6, 8, 3), dtype=np.uint8)
        return Image.fromarray(pixels).resize(size, Image.Resampling.BICUBIC)

    return make


@pytest.fixture(scope="session")
def recipe_rows():
    """Makes distinct recipes, each the same for the same number."""

    def make(numbers, foods=FOODS, **fields):
        rows = []
        for number in numbers:
            draw = random.Random(number)
            lines = [
                f"{draw.randint(1, 900)} g {food}" for food in draw.sample(foods.split(), min(5, len(foods.split())))
            ]
            rows.append(
                {"id": f"r{number}", "title": f"Dish {number}", "ingredients": lines, "image": number, **fields}
            )
        return rows

    return make


@pytest.fixture
def save_table(tmp_path, picture):
    """Saves rows as FOLDER/recipes.jsonl. A row's `image` may be a picture, or the seed of one."""

    def save(rows, folder="table"):
        (tmp_path / folder / "images").mkdir(parents=True, exist_ok=True)
        with (tmp_path / folder / "recipes.jsonl").open("w") as file:
            for row in rows:
                if isinstance(image := row.get("image"), int | Image.Image):
                    row = {**row, "image": f"{row['id']}.jpg"}
                    (picture(image) if isinstance(image, int) else image).save(
                        tmp_path / folder / "images" / row["image"]
                    )
                print(json.dumps(row), file=file)
        return tmp_path / folder

    return save
