"""A vocabulary's tables."""

import pyarrow as pa

from pipelines.store.tables import TEXT, TEXTS, Column, Table


class VocabularyTable(Table):
    """The entries that have a bit. Each dataset and each model has a copy."""

    file = "vocabulary.parquet"

    id = Column[int](pa.int64(), "The entry's number; never changed or reused.", unique=True)
    position = Column[int](pa.int32(), "The entry's bit in this version's vectors.", unique=True)
    name = Column[str](TEXT, "The canonical name.", unique=True)
    aliases = Column[list[str]](TEXTS, "Other spellings and synonyms that lead to this name.")
    recipes = Column[int](pa.int64(), "How many raw recipes have this ingredient.")
    parent = Column[str | None](TEXT, "The food that it is a kind of, which need not have a bit.", nullable=True)
    english = Column[str | None](TEXT, "The English entry for a Chinese one.", nullable=True)
    allergens = Column[list[str] | None](TEXTS, "Which of the EU's 14 it holds; null if unknown.", nullable=True)
    meat = Column[bool | None](pa.bool_(), "Whether it is or holds meat or fish; null if unknown.", nullable=True)


class MentionTable(Table):
    file = "mentions.parquet"

    name = Column[str](TEXT, "An ingredient's name as recipes write it.", unique=True)
    recipes = Column[list[int]](
        pa.list_(pa.field("element", pa.uint32())), "The places of those recipes among the raw ones."
    )
    examples = Column[list[str]](TEXTS, "A few of the lines that hold it.")


class IdLedger(Table):
    id = Column[int](pa.int64(), "An entry's number.", unique=True)
    name = Column[str](TEXT, "The name that the entry had when it first got a bit, before any rename.", unique=True)
