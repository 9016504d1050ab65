"""The word lists, indexed: which names are foods, and what the words around them do."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, cached_property, lru_cache

from ingredient_normalization.errors import LineError
from ingredient_normalization.words.spelling import PLURAL_ONLY, singulars, stem, words_of
from ingredient_normalization.words.word_lists import Texts, WordListItem, bundled_texts, list_name, read_items


class Lexicon:
    """The bundled lists with the user's on top. Where two lines claim one name, the user's line wins."""

    def __init__(self, bundled: Texts, own: Texts) -> None:
        self.bundled, self.own = bundled, own
        bundled_items, own_items = _items_by_list(bundled), _items_by_list(own)
        self._items = {name: bundled_items[name] + own_items[name] for name in {*bundled_items, *own_items}}
        variants = self.items("en/variants") + self.items("zh/variants")
        self.variants = {alias: item.name for item in variants for alias in item.aliases}
        self._stems = {
            stem(alias): "".join(map(stem, words_of(name)))
            for alias, name in self.variants.items()
            if len(words_of(alias)) == 1 and alias.isascii()
        }
        self.word_key = lru_cache(maxsize=100_000)(self._word_key)
        self.key = lru_cache(maxsize=100_000)(self._key)
        self.foods, self.collisions = self._index(bundled_items["en/foods"] + bundled_items["zh/foods"])
        self._add_own(own_items["en/foods"] + own_items["zh/foods"])

    def items(self, name: str) -> list[WordListItem]:
        return self._items.get(name, [])

    def entries(self, name: str) -> frozenset[str]:
        """All that a list such as "en/units" holds."""
        return frozenset(item.name for item in self.items(name))

    def find(self, name: str) -> str | None:
        """The canonical name of a listed food."""
        return self.foods.get(self.key(name))

    def spellings(self, language: str) -> list[str]:
        """Every listed food's name and alias."""
        return [name for item in self.items(f"{language}/foods") for name in (item.name, *item.aliases)]

    @cached_property
    def sections(self) -> frozenset[str]:
        """Names of a recipe's parts, such as "sauce", which say little as names of foods."""
        return self.entries("en/sections") | self.entries("zh/sections")

    @cached_property
    def words(self) -> frozenset[str]:
        """Every word of the English lists."""
        items = (item for name, items in self._items.items() if name.startswith("en/") for item in items)
        return frozenset(word for item in items for name in (item.name, *item.aliases) for word in words_of(name))

    def singular(self, name: str) -> str:
        """`name` with its last word in the singular, if the lists know that singular: "pois" is no "poi"s."""
        *rest, last = name.split()
        if last in PLURAL_ONLY:
            return name
        return " ".join([*rest, next((word for word in singulars(last) if word in self.words), last)])

    def _key(self, name: str) -> str:
        """The same for names that differ in spacing, accents, plurals or listed spelling variants."""
        return name if name in PLURAL_ONLY else "".join(map(self.word_key, name.split()))

    def _word_key(self, word: str) -> str:
        return "".join(self._stems.get(part, part) for part in map(stem, words_of(word)))

    def _index(self, items: list[WordListItem]) -> tuple[dict[str, str], list[LineError]]:
        """A name's own line outranks a line that has it as an alias; otherwise the first line wins."""
        owners: dict[str, WordListItem] = {}
        for item in items:
            owners.setdefault(self.key(item.name), item)
        collisions = []
        for item in items:
            entry = owners[self.key(item.name)]
            for alias in item.aliases:
                owner = owners.setdefault(self.key(alias), entry)
                if owner is not entry:
                    problem = f'"{alias}" already belongs to "{owner.name}" ({owner.file}, line {owner.line}).'
                    collisions.append(LineError(item.file, item.line, f"{problem} Keep it in one place."))
        return {key: item.name for key, item in owners.items()}, collisions

    def _add_own(self, items: list[WordListItem]) -> None:
        """A user's line adds aliases to the entry that has its name. A bundled entry among them comes whole."""
        own, collisions = self._index(items)
        if collisions:
            raise collisions[0]
        extended = {item.name: self.find(item.name) or item.name for item in items if item.aliases}
        for item in items:
            if any(self.find(alias) == extended[item.name] == alias for alias in item.aliases):
                extended[item.name] = item.name  # `scallion = green onion` says which name is wanted.
        own = {key: extended.get(name, name) for key, name in own.items()}
        own = {key: own.get(self.key(name), name) for key, name in own.items()}
        if own:
            self.foods = {key: own.get(self.key(name), name) for key, name in self.foods.items()} | own


@cache
def bundled_lexicon() -> Lexicon:
    return Lexicon(bundled_texts(), {})


def lexicon_of(bundled: Texts, own: Texts) -> Lexicon:
    """Today's bundled lists are indexed once, for all vocabularies that add none."""
    return bundled_lexicon() if not own and bundled == bundled_texts() else Lexicon(bundled, own)


def any_of(entries: Iterable[str]) -> str:
    """A pattern for the longest of a list's entries. That of an empty list matches nothing."""
    return "|".join(map(re.escape, sorted(entries, key=lambda entry: (-len(entry), entry)))) or "(?!)"


def _items_by_list(texts: Texts) -> dict[str, list[WordListItem]]:
    items: dict[str, list[WordListItem]] = defaultdict(list)
    for file in sorted(texts):
        items[list_name(file)] += read_items(file, texts[file])
    return items


class Foods:
    """The names that a parser must keep whole: the listed foods, and those that a curator has named."""

    def __init__(self, lexicon: Lexicon, curated: Iterable[str] = ()) -> None:
        self._key = lexicon.key
        self.keys = {*lexicon.foods, *map(lexicon.key, curated)}

    def __contains__(self, name: str) -> bool:
        return self._key(name) in self.keys

    def is_in(self, name: str) -> bool:
        """Whether the name ends in a food, or has one among its words."""
        return self.ends(name) or any(word in self for word in name.split())

    def ends(self, name: str) -> bool:
        """Whether the name is a food, or its last words are."""
        while name and name not in self:
            name = name.partition(" ")[2]
        return bool(name)
