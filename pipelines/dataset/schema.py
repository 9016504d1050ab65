"""A dataset's tables."""

from datetime import datetime
from typing import Any

import pyarrow as pa

from pipelines.store.recipes import SPLITS
from pipelines.store.tables import TEXT, TEXTS, Column, Table

REVISION = 4  # Raise it with any change to a column, so that the next build writes a new version.


class RecipeTable(Table):
    """A column with the name of a raw recipe's field is copied from it."""

    file = "recipes.parquet"

    id = Column[str](TEXT, "A hash of `source` and its first key; the same in every version.", unique=True)
    source = Column[str](TEXT, "The site or import that the recipe came from.")
    key = Column[str](TEXT, "The recipe's own id at its source, else its canonical URL, else a hash of its content.")
    first_key = Column[str | None](TEXT, "The key that `id` rests on, where `key` is another by now.", nullable=True)
    url = Column[str | None](TEXT, "The recipe's page.", nullable=True)
    title = Column[str](TEXT, "The name of the dish.")
    category = Column[str | None](TEXT, "The source's category for the dish.", nullable=True)
    cuisine = Column[str | None](TEXT, "The cuisine, as the source gives it.", nullable=True)
    language = Column[str | None](
        TEXT, "A BCP 47 code without a region, such as `en` or `zh`; detected where not stated.", nullable=True
    )
    servings = Column[float | None](pa.float64(), "The servings or pieces; of a range, its lower end.", nullable=True)
    minutes = Column[float | None](pa.float64(), "The total time, else preparation plus cooking.", nullable=True)
    rating = Column[float | None](pa.float64(), "The source's rating, out of 5.", nullable=True)
    author = Column[str | None](TEXT, "The author, as the source gives it.", nullable=True)
    license = Column[str | None](TEXT, "The licence, as the source gives it.", nullable=True)
    ingredient_lines = Column[list[str]](TEXTS, "The ingredient lines as the source wrote them.")
    ingredients = Column[list[str]](
        TEXTS, "Distinct canonical names in order of appearance, also those too rare for a bit."
    )
    ingredient_ids = Column[list[int] | None](
        pa.list_(pa.field("element", pa.int64())),
        "The vocabulary's `id` of each name that has a bit; the same in every version.",
        nullable=True,
    )
    ingredient_vector = Column[bytes](pa.binary(), "Packed bits: `numpy.unpackbits` gives 1 at each name's `position`.")
    allergens = Column[list[str] | None](
        TEXTS,
        "The allergens known to be there, alternatives included. Unknown ingredients may add more.",
        nullable=True,
    )
    vegetarian = Column[bool | None](
        pa.bool_(), "False with meat or fish; else null while any ingredient is unknown.", nullable=True
    )
    unknown_ingredients = Column[list[str] | None](
        TEXTS, "The names whose allergens or meat are unknown, and the lines that may hold more.", nullable=True
    )
    instructions = Column[list[str]](TEXTS, "The steps; empty where the source has none.")
    photo = Column[str](TEXT, "The photo's path, relative to the workspace.")
    photo_width = Column[int | None](pa.int32(), "The upright photo's width in pixels.", nullable=True)
    photo_height = Column[int | None](pa.int32(), "The upright photo's height in pixels.", nullable=True)
    flags = Column[list[str] | None](TEXTS, "What the pixel checks noticed: `tiny` or `blurred`.", nullable=True)
    photo_url = Column[str | None](TEXT, "The photo's address, as the source gives it.", nullable=True)
    extra = Column[str | None](TEXT, "A JSON object of the source's other fields.", nullable=True)
    collected_at = Column[datetime | None](
        pa.timestamp("us", "UTC"), "When the recipe was first stored.", nullable=True
    )
    group = Column[str](TEXT, "Shared by recipes that are copies or have the same photo: the smallest `id` among them.")
    split = Column[str](TEXT, "The recipe's split; the same in every version.", values=SPLITS)


FOOD = [("name", TEXT), ("allergens", TEXTS), ("meat", pa.bool_()), ("english", TEXT)]
WANTED_FOOD = [*FOOD, ("alternatives", pa.list_(pa.field("element", pa.struct(FOOD))))]


class LineTable(Table):
    """The recipes' ingredient lines, in their order. Early versions, and a bundle's, have no such file."""

    file = "lines.parquet"

    id = Column[str](TEXT, "The recipe's id.")
    line = Column[str](TEXT, "The line as the source wrote it.")
    quantity = Column[float | None](pa.float64(), "The quantity; of a range, its lower end.", nullable=True)
    quantity_max = Column[float | None](pa.float64(), "The upper end of a range.", nullable=True)
    unit = Column[str | None](TEXT, "An English singular, or a Chinese measure word as written.", nullable=True)
    grams = Column[float | None](pa.float64(), "The weight of `quantity`, where the unit is a weight.", nullable=True)
    foods = Column[list[dict[str, Any]]](
        pa.list_(pa.field("element", pa.struct(WANTED_FOOD))),
        "Each with `name`, `allergens`, `meat`, `english` and `alternatives`; empty for a heading.",
    )


class RejectTable(Table):
    file = "rejects.parquet"

    source = Column[str](TEXT, "The site or import that the row came from.")
    origin = Column[str](TEXT, "The file and row, or the URL.")
    reason = Column[str](TEXT, "Why the row was left out.")
    detail = Column[str | None](TEXT, "What was wrong in this case.", nullable=True)
    id = Column[str | None](TEXT, "The recipe's id, where the row got as far as being a recipe.", nullable=True)
    title = Column[str | None](TEXT, "That recipe's title.", nullable=True)
    photo = Column[str | None](TEXT, "That recipe's photo, if one was stored.", nullable=True)
