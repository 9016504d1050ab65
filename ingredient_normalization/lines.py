"""From a line to its amount and its names, as written. Headings, labels and brackets are alike in any language."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, filterfalse

from ingredient_normalization.amounts import NO_AMOUNT, Amount
from ingredient_normalization.chinese.parser import ChineseParser
from ingredient_normalization.english.parser import EnglishParser
from ingredient_normalization.english.remarks import Remarks
from ingredient_normalization.non_foods import NonFoods
from ingredient_normalization.parsed_line import ParsedLine
from ingredient_normalization.words.cleaning import HAN, clean, is_chinese
from ingredient_normalization.words.lexicon import Foods, Lexicon

LONGEST_LINE = 600  # Beyond this it is prose, and reading on would only cost time.
CACHE_SIZE = 100_000  # Lines or names, at about 40 MB a cache
INNERMOST_BRACKETS = re.compile(r"\(([^()]*)\)")
COLON = re.compile(r"(?<!\d):|:(?!\d)")
DIGIT = re.compile(r"\d")
STARTS_WITH_AMOUNT = re.compile(r"\d++(?![.、)]\D)")  # But "1. Dough:" is numbered.
HEADING_MARKS = re.compile(r"\s*(?:[#＃]|[-=*_—~●■◆]{2,}[^\d]*[-=*_—~●■◆]{2}\s*$|[【［][^【】［］]*[】］]\s*$)")
ALTERNATIVES = re.compile(r"\b(?:or|etc|such as|like|e\.?g)\b|[/或等如]")
OFFERED = re.compile(r"\s*(?:or\b|或者?)")
FOOTNOTE = re.compile(r"\s*\*+[A-Za-z]\S*(?: \S+){9}")
BRACKET_AFTER_AMOUNT = re.compile(r"([^()]*)\(([^()\d]+)\) ?(?:[,;\d]|per |for |about )")
# What scrapers leave in a line: an advertisement's label, a program's word for no value, a broken tag.
LEFTOVERS = re.compile(r"ADVERTISEMENT|[Aa]dvertisement|None\b(?! such| Such)|null\b|undefined|epi:recipe[Ll]ink")
CAPITAL_T = re.compile(r"T(?<![^\d ¼½¾⅓⅔]T)(?=[. ]|[^\x00-\u2fff])")  # A tablespoon, where "t" is a teaspoon
HEADING = ParsedLine(heading=True)


class LineParser:
    def __init__(self, lexicon: Lexicon, curated: Iterable[str] = ()) -> None:
        self._foods = Foods(lexicon, curated)
        self._english = EnglishParser(lexicon, self._foods)
        self._chinese = ChineseParser(lexicon, self._foods)
        self._sections = lexicon.sections
        self._key = lexicon.key
        self._generic = set(map(lexicon.key, lexicon.entries("en/generic") | lexicon.entries("zh/generic")))
        self._non_foods = NonFoods(lexicon, self._foods)
        self._remarks = Remarks(lexicon)
        self._settled = lru_cache(maxsize=CACHE_SIZE)(self._settled_uncached)
        self._parse = lru_cache(maxsize=CACHE_SIZE)(self._parse_uncached)
        self._equipment = lexicon.entries("en/equipment")
        self._headings = lexicon.entries("en/headings")
        self._heading_endings = tuple(lexicon.entries("zh/headings"))

    def parse(self, line: str) -> ParsedLine:
        """Readings are remembered, so a build's dataset finds those that its vocabulary made."""
        return self._parse(line[:LONGEST_LINE])

    def _parse_uncached(self, line: str) -> ParsedLine:
        text = clean(LEFTOVERS.sub(" ", CAPITAL_T.sub("tbsp", line) if line[:1].isnumeric() else line))
        if self._is_set_apart(line, text):
            return HEADING
        parts = text.split("\n") if is_chinese(text) else [text]
        parsed = self._read(text) if len(parts) == 1 else _together([self._read(part.strip()) for part in parts])
        if self._is_equipment(parsed):
            return HEADING
        names = tuple(dict.fromkeys(chain.from_iterable(map(self._settled, parsed.names))))
        if not names:
            return ParsedLine(heading=parsed.heading, amount=parsed.amount)
        alternatives = self._alternatives(parsed.alternatives) if parsed.alternatives else ()
        return ParsedLine(names, tuple(dict.fromkeys(parsed.attributes)), False, parsed.amount, alternatives)

    def _is_set_apart(self, line: str, text: str) -> bool:
        """Whether marks or capitals make it a heading or a footnote, or it was nothing but leftovers."""
        if not text:
            return bool(LEFTOVERS.search(line))
        if text in self._sections:
            return _is_capitalised(line) or bool(HEADING_MARKS.match(line))
        return bool(FOOTNOTE.match(line) or (HEADING_MARKS.match(line) and not DIGIT.search(text)))

    def _is_equipment(self, parsed: ParsedLine) -> bool:
        """Whether it names a utensil, and no food beside it."""
        names, others, non_foods = parsed.names, parsed.alternatives, self._non_foods
        if others and not parsed.amount.unit and non_foods.shares_a_utensil(names[0], others[-1]):
            return True
        if not any(map(non_foods.is_utensil, names + others)):
            return False
        return not any(is_chinese(name) or self._foods.is_in(name) for name in filterfalse(non_foods.is_utensil, names))

    def _alternatives(self, written: Iterable[str]) -> tuple[str, ...]:
        """Not all that follows "or" is a food: "or more", "or other brand"."""
        names = chain.from_iterable(map(self._settled, written))
        return tuple(dict.fromkeys(name for name in names if is_chinese(name) or self._foods.is_in(name)))

    def _settled_uncached(self, name: str) -> tuple[str, ...]:
        """Read a name again until nothing more comes off, so that a name always reads as itself."""
        if name in self._foods:
            return (name,)
        if self._non_foods.is_utensil(name) or self._non_foods.says_nothing(name):
            return ()
        again = self._read(clean(LEFTOVERS.sub(" ", name))).names
        if again == (name,):
            return again
        return tuple(stable for part in again if len(part) < len(name) for stable in self._settled(part))

    def _read(self, text: str) -> ParsedLine:
        text = text.replace("\n", " ")
        if not text[:1].isdigit():
            if text in self._foods:
                return ParsedLine((text,))
            if food := self._food_after_purpose(text):
                return food
        main, bracketed = _without_brackets(text) if "(" in text or ")" in text else (text, [])
        if self._is_heading(main):
            return HEADING
        if not bracketed and ":" not in main:  # Most lines
            return self._by_language(main)
        label, *rest = COLON.split(main, maxsplit=1) if ":" in main else [main]
        if rest and label.strip() in self._equipment:
            return HEADING
        parts = [label, *rest] if rest and DIGIT.search(label) and not is_chinese(label) else [*rest, label]
        results = [self._by_language(part) for part in parts]
        if not rest and not bracketed:
            return results[0]
        found = self._food_in_place_of_name(text) or self._first_with_food(results, parts, bracketed)
        alternatives = (*found.alternatives, *self._offered(bracketed)) if found.names else ()
        return found._replace(amount=self._amount(results, bracketed), alternatives=alternatives)

    def _food_after_purpose(self, text: str) -> ParsedLine | None:
        """As in "to serve basmati rice"; but "for dipping sauce" is a heading."""
        rest = self._remarks.after_purpose(text)
        parsed = self._read(rest) if rest else ParsedLine()
        return parsed if any(map(self._foods.is_in, parsed.names)) and not self._is_section(parsed) else None

    def _food_in_place_of_name(self, text: str) -> ParsedLine | None:
        """As in "16 large (shrimp), 4 per person"."""
        match = BRACKET_AFTER_AMOUNT.match(text)
        meant = self._foods_meant([match[2]]) if match and not is_chinese(text) else None
        return meant if match and meant and not self._english.parse(match[1]).names else None

    def _offered(self, bracketed: list[str]) -> Iterator[str]:
        """The alternatives of "butter (or margarine)"."""
        for note in bracketed:
            if offer := OFFERED.match(note):
                parsed = self._by_language(note[offer.end() :])
                yield from (*parsed.names[:1], *parsed.alternatives)

    def _amount(self, results: list[ParsedLine], bracketed: list[str]) -> Amount:
        """A bracket gives the amount if the line has no other, and the bracket nothing else: "flour (200 g)"."""
        alone = (parsed for parsed in map(self._by_language, bracketed) if parsed.amount.quantity and not parsed.names)
        return _first_amount(chain(results, alone))

    def _is_heading(self, text: str) -> bool:
        if STARTS_WITH_AMOUNT.match(text):
            return False
        if self._remarks.is_remark(text):
            return True
        if DIGIT.search(text) and not text.endswith(":"):
            return False
        if is_chinese(text):
            return text.endswith((":", *self._heading_endings)) and text not in self._foods
        return text.endswith(":") or text in self._headings or (text.startswith("for ") and ":" not in text)

    def _first_with_food(self, results: list[ParsedLine], parts: list[str], bracketed: list[str]) -> ParsedLine:
        """A label or a bracket names the food only where the rest of the line does not."""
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
            english = self._english.parse(HAN.sub(" ", text))  # "适量 cream cheese"
            return english._replace(amount=parsed.amount)
        return parsed


def _first_amount(results: Iterable[ParsedLine]) -> Amount:
    return next((parsed.amount for parsed in results if parsed.amount != NO_AMOUNT), NO_AMOUNT)


def _together(results: list[ParsedLine]) -> ParsedLine:
    """Chinese sites put several foods into one line, with line breaks between them."""
    names = tuple(name for parsed in results for name in parsed.names)
    attributes = tuple(word for parsed in results for word in parsed.attributes)
    return ParsedLine(names, attributes, all(parsed.heading for parsed in results), _first_amount(results))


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
