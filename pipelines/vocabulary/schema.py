"""A vocabulary's tables."""

import pyarrow as pa

from pipelines.store.tables import TEXT, TEXTS, column, table

VOCABULARY = table(
    column("id", pa.int64(), "The entry's number; never changed or reused.", unique=True),
    column("position", pa.int32(), "The entry's bit in this version's vectors.", unique=True),
    column("name", TEXT, "The canonical name.", unique=True),
    column("aliases", TEXTS, "Other spellings and synonyms that lead to this name."),
    column("recipes", pa.int64(), "How many raw recipes have this ingredient."),
)


MENTIONS = table(
    column("name", TEXT, "An ingredient's name as recipes write it.", unique=True),
    column("recipes", pa.list_(pa.field("element", pa.uint32())), "The places of those recipes among the raw ones."),
    column("examples", TEXTS, "A few of the lines that hold it."),
)


VOCABULARY_IDS = table(
    column("id", pa.int64(), "An entry's number.", unique=True),
    column("name", TEXT, "The name that the entry had when it first got a bit, before any rename.", unique=True),
)
