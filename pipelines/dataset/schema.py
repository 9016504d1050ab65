"""A dataset's tables."""

import pyarrow as pa

from pipelines.store.recipes import SPLITS
from pipelines.store.tables import TEXT, TEXTS, column, table

RECIPES = table(
    column("id", TEXT, "A hash of `source` and `key`; the same in every version.", unique=True),
    column("source", TEXT, "The site or import that the recipe came from."),
    column("key", TEXT, "The recipe's own id at its source, else its canonical URL, else a hash of its content."),
    column("url", TEXT, "The recipe's page.", nullable=True),
    column("title", TEXT, "The name of the dish."),
    column("category", TEXT, "The source's category for the dish.", nullable=True),
    column("ingredient_lines", TEXTS, "The ingredient lines as the source wrote them."),
    column("ingredients", TEXTS, "Distinct canonical names in order of appearance, also those too rare for a bit."),
    column("ingredient_vector", pa.binary(), "Packed bits: `numpy.unpackbits` gives 1 at each name's `position`."),
    column("instructions", TEXTS, "The steps; empty where the source has none."),
    column("photo", TEXT, "The photo's path, relative to the workspace."),
    column("group", TEXT, "Shared by recipes that are copies or have the same photo: the smallest `id` among them."),
    column("split", TEXT, "The recipe's split; the same in every version.", values=SPLITS),
)


REJECTS = table(
    column("source", TEXT, "The site or import that the row came from."),
    column("origin", TEXT, "The file and row, or the URL."),
    column("reason", TEXT, "Why the row was left out."),
    column("detail", TEXT, "What was wrong in this case.", nullable=True),
    column("id", TEXT, "The recipe's id, where the row got as far as being a recipe.", nullable=True),
)
