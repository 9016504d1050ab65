"""From an ingredient line to the names in it, as written. Headings, labels and brackets are alike in any language."""

import re
from collections.abc import Iterable
from itertools import chain

from ingredient_normalization.chinese.parser import ChineseParser
from ingredient_normalization.english.parser import EnglishParser
from ingredient_normalization.reading import Reading
from ingredient_normalization.utensils import Utensils
from ingredient_normalization.words.cleaning import HAN, clean, is_chinese
from ingredient_normalization.words.lexicon import Foods, Lexicon

LONGEST_LINE = 600  # Beyond this it is prose, and reading on would only cost time.
INNERMOST_BRACKETS = re.compile(r"\(([^()]*)\)")
COLON = re.compile(r"(?<!\d):|:(?!\d)")
DIGIT = re.compile(r"\d")
STARTS_WITH_AMOUNT = re.compile(r"\d++(?![.、)]\D)")  # But "1. Dough:" is numbered.
HEADING_MARKS = re.compile(r"\s*(?:[#＃]|[-=*_—~●■◆]{2,}[^\d]*[-=*_—~●■◆]{2}\s*$|[【［][^【】［］]*[】］]\s*$)")
ALTERNATIVES = re.compile(r"\b(?:or|etc|such as|like|e\.?g)\b|[/或等如]")
HEADING = Reading(heading=True)


class LineParser:
    def __init__(self, lexicon: Lexicon, curated: Iterable[str] = ()) -> None:
        self._foods = Foods(lexicon, curated)
        self._english = EnglishParser(lexicon, self._foods)
        self._chinese = ChineseParser(lexicon, self._foods)
        self._sections = lexicon.sections
        self._key = lexicon.key
        self._generic = set(map(lexicon.key, lexicon.entries("en/generic") | lexicon.entries("zh/generic")))
        self._utensils = Utensils(lexicon, self._foods)
        self._equipment = lexicon.entries("en/equipment")
        self._headings = lexicon.entries("en/headings")
        self._heading_endings = tuple(lexicon.entries("zh/headings"))

    def parse(self, line: str) -> Reading:
        line = line[:LONGEST_LINE]
        text = clean(line)
        if (HEADING_MARKS.match(line) and not DIGIT.search(text)) or (text in self._sections and _is_capitalised(line)):
            return HEADING
        readings = [self._read(part.strip()) for part in (text.split("\n") if is_chinese(text) else [text])]
        names = dict.fromkeys(name for reading in readings for found in reading.names for name in self._settle(found))
        if utensils := [name for name in names if name in self._utensils]:
            names = dict.fromkeys(name for name in names if name not in utensils)
            if not names:
                return HEADING
        attributes = dict.fromkeys(word for reading in readings for word in reading.attributes) if names else ()
        return Reading(tuple(names), tuple(attributes), all(reading.heading for reading in readings))

    def _settle(self, name: str) -> tuple[str, ...]:
        """Read a name again until nothing more comes off, so that a name always reads as itself."""
        if name in self._foods:
            return (name,)
        again = self._read(clean(name)).names
        if again == (name,):
            return again
        return tuple(settled for part in again if len(part) < len(name) for settled in self._settle(part))

    def _read(self, text: str) -> Reading:
        text = text.replace("\n", " ")
        if not text[:1].isdigit() and text in self._foods:
            return Reading((text,))
        main, asides = _without_brackets(text)
        if self._is_heading(main):
            return HEADING
        label, *rest = COLON.split(main, maxsplit=1)
        if rest and label.strip() in self._equipment:
            return HEADING
        parts = [label, *rest] if DIGIT.search(label) and not is_chinese(label) else [*rest, label]
        return self._first_with_food(parts, asides)

    def _is_heading(self, text: str) -> bool:
        if STARTS_WITH_AMOUNT.match(text) or (DIGIT.search(text) and not text.endswith(":")):
            return False
        if is_chinese(text):
            return text.endswith((":", *self._heading_endings)) and text not in self._foods
        return text.endswith(":") or text in self._headings or (text.startswith("for ") and ":" not in text)

    def _first_with_food(self, parts: list[str], asides: list[str]) -> Reading:
        """A label or a bracket names the food only where the rest of the line does not."""
        readings = (self._by_language(part) for part in parts)
        named = [reading for reading in readings if reading.names]
        if len(named) > 1 and not self._is_known(named[0]) and self._is_known(named[1]) and is_chinese(parts[1]):
            return named[1]
        if named and self._is_generic(named[0]) and (meant := self._foods_meant(asides)):
            return meant
        if named and not (self._is_section(named[0]) and not DIGIT.search("".join(parts))):
            return named[0]
        inside = [reading for reading in map(self._by_language, asides) if reading.names]
        return next(chain(filter(self._is_known, inside), named, inside), Reading())

    def _is_generic(self, reading: Reading) -> bool:
        return all(self._key(name) in self._generic for name in reading.names)

    def _foods_meant(self, asides: list[str]) -> Reading | None:
        """The listed foods of a bracket. Alternatives and examples leave the choice open."""
        readings = (self._by_language(aside) for aside in asides if not ALTERNATIVES.search(aside))
        return next((reading for reading in readings if reading.names and self._is_known(reading)), None)

    def _is_section(self, reading: Reading) -> bool:
        """As in "Spices (cumin, mace)"."""
        return all(name in self._sections for name in reading.names)

    def _is_known(self, reading: Reading) -> bool:
        return all(name in self._foods for name in reading.names)

    def _by_language(self, text: str) -> Reading:
        if not is_chinese(text):
            return self._english.parse(text)
        reading = self._chinese.parse(text)
        if reading.names and not any(HAN.search(name) for name in reading.names):
            return self._english.parse(HAN.sub(" ", text))  # "适量 cream cheese"
        return reading


def _is_capitalised(line: str) -> bool:
    """A bare "Sauce" heads a section, while "sauce" is a name."""
    return line.strip()[:1].isupper() or line.isupper()


def _without_brackets(text: str) -> tuple[str, list[str]]:
    """The text outside brackets, and the texts inside them. A bracket that was never closed runs to the end."""
    asides: list[str] = []
    while found := INNERMOST_BRACKETS.findall(text):
        asides += found
        text = INNERMOST_BRACKETS.sub(" ", text)
    text, _, unclosed = text.partition("(")
    return text.replace(")", " ").strip(), [*asides, unclosed] if unclosed else asides
