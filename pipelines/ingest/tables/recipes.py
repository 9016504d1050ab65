"""Turn a table's rows into raw recipes."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any

from crawlers.details import WEB_ADDRESS
from crawlers.mapping import cells, lines
from crawlers.mapping.cells import normalize_name
from crawlers.mapping.photos import decoded, photos_in
from pipelines.errors import DishlensError
from pipelines.ingest.tables.columns import Columns, MissingColumn
from pipelines.ingest.tables.details import DETAIL_NAMES, details_of
from pipelines.ingest.tables.formats import read_rows
from pipelines.ingest.tables.keys import KeyAssigner
from pipelines.ingest.tables.paths import split_path
from pipelines.ingest.tables.rows import TableRow
from pipelines.store.reasons import Reason
from pipelines.store.recipes import RawRecipe, Reject

USUAL_NAMES = {
    "id": "id, recipe id, uid, uuid, key, id meal, id drink, 编号, 菜谱id, 菜谱编号, 編號",
    "title": "title, recipe title, recipe name, name, dish name, dish, recipe, meal, drink, label, "
    "菜名, 标题, 菜谱名称, 菜谱名, 菜品名称, 名称, 菜谱, 菜品, 食谱名称, 標題, 名稱",
    "ingredients": "ingredient lines, ingredients, ingredient list, ingredients list, recipe ingredient, "
    "recipe ingredients, recipe ingredient parts, raw ingredients, ingredients raw, cleaned ingredients, ingredient, "
    "extended ingredients, ingredient groups, ingredient sections, "
    "食材, 用料, 配料, 原料, 材料, 食材清单, 食材列表, 配料表, 原材料",
    "instructions": "instructions, directions, steps, method, recipe instructions, preparation, instruction, step, "
    "recipe directions, analyzed instructions, "
    "做法, 步骤, 制作步骤, 制作方法, 烹饪步骤, 步驟, 作法",
    "photo": "photo, image, image name, image path, image file, image filename, photo path, photo file, photo name, "
    "picture, img, file name, images, photos, image url, photo url, picture url, img url, img src, image link, "
    "picture link, thumbnail, thumbnail url, meal thumb, drink thumb, "
    "图片, 照片, 图片名称, 图片名, 图片路径, 图片链接, 图片地址, 封面, 成品图, 圖片",
    "url": "url, recipe url, source url, page url, org url, link, 链接, 网址, 菜谱链接, 連結, 網址",
    "category": "category, recipe category, course, dish type, 分类, 类别, 菜系, 分類, 類別",
    "split": "split, partition, subset, 划分, 数据集",
}
# These say which row it is, or need code of their own. Any other fills the raw recipe's field of the same name.
SPECIAL_FIELDS = ("id", "ingredients", "photo", "split")
# How to read the fields that are more than optional text
PARSERS: dict[str, Callable[[Any], Any]] = {
    "title": lines.label,
    "instructions": lines.steps,
    "category": lines.category,
}
# Chinese tables often part the ingredients into main ones, side ones and seasonings.
INGREDIENT_PARTS = ("主料", "主食材", "辅料", "輔料", "配料", "调料", "調料", "调味料", "調味料")
SPLIT_NAMES = {
    **dict.fromkeys(["train", "training", "训练", "训练集"], "train"),
    **dict.fromkeys(["val", "valid", "validation", "dev", "验证", "验证集"], "val"),
    **dict.fromkeys(["test", "testing", "测试", "测试集"], "test"),
}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ParsedRow:
    """What one row gave. `photo` is the table's word on the photo: a path, a name, a URL or the bytes."""

    result: RawRecipe | Reject
    original: Any
    photo: str | bytes | None = None
    cells: Mapping[str, Any] | None = None


def recipe_columns(chosen: Mapping[str, str] | None = None) -> Columns:
    return Columns(
        usual={field: names.split(", ") for field, names in USUAL_NAMES.items()},
        required="ingredients",
        advice="Call one `ingredients`, or name it with `--column ingredients=NAME`.",
        numbered=("ingredients", "instructions"),
        parts={"ingredients": INGREDIENT_PARTS},
        optional={field: names.split(", ") for field, names in DETAIL_NAMES.items()},
        chosen=chosen or {},
    )


def table_name(path: Path) -> str:
    """The folder's and the file's name, such as "epicurious/recipes.csv", which survive a move of the folder."""
    return cells.text(f"{path.resolve().parent.name}/{path.name}") or ""


def read_recipes(path: Path, chosen: Mapping[str, str] | None = None, encoding: str | None = None) -> list[RawRecipe]:
    """A table's recipes, without photos or splits. Rows that give none are reported and left out."""
    chosen = {"split": "", **(chosen or {})}
    keys = KeyAssigner()
    results = [keys.assign(row.result, row.photo) for row in parse_rows(path, table_name(path), chosen, encoding)]
    if rejects := [result for result in results if isinstance(result, Reject)]:
        log.warning("Left out %d rows; the first is %s (%s).", len(rejects), rejects[0].origin, rejects[0].reason)
    if len(rejects) == len(results):
        raise DishlensError(f"{path} holds no recipe with ingredients. Check its rows.")
    return [result for result in results if isinstance(result, RawRecipe)]


def parse_rows(
    path: Path, source: str, chosen: Mapping[str, str] | None = None, encoding: str | None = None, name: str = ""
) -> Iterator[ParsedRow]:
    """A recipe's `key` is the id that its row states, else empty. Rows may repeat one. Origins start with `name`."""
    name, idle = name or table_name(path), {}
    for number, row in enumerate(_grouped_by_recipe(read_rows(path, recipe_columns(chosen), encoding))):
        origin = cells.text(f"{name} {row.place}") or ""
        if number == 0:
            idle = {field: way for field, way in (chosen or {}).items() if field in row.cells and split_path(way)[1]}
        idle = idle and {field: way for field, way in idle.items() if row.cells.get(field) is None}
        try:
            photo = row.photo or photo_in(row.cells.get("photo"))
            yield ParsedRow(_recipe(row, source, origin), row.original, photo, row.cells)
        except cells.CellError as error:
            yield ParsedRow(Reject(source, origin, Reason.MALFORMED_ROW, cells.text(str(error))), row.original)
    for way in idle.values():
        raise MissingColumn(f"No row of {path} has anything at `{way}`. Check that path.")


def _grouped_by_recipe(rows: Iterable[TableRow]) -> Iterator[TableRow]:
    """Join the rows of a table that has one per ingredient, as a database exports them. Its column is singular."""

    def recipe_of(row: TableRow) -> object:
        singular = isinstance(row.original, dict) and "ingredient" in map(normalize_name, row.original)
        named = row.cells.get("id") or row.cells.get("title")
        return {**row.cells, "ingredients": None} if singular and named else row.place

    return (joined(list(group)) for _, group in groupby(rows, recipe_of))


def joined(parts: list[TableRow]) -> TableRow:
    """One recipe's rows as one. A further column that differs among them becomes a list."""
    first = parts[0]
    if len(parts) == 1:
        return first
    columns = {name: [row.others.get(name) for row in parts] for name in first.others}
    others = {name: values[0] if values.count(values[0]) == len(parts) else values for name, values in columns.items()}
    whole = {**first.cells, "ingredients": [row.cells.get("ingredients") for row in parts]}
    return replace(first, cells=whole, original=[row.original for row in parts], others=others)


def with_photo_url(recipe: RawRecipe, photo: object) -> RawRecipe:
    is_url = isinstance(photo, str) and WEB_ADDRESS.match(photo)
    return replace(recipe, photo_url=str(photo)) if is_url else recipe


def _recipe(row: TableRow, source: str, origin: str) -> RawRecipe | Reject:
    if row.problem:
        raise cells.CellError(row.problem)
    ingredients = lines.ingredient_lines(row.cells.get("ingredients"))
    if not ingredients:
        return Reject(source, origin, Reason.NO_INGREDIENTS)
    split = cells.optional_text(row.cells.get("split"))
    if split and normalize_name(split) not in SPLIT_NAMES:
        return Reject(source, origin, Reason.UNKNOWN_SPLIT, f"{split[:40]!r} is not train, val or test")
    names = (name for name in USUAL_NAMES if name not in SPECIAL_FIELDS)
    fields: dict[str, Any] = {name: PARSERS.get(name, cells.optional_text)(row.cells.get(name)) for name in names}
    fields["split"] = split and SPLIT_NAMES[normalize_name(split)]
    fields |= details_of(row)
    key = re.sub(r"^([0-9]+)\.0$", r"\1", cells.text(row.cells.get("id")) or "")  # As pandas writes a whole number
    return RawRecipe(source, key, origin, ingredient_lines=ingredients, **fields)


def photo_in(value: Any) -> str | bytes | None:
    return next(iter(photos_in(decoded(value))), None)
