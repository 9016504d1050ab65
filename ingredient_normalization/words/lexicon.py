"""The word lists, indexed: which names are foods, and what the words around them do."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache, cached_property, lru_cache

from ingredient_normalization.errors import FileMistake
from ingredient_normalization.words.spelling import PLURAL_ONLY, singulars, stem, words_of
from ingredient_normalization.words.word_lists import Row, Texts, bundled_texts, list_name, read_rows


class Lexicon:
    """The bundled lists with the user's on top. Where two lines claim one name, the user's line wins."""

    def __init__(self, bundled: Texts, own: Texts) -> None:
        self.bundled, self.own = bundled, own
        bundled_rows, own_rows = _rows_by_list(bundled), _rows_by_list(own)
        self._rows = {name: bundled_rows[name] + own_rows[name] for name in {*bundled_rows, *own_rows}}
        variants = self.rows("en/variants") + self.rows("zh/variants")
        self.variants = {alias: row.name for row in variants for alias in row.aliases}
        self._stems = {
            stem(alias): "".join(map(stem, words_of(name)))
            for alias, name in self.variants.items()
            if len(words_of(alias)) == 1 and alias.isascii()
        }
        self.word_key = lru_cache(maxsize=100_000)(self._word_key)
        self.foods, self.collisions = self._index(bundled_rows["en/foods"] + bundled_rows["zh/foods"])
        self._add_own(own_rows["en/foods"] + own_rows["zh/foods"])

    def rows(self, name: str) -> list[Row]:
        return self._rows.get(name, [])

    def entries(self, name: str) -> frozenset[str]:
        """All that a list such as "en/units" holds."""
        return frozenset(row.name for row in self.rows(name))

    def key(self, name: str) -> str:
        """The same for names that differ in spacing, accents, plurals or listed spelling variants."""
        return name if name in PLURAL_ONLY else "".join(map(self.word_key, name.split()))

    def find(self, name: str) -> str | None:
        """The canonical name of a listed food."""
        return self.foods.get(self.key(name))

    def spellings(self, language: str) -> list[str]:
        """Every listed food's name and alias."""
        return [name for row in self.rows(f"{language}/foods") for name in (row.name, *row.aliases)]

    @cached_property
    def sections(self) -> frozenset[str]:
        """Names of a recipe's parts, such as "sauce", which say little as names of foods."""
        return self.entries("en/sections") | self.entries("zh/sections")

    @cached_property
    def words(self) -> frozenset[str]:
        """Every word of the English lists."""
        rows = (row for name, rows in self._rows.items() if name.startswith("en/") for row in rows)
        return frozenset(word for row in rows for name in (row.name, *row.aliases) for word in words_of(name))

    def singular(self, name: str) -> str:
        """`name` with its last word in the singular, if the lists know that singular: "pois" is no "poi"s."""
        *rest, last = name.split()
        if last in PLURAL_ONLY:
            return name
        return " ".join([*rest, next((word for word in singulars(last) if word in self.words), last)])

    def _word_key(self, word: str) -> str:
        return "".join(self._stems.get(part, part) for part in map(stem, words_of(word)))

    def _index(self, rows: list[Row]) -> tuple[dict[str, str], list[FileMistake]]:
        """A name's own line outranks a line that has it as an alias; otherwise the first line wins."""
        owners: dict[str, Row] = {}
        for row in rows:
            owners.setdefault(self.key(row.name), row)
        collisions = []
        for row in rows:
            entry = owners[self.key(row.name)]
            for alias in row.aliases:
                owner = owners.setdefault(self.key(alias), entry)
                if owner is not entry:
                    problem = f'"{alias}" already belongs to "{owner.name}" ({owner.file}, line {owner.line}).'
                    collisions.append(FileMistake(row.file, row.line, f"{problem} Keep it in one place."))
        return {key: row.name for key, row in owners.items()}, collisions

    def _add_own(self, rows: list[Row]) -> None:
        """A user's line adds aliases to the entry that has its name. A bundled entry among them comes whole."""
        own, collisions = self._index(rows)
        if collisions:
            raise collisions[0]
        extended = {row.name: self.find(row.name) or row.name for row in rows if row.aliases}
        for row in rows:
            if any(self.find(alias) == extended[row.name] == alias for alias in row.aliases):
                extended[row.name] = row.name  # `scallion = green onion` says which name is wanted.
        own = {key: extended.get(name, name) for key, name in own.items()}
        own = {key: own.get(self.key(name), name) for key, name in own.items()}
        if own:
            self.foods = {key: own.get(self.key(name), name) for key, name in self.foods.items()} | own


@cache
def bundled_lexicon() -> Lexicon:
    return Lexicon(bundled_texts(), {})


def _rows_by_list(texts: Texts) -> dict[str, list[Row]]:
    rows: dict[str, list[Row]] = defaultdict(list)
    for file in sorted(texts):
        rows[list_name(file)] += read_rows(file, texts[file])
    return rows


class Foods:
    """The names that a parser must keep whole: the listed foods, and those that a curator has named."""

    def __init__(self, lexicon: Lexicon, curated: Iterable[str] = ()) -> None:
        self._key = lexicon.key
        self.keys = {*lexicon.foods, *map(lexicon.key, curated)}

    def __contains__(self, name: str) -> bool:
        return self._key(name) in self.keys
