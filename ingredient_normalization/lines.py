"""From an ingredient line to the names in it, as written. Headings, labels and brackets are alike in any language."""

import re
from collections.abc import Iterable
from itertools import chain

from ingredient_normalization.chinese.parser import ChineseParser
from ingredient_normalization.english.parser import EnglishParser
from ingredient_normalization.parsed_line import ParsedLine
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
HEADING = ParsedLine(heading=True)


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

    def parse(self, line: str) -> ParsedLine:
        line = line[:LONGEST_LINE]
        text = clean(line)
        if (HEADING_MARKS.match(line) and not DIGIT.search(text)) or (text in self._sections and _is_capitalised(line)):
            return HEADING
        results = [self._read(part.strip()) for part in (text.split("\n") if is_chinese(text) else [text])]
        names = dict.fromkeys(name for parsed in results for found in parsed.names for name in self._reparsed(found))
        if utensils := [name for name in names if name in self._utensils]:
            names = dict.fromkeys(name for name in names if name not in utensils)
            if not names:
                return HEADING
        attributes = dict.fromkeys(word for parsed in results for word in parsed.attributes) if names else ()
        return ParsedLine(tuple(names), tuple(attributes), all(parsed.heading for parsed in results))

    def _reparsed(self, name: str) -> tuple[str, ...]:
        """Read a name again until nothing more comes off, so that a name always reads as itself."""
        if name in self._foods:
            return (name,)
        again = self._read(clean(name)).names
        if again == (name,):
            return again
        return tuple(stable for part in again if len(part) < len(name) for stable in self._reparsed(part))

    def _read(self, text: str) -> ParsedLine:
        text = text.replace("\n", " ")
        if not text[:1].isdigit() and text in self._foods:
            return ParsedLine((text,))
        main, bracketed = _without_brackets(text)
        if self._is_heading(main):
            return HEADING
        label, *rest = COLON.split(main, maxsplit=1)
        if rest and label.strip() in self._equipment:
            return HEADING
        parts = [label, *rest] if DIGIT.search(label) and not is_chinese(label) else [*rest, label]
        return self._first_with_food(parts, bracketed)

    def _is_heading(self, text: str) -> bool:
        if STARTS_WITH_AMOUNT.match(text) or (DIGIT.search(text) and not text.endswith(":")):
            return False
        if is_chinese(text):
            return text.endswith((":", *self._heading_endings)) and text not in self._foods
        return text.endswith(":") or text in self._headings or (text.startswith("for ") and ":" not in text)

    def _first_with_food(self, parts: list[str], bracketed: list[str]) -> ParsedLine:
        """A label or a bracket names the food only where the rest of the line does not."""
        results = (self._by_language(part) for part in parts)
        named = [parsed for parsed in results if parsed.names]
        if len(named) > 1 and not self._is_known(named[0]) and self._is_known(named[1]) and is_chinese(parts[1]):
            return named[1]
        if named and self._is_generic(named[0]) and (meant := self._foods_meant(bracketed)):
            return meant
        if named and not (self._is_section(named[0]) and not DIGIT.search("".join(parts))):
            return named[0]
        inside = [parsed for parsed in map(self._by_language, bracketed) if parsed.names]
        return next(chain(filter(self._is_known, inside), named, inside), ParsedLine())

    def _is_generic(self, parsed: ParsedLine) -> bool:
        return all(self._key(name) in self._generic for name in parsed.names)

    def _foods_meant(self, bracketed: list[str]) -> ParsedLine | None:
        """The listed foods of a bracket. Alternatives and examples leave the choice open."""
        results = (self._by_language(note) for note in bracketed if not ALTERNATIVES.search(note))
        return next((parsed for parsed in results if parsed.names and self._is_known(parsed)), None)

    def _is_section(self, parsed: ParsedLine) -> bool:
        """As in "Spices (cumin, mace)"."""
        return all(name in self._sections for name in parsed.names)

    def _is_known(self, parsed: ParsedLine) -> bool:
        return all(name in self._foods for name in parsed.names)

    def _by_language(self, text: str) -> ParsedLine:
        if not is_chinese(text):
            return self._english.parse(text)
        parsed = self._chinese.parse(text)
        if parsed.names and not any(HAN.search(name) for name in parsed.names):
            return self._english.parse(HAN.sub(" ", text))  # "适量 cream cheese"
        return parsed


def _is_capitalised(line: str) -> bool:
    """A bare "Sauce" heads a section, while "sauce" is a name."""
    return line.strip()[:1].isupper() or line.isupper()


def _without_brackets(text: str) -> tuple[str, list[str]]:
    """The text outside brackets, and the texts inside them. A bracket that was never closed runs to the end."""
    bracketed: list[str] = []
    while found := INNERMOST_BRACKETS.findall(text):
        bracketed += found
        text = INNERMOST_BRACKETS.sub(" ", text)
    text, _, unclosed = text.partition("(")
    return text.replace(")", " ").strip(), [*bracketed, unclosed] if unclosed else bracketed
