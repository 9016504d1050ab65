"""The report's example photos, with what the models made of them."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from pipelines.dataset.schema import RecipeTable
from pipelines.reporting.pages import THUMBNAIL, thumbnail
from pipelines.store.kinds import DatasetVersion
from pipelines.store.photos import PhotoError, read_photo
from training.errors import TrainingError
from training.metrics.captions import cider_d_by_title
from training.metrics.dish_names import is_right_title
from training.options import EncoderSpec
from training.retrieval.attention_maps import draw_attention

PHOTOS = 6
RECIPES_SHOWN = 3
TITLES_SHOWN = 4


class Examples:
    def __init__(self, root: Path, dataset: DatasetVersion, examples: list[dict[str, Any]]) -> None:
        self._root = root
        self._examples = examples
        rows = RecipeTable(dataset).rows("id", "title", "ingredient_lines", "ingredients", "photo", "split")
        self._recipes = {row["id"]: row for row in rows if row["split"] == "test"}

    def searches(self, model: str) -> list[dict[str, Any]]:
        """Photos drawn at random, each with one model's top recipes and every model's rank and title."""
        return [
            {
                **self._shown(example["id"]),
                "top": [self._recipes[match["id"]] for match in example["retrieval"][model]["top"][:RECIPES_SHOWN]]
                if model in example["retrieval"]
                else [],
                "ranks": {name: answer["rank"] for name, answer in example["retrieval"].items()},
                "titles": example["captions"],
            }
            for example in self._examples[:PHOTOS]
        ]

    def attention(self, model: str, backbone: EncoderSpec) -> list[dict[str, Any]]:
        """Photos, each with a picture of where each of the model's layers looks for the true recipe."""
        shown = []
        for example in self._examples[:PHOTOS]:
            recipe = self._recipes[example["id"]]
            with suppress(PhotoError, TrainingError):  # The figures are worth having without these pictures.
                photo = ImageOps.contain(self._photo(recipe), THUMBNAIL)
                layers = example["retrieval"].get(model, {}).get("attention", [])
                pictures = [photo, *(draw_attention(photo, np.array(p), backbone) for p in layers)]
                if layers:
                    shown.append({**recipe, "pictures": list(map(thumbnail, pictures))})
        return shown

    def titles(self, written: dict[str, str]) -> dict[str, list[dict[str, Any]]]:
        """Of the titles, by recipe id: the right ones with the highest CIDEr-D, and the wrong ones with the lowest."""
        if not written:
            return {}
        recipes = [self._recipes[each] for each in written]
        scores = cider_d_by_title(list(written.values()), [recipe["title"] for recipe in recipes])
        chosen: dict[str, list[str]] = {"Good": [], "Bad": []}
        for _, recipe in sorted(zip(scores, recipes, strict=True), key=lambda pair: -pair[0]):
            is_right = is_right_title(written[recipe["id"]], recipe["title"], recipe["ingredient_lines"])
            chosen["Good" if is_right else "Bad"].append(recipe["id"])
        chosen["Bad"].reverse()
        return {
            kind: [{**self._shown(each), "written": written[each]} for each in ids[:TITLES_SHOWN]]
            for kind, ids in chosen.items()
        }

    def _shown(self, recipe_id: str) -> dict[str, Any]:
        recipe = self._recipes[recipe_id]
        try:
            return {**recipe, "picture": thumbnail(self._photo(recipe))}
        except PhotoError:  # The figures are worth having all the same; the gate reports damaged photos.
            return {**recipe, "picture": ""}

    def _photo(self, recipe: dict[str, Any]) -> Image.Image:
        return read_photo(self._root / recipe["photo"], max(THUMBNAIL))
