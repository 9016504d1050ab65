"""A table's columns beside a recipe's text: times, servings, ratings and the like, and all others as `extra`."""

import re
from contextlib import suppress
from typing import Any

from crawlers.details import plain, read_details
from crawlers.mapping import cells
from pipelines.ingest.tables.keys import hash_of_bytes
from pipelines.ingest.tables.rows import TableRow

DETAIL_NAMES = {
    "language": "language, lang, in language, language code, locale, 语言, 語言",
    "cuisine": "cuisine, recipe cuisine, cuisines, cuisine type, area, 菜系",
    "author": "author, author name, authors, recipe author, creator, chef, created by, submitted by, 作者",
    "license": "license, licence, license url, rights, 许可, 许可证, 授权",
    "servings": "servings, recipe servings, serves, number of servings, num servings, portions, serving, yield, "
    "yields, recipe yield, makes, 份量, 分量, 份数, 人数, 人份",
    "minutes": "total time, minutes, total minutes, ready in, ready, time, duration, time required, mins, "
    "总时间, 总用时, 耗时, 用时, 时间, 制作时间, 時間",
    "prep_minutes": "prep time, preparation time, prep, 准备时间",
    "cook_minutes": "cook time, cooking time, cook, cooking, bake time, 烹饪时间, 烹调时间",
    "rating": "rating, rating value, aggregate rating, aggregated rating, average rating, avg rating, star rating, "
    "stars, ratings, score, 评分, 综合评分, 評分",
    "best_rating": "best rating, max rating, rating scale, 满分",
    "photo_url": "photo url, image url, picture url, img url, img src, image link, picture link, 图片链接, 图片地址",
    "extra": "extra",
}
# A row's number says nothing of its recipe, and would make every row new when the table is sorted.
ROW_NUMBER = re.compile(r"|#[0-9]*|index|unnamed: [0-9]+|__index_level_[0-9]+__", re.IGNORECASE)


def details_of(row: TableRow) -> dict[str, Any]:
    """Nothing in these columns costs the row: a value that cannot be read stays in `extra`."""
    fields = {name: as_stored(value) for name, value in row.others.items() if not ROW_NUMBER.fullmatch(name.strip())}
    if not fields:
        return {}
    for name in (name for names in row.stating.values() for name in names if isinstance(fields.get(name), str)):
        with suppress(cells.CellError):
            fields[name] = cells.optional_text(fields[name]) and cells.unquote(fields[name])
    own = [fields.pop(name) for name in row.stating.get("extra", ()) if isinstance(fields.get(name), dict)]
    details = read_details(fields, row.stating)
    if kept := plain(own[0]) if own else None:
        details["extra"] = kept | details.get("extra", {})
    return details


def as_stored(value: Any) -> Any:
    """A photo's bytes are kept in the photo store, under this hash."""
    if isinstance(value, dict):
        return {name: as_stored(part) for name, part in value.items()}
    return list(map(as_stored, value)) if isinstance(value, list | tuple) else hash_of_bytes(value) or value
