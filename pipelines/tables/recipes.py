"""Turn a table's rows into raw recipes, each under a key of its own."""

import hashlib
import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path, PureWindowsPath
from typing import Any

from w3lib.url import canonicalize_url

from pipelines.errors import DishlensError
from pipelines.files import digest_of
from pipelines.raw import RawRecipe, Reject
from pipelines.reasons import Reason
from pipelines.tables import cells
from pipelines.tables.formats import read_rows
from pipelines.tables.rows import Columns, Row, fold

USUAL_NAMES = {
    "id": "id, recipe id, uid, uuid, key, 编号, 菜谱id, 菜谱编号, 編號",
    "title": "title, recipe title, recipe name, name, dish name, dish, recipe, "
    "菜名, 标题, 菜谱名称, 菜谱名, 菜品名称, 名称, 菜谱, 菜品, 食谱名称, 標題, 名稱",
    "ingredients": "ingredient lines, ingredients, ingredient list, ingredients list, recipe ingredient, "
    "recipe ingredients, recipe ingredient parts, raw ingredients, ingredients raw, cleaned ingredients, ingredient, "
    "食材, 用料, 配料, 原料, 材料, 食材清单, 食材列表, 配料表, 原材料",
    "instructions": "instructions, directions, steps, method, recipe instructions, preparation, instruction, step, "
    "做法, 步骤, 制作步骤, 制作方法, 烹饪步骤, 步驟, 作法",
    "photo": "photo, image, image name, image path, image file, image filename, photo path, photo file, photo name, "
    "picture, img, file name, images, photos, image url, photo url, picture url, img url, img src, image link, "
    "picture link, thumbnail, 图片, 照片, 图片名称, 图片名, 图片路径, 图片链接, 图片地址, 封面, 成品图, 圖片",
    "url": "url, recipe url, source url, page url, link, 链接, 网址, 菜谱链接, 連結, 網址",
    "category": "category, recipe category, course, dish type, 分类, 类别, 菜系, 分類, 類別",
    "split": "split, partition, subset, 划分, 数据集",
}
SPLIT_NAMES = {
    **dict.fromkeys(["train", "training", "训练", "训练集"], "train"),
    **dict.fromkeys(["val", "valid", "validation", "dev", "验证", "验证集"], "val"),
    **dict.fromkeys(["test", "testing", "测试", "测试集"], "test"),
}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Entry:
    """What one row gave. `photo` is the table's word on the photo: a path, a name, a URL or the bytes."""

    result: RawRecipe | Reject
    original: Any
    photo: str | bytes | None = None


def recipe_columns(chosen: Mapping[str, str] | None = None) -> Columns:
    return Columns(
        usual={field: names.split(", ") for field, names in USUAL_NAMES.items()},
        required="ingredients",
        advice="Call one `ingredients`, or name it with `--column ingredients=NAME`.",
        numbered=("ingredients", "instructions"),
        chosen=chosen or {},
    )


def table_name(path: Path) -> str:
    """The folder's and the file's name, such as "epicurious/recipes.csv", which survive a move of the folder."""
    return cells.text(f"{path.resolve().parent.name}/{path.name}") or ""


def read_recipes(path: Path, chosen: Mapping[str, str] | None = None, encoding: str | None = None) -> list[RawRecipe]:
    """A table's recipes, without photos. Rows that give none are reported and left out."""
    results = [entry.result for entry in read_entries(path, table_name(path), chosen, encoding)]
    if rejects := [result for result in results if isinstance(result, Reject)]:
        log.warning("Left out %d rows; the first is %s (%s).", len(rejects), rejects[0].origin, rejects[0].reason)
    if len(rejects) == len(results):
        raise DishlensError(f"{path} holds no recipe with ingredients. Check its rows.")
    return [result for result in results if isinstance(result, RawRecipe)]


def read_entries(
    path: Path, source: str, chosen: Mapping[str, str] | None = None, encoding: str | None = None
) -> Iterator[Entry]:
    name = table_name(path)
    keys = _Keys()
    for row in _gathered(read_rows(path, recipe_columns(chosen), encoding)):
        origin = cells.text(f"{name} {row.place}") or ""
        try:
            photo = _photo(row.cells.get("photo"))
            yield Entry(keys.assign(_recipe(row, source, origin), photo), row.original, photo)
        except cells.CellError as error:
            yield Entry(Reject(source, origin, Reason.MALFORMED_ROW, cells.text(str(error))), row.original)
        except _Rejected as error:
            yield Entry(Reject(source, origin, *error.args), row.original)


def _gathered(rows: Iterable[Row]) -> Iterator[Row]:
    """Join the rows of a table that has one per ingredient, as a database exports them. Its column is singular."""

    def recipe_of(row: Row) -> object:
        singular = isinstance(row.original, dict) and "ingredient" in map(fold, row.original)
        named = row.cells.get("id") or row.cells.get("title")
        return {**row.cells, "ingredients": None} if singular and named else row.place

    for _, group in groupby(rows, recipe_of):
        first, *others = parts = list(group)
        if others:
            lines = [row.cells.get("ingredients") for row in parts]
            first = Row(first.place, {**first.cells, "ingredients": lines}, [row.original for row in parts])
        yield first


class _Rejected(Exception):
    """Takes the reason, the detail and, for a repeated row, the id of the recipe that it repeats."""


def _recipe(row: Row, source: str, origin: str) -> RawRecipe:
    if row.problem:
        raise cells.CellError(row.problem)
    lines = cells.ingredient_lines(row.cells.get("ingredients"))
    if not lines:
        raise _Rejected(Reason.NO_INGREDIENTS, None)
    split = cells.optional_text(row.cells.get("split"))
    if split and fold(split) not in SPLIT_NAMES:
        raise _Rejected(Reason.UNKNOWN_SPLIT, f"{split[:40]!r} is not train, val or test")
    return RawRecipe(
        source=source,
        key=cells.text(row.cells.get("id")) or "",
        origin=origin,
        title=" ".join((cells.text(row.cells.get("title")) or "").split()) or None,
        ingredient_lines=lines,
        instructions=cells.steps(row.cells.get("instructions")),
        url=cells.optional_text(row.cells.get("url")),
        category=cells.optional_text(row.cells.get("category")),
        split=SPLIT_NAMES[fold(split)] if split else None,
    )


def _photo(value: Any) -> str | bytes | None:
    """The first of several photos. An object is one of schema.org's, or an image of Hugging Face `datasets`."""
    value = cells.unquote(value)
    if isinstance(value, list):
        return next(filter(None, map(_photo, value)), None)
    if isinstance(value, dict):
        return _photo([value.get(key) for key in ("bytes", "path", "url", "src")])
    return value if isinstance(value, bytes) else cells.optional_text(value)


class _Keys:
    """Gives each recipe of one table its key: its id, else its canonical URL, else a hash of its content."""

    def __init__(self) -> None:
        self._first: dict[str, tuple[str, str]] = {}

    def assign(self, recipe: RawRecipe, photo: str | bytes | None) -> RawRecipe:
        words = re.sub(r"\W", "", "".join([recipe.title or "", *recipe.ingredient_lines, *recipe.instructions]))
        content = digest_of([words, PureWindowsPath(photo).stem.casefold() if isinstance(photo, str) else None])
        whole = digest_of([content, recipe.split, recipe.url, hash_of_bytes(photo)])
        # A page may hold several recipes, and a copy may be listed under two splits: such rows get a longer key.
        natural = _canonical(recipe.url) or content
        for key in [recipe.key] if recipe.key else [natural, f"{natural}#{whole}"]:
            if key not in self._first:
                self._first[key] = (whole, recipe.origin)
                return replace(recipe, key=key)
            first, origin = self._first[key]
            if first == whole:
                raise _Rejected(Reason.DUPLICATE_ROW, f"it repeats {origin}", replace(recipe, key=key).id)
        raise _Rejected(Reason.DUPLICATE_ID, f"{origin} has the id {key[:60]!r} too")


def hash_of_bytes(photo: object) -> str | None:
    return hashlib.sha256(photo).hexdigest() if isinstance(photo, bytes) else None


def _canonical(url: str | None) -> str | None:
    try:
        return canonicalize_url(url) if url and "/" in url else None
    except ValueError:
        return url
