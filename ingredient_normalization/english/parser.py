"""Find the ingredients in an English line. Languages that have no word lists pass through here too."""

import re
from dataclasses import dataclass, field
from itertools import pairwise, takewhile

from ingredient_normalization.amounts import MEASURES, Amount
from ingredient_normalization.english.amounts import AmountReader
from ingredient_normalization.english.phrases import (
    AND,
    COMMA,
    DESCRIPTOR,
    FOOD,
    FORM,
    LINK,
    NOTE,
    NUMBER,
    OR,
    PREPARATION,
    UNIT,
    WORD,
    Role,
    Tagger,
    Token,
)
from ingredient_normalization.english.remarks import in_usual_words
from ingredient_normalization.non_foods import NonFoods
from ingredient_normalization.parsed_line import ParsedLine
from ingredient_normalization.words.lexicon import Foods, Lexicon

SEPARATORS = (COMMA, AND, OR)
NAMING = (FOOD, WORD)
WITHIN_AMOUNTS = ("to", "plus", "minus", "by")
THROWN_AWAY = ("removed", "discarded")
INSTEAD_OF_AMOUNTS = ("to taste", "as needed", "as required", "optional", "optionally")
# In "juice of 2 lemons" the cook buys lemons.
PART = r"(?:juice|zest|rind|peel|seeds|leaves|stems|kernels|pulp|flesh|segments|fronds|meat|strips?|needles)"
PART_OF_WHOLE = re.compile(rf"\b({PART})(?: (?:and|&) [a-z ]{{0,30}}?({PART}))?(?: [a-z]+ed| cut)? (?:of|from) ")
# But in "bones from 1 chicken" the part is the food.
OFFCUT = r"(?:shell|bone|head|tail|carcass|neck|giblet|liver|wing|skin|fat|dripping|yolk|white|petal|top|cob|brine)"
OFFCUT_OF_WHOLE = re.compile(rf"\b({OFFCUT}(?:e?s)?) (?:from |of (?=\d))")


@dataclass(slots=True)
class Phrase:
    """What stands between two commas or conjunctions."""

    after: Role | None = None
    tokens: list[Token] = field(default_factory=list)
    words: list[str] = field(default_factory=list)
    counted: bool = False
    has_note: bool = False
    is_note: bool = False

    @property
    def name(self) -> str:
        return " ".join(self.words)


class EnglishParser:
    def __init__(self, lexicon: Lexicon, foods: Foods) -> None:
        self._foods = foods
        self._singular = lexicon.singular
        self._amounts = AmountReader(lexicon)
        self._says_nothing = NonFoods(lexicon, foods).says_nothing
        self._tagger = Tagger(lexicon, foods)
        self._standalone = lexicon.entries("en/standalone")

    def parse(self, text: str) -> ParsedLine:
        """Read cleaned text that has no brackets."""
        text = in_usual_words(text)
        if " of " not in text and " from " not in text:
            return self._parse(text)
        if part := self._leading(PART_OF_WHOLE, text):
            whole = self._parse(text[part.end() :])
            attributes = (*filter(None, part.groups()), *whole.attributes)
            return whole._replace(attributes=attributes, amount=self._amount_of_part(part, whole))
        if offcut := self._leading(OFFCUT_OF_WHOLE, text):
            whole = self._parse(text[offcut.end() :])
            names = tuple(f"{self._singular(name)} {offcut[1]}" for name in whole.names[:1])
            return ParsedLine(names, amount=self._amount_of_part(offcut, whole))
        return self._parse(text)

    def _amount_of_part(self, part: re.Match[str], whole: ParsedLine) -> Amount:
        """That of "4 strips of bacon", else that of "juice of 2 lemons"."""
        own = self._amounts.read(self._tagger.tag(part.string[: part.end()]), whole.names)
        return own if own.quantity or not whole.amount.quantity else whole.amount

    def _leading(self, pattern: re.Pattern[str], text: str) -> re.Match[str] | None:
        """A match before which the line has named nothing."""
        match = pattern.search(text)
        return match if match and not self._parse(text[: match.start()]).names else None

    def _parse(self, text: str) -> ParsedLine:
        tokens = self._without_words_of_measure(self._tagger.tag(text))
        names, alternatives = self._names(self._series(self._phrases(tokens)))
        attributes = [word for word, role in tokens if (role is PREPARATION or role is FORM) and word not in names]
        return ParsedLine(names, tuple(attributes), False, self._amounts.read(tokens, names), alternatives)

    def _without_words_of_measure(self, tokens: list[Token]) -> list[Token]:
        """Words before a unit describe the unit: "1 metric cup water", "a mean pinch of salt"."""
        for index, (text, role) in enumerate(tokens[:-1]):
            if role is FOOD or role is NOTE or role in SEPARATORS:
                break
            if role is UNIT and index and tokens[index - 1].role is WORD:
                following = tokens[index + 1]
                if following.text == "of" or (self._amounts.unit(text) in MEASURES and following.role is FOOD):
                    return [Token(t.text, DESCRIPTOR) if t.role is WORD else t for t in tokens[:index]] + tokens[index:]
        return tokens

    def _names(self, series: list[Phrase]) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The names, and the alternatives. Of those the first counts, as the one that the author would use."""
        if len(series) < 2:
            return (series[0].name,) if series else (), ()
        names = [self._with_shared_words(phrase, series[index + 1 :]) for index, phrase in enumerate(series)]
        if choice := next((index for index, phrase in enumerate(series) if index and phrase.after is OR), 0):
            first = max((index for index in range(1, choice) if series[index].after is AND), default=0)
            offered = len(list(takewhile(lambda phrase: phrase.after is not AND, series[first + 1 :])))
            return tuple(names[: first + 1]), tuple(names[first + 1 : first + 1 + offered])
        later = (
            name if self._says_nothing(phrase.name) else self._with_shared_start(earlier, phrase)
            for name, (earlier, phrase) in zip(names[1:], pairwise(series), strict=True)
        )
        return (names[0], *later), ()

    def _phrases(self, tokens: list[Token]) -> list[Phrase]:
        phrases = [last := Phrase()]
        for token in tokens:
            if token.role not in SEPARATORS:
                last.tokens.append(token)
            elif last.tokens:
                phrases.append(last := Phrase(token.role))
            elif token.role is not COMMA:
                last.after = token.role  # ", and"
        for phrase in phrases:
            self._fill(phrase)
        for earlier, phrase in pairwise(phrases):
            if phrase.after is OR and [token.text for token in earlier.tokens[-1:]] == ["fresh"]:
                phrase.words = phrase.name.removeprefix("dried ").split()  # "fresh or dried figs"
            elif phrase.after is COMMA and phrase.words == ["ground"] and self._is_sold_ground(earlier, phrase):
                earlier.words, phrase.words = ["ground", *earlier.words], []  # "beef, ground"
        return phrases

    def _is_sold_ground(self, food: Phrase, note: Phrase) -> bool:
        return len(note.tokens) == 1 and bool(food.words) and f"ground {food.name}" in self._foods

    def _fill(self, phrase: Phrase) -> None:
        """Find a phrase's name: after its amount, and before any note."""
        kept: list[Token] = []
        dropped: list[Token] = []
        for index, token in enumerate(phrase.tokens):
            following = phrase.tokens[index + 1 : index + 2] if kept or token.role is NOTE else []
            if kept and self._ends_name(kept[-1], token, following):
                phrase.has_note = token.role is not NUMBER
                break
            if token.role in NAMING or (kept and self._is_inside_name(kept[-1], token, following)):
                kept.append(token)
            elif token.role is NOTE:
                is_before_number = bool(following) and following[0].role in (NUMBER, LINK, UNIT)
                phrase.is_note = phrase.is_note or token.text not in WITHIN_AMOUNTS or not is_before_number
            elif token.role is NUMBER:
                phrase.counted = True
            else:
                dropped.append(token)
        phrase.words = self._name_words([token.text for token in kept], dropped)
        if kept and phrase.tokens[-1].text in THROWN_AWAY and not phrase.counted:  # "cucumber, seeds removed"
            phrase.is_note = phrase.is_note or phrase.after is not None or not self._has_food(phrase)

    def _ends_name(self, last: Token, token: Token, following: list[Token]) -> bool:
        next_role = following[0].role if following else None
        if token.role is PREPARATION:
            return last.role is FOOD and next_role is not FOOD
        if token.role is UNIT:
            return next_role is NUMBER and token.text not in self._foods
        if token.role is WORD:  # "onion studded with cloves"
            return next_role is NOTE and token.text.endswith("ed") and not token.text.endswith(("seed", "weed"))
        if token.role is NUMBER:  # But not in "sweet 100 tomatoes".
            return last.role is FOOD or (next_role is not FOOD and not self._says_nothing(last.text))
        return token.role is NOTE

    def _is_inside_name(self, last: Token, token: Token, following: list[Token]) -> bool:
        """As in "cream of leek soup", "honey roasted peanuts" and "lamb rack"."""
        if token.role is LINK:
            return bool(following) and (following[0].role in NAMING or following[0].text == "the")
        if token.role is PREPARATION:
            return last.role is FOOD
        if token.role is FORM:
            return last.role is WORD and token.text in self._foods and not following
        return token.role is UNIT and (last.role is FOOD or not following)

    def _name_words(self, words: list[str], dropped: list[Token]) -> list[str]:
        """Take back a dropped word that belongs to the name after all: "6 cloves", "fresh chopped coriander"."""
        if not words:
            measures = (token.text for token in reversed(dropped) if token.role is not PREPARATION)
            return [word for word in measures if word in self._foods][:1]
        for token in dropped:
            if token.role is DESCRIPTOR and " ".join([token.text, *words]) in self._foods:
                return [token.text, *words]
        return words

    def _series(self, phrases: list[Phrase]) -> list[Phrase]:
        """The phrases that name foods, up to where the notes start."""
        series: list[Phrase] = []
        is_counted = False
        for index, phrase in enumerate(phrases):
            if not series:
                is_counted = is_counted or phrase.counted
                if phrase.words and (is_counted or not self._is_remark(phrase)):
                    series.append(phrase)
            elif series[-1].has_note or phrase.is_note or self._is_part(phrase):
                break
            elif not phrase.words:
                if self._ends_in_food(series[-1]):
                    break
            elif phrase.after is not COMMA:
                series.append(phrase)
            elif not self._has_food(series[-1]) and self._ends_in_food(phrase) and not self._is_list(phrases[index:]):
                series[-1].words += phrase.words  # "lean, smoked bacon"
                series[-1].has_note = phrase.has_note
            elif self._continues_list(series, phrases[index:]) or self._are_kinds(series[-1], phrases[index:]):
                series.append(phrase)
            elif self._says_nothing(series[-1].name):
                series[-1].words = phrase.words  # "fine, dry, unflavored crumbs"
            else:
                break
        return series

    def _is_remark(self, phrase: Phrase) -> bool:
        """Such as "for the sauce", where a site has cut a line at its comma; but "to taste salt" names salt."""
        return phrase.is_note and phrase.tokens[0].text not in INSTEAD_OF_AMOUNTS

    def _is_part(self, phrase: Phrase) -> bool:
        """As in "2 lemons, and the zest of one"."""
        text = " ".join(token.text for token in phrase.tokens)
        return phrase.after is not OR and bool(PART_OF_WHOLE.search(text))

    def _is_list(self, rest: list[Phrase]) -> bool:
        return len(rest) > 1 and rest[1].after is OR and bool(rest[1].words)

    def _are_kinds(self, first: Phrase, rest: list[Phrase]) -> bool:
        """As in "red, yellow and green peppers"."""
        ends_list = len(rest) > 1 and rest[1].after is AND and " " in rest[1].name
        return ends_list and self._says_nothing(first.name) and self._says_nothing(rest[0].name)

    def _continues_list(self, series: list[Phrase], rest: list[Phrase]) -> bool:
        """After a comma come more foods in "salt, pepper and mace", and only a note in "1 lemon, juice only"."""
        for phrase in rest:
            if not phrase.words or phrase.is_note:
                break
            if phrase.after is OR:
                return True
            if phrase.has_note:
                break
        shares_amount = any(token.text == "each" for token in series[0].tokens) or not series[0].counted
        return self._ends_in_food(rest[0]) and (rest[0].counted or shares_amount) and len(rest[0].name.split()) <= 3

    def _with_shared_words(self, phrase: Phrase, later: list[Phrase]) -> str:
        """Complete "chicken" in "chicken or beef stock", and "red" in "red and green peppers"."""
        if phrase.name in self._standalone:
            return phrase.name
        for other in reversed(later):
            words = other.name.split()
            if other.counted and self._has_food(phrase):
                continue
            for start in range(1, len(words)):
                if (name := " ".join([phrase.name, *words[start:]])) in self._foods:
                    return name
        return phrase.name if self._has_food(phrase) else self._with_borrowed_head(phrase, later)

    def _with_borrowed_head(self, phrase: Phrase, later: list[Phrase]) -> str:
        """A phrase without a food takes the next food, if that has a word of its own in the same place."""
        for other in filter(self._ends_in_food, later):
            if (name := f"{phrase.name} {other.name}") in self._foods:
                return name
            first, *rest = other.name.split()
            if _is_state(first) and not self._says_nothing(phrase.name) and not _is_state(phrase.words[-1]):
                break  # "speck or smoked bacon"
            if rest or len(other.tokens) > 1:
                return " ".join([phrase.name, *(rest or [first])])
        if later and self._says_nothing(phrase.name):  # "gold or silver luster dust"
            return " ".join([phrase.name, *later[-1].name.split()[1:]])
        return phrase.name

    def _with_shared_start(self, earlier: Phrase, phrase: Phrase) -> str:
        """Complete "juice" in "lemon zest and juice"."""
        start = earlier.name.split()[:-1]
        name = " ".join([*start, phrase.name])
        return name if start and name in self._foods else phrase.name

    def _ends_in_food(self, phrase: Phrase) -> bool:
        return self._foods.ends(phrase.name)

    def _has_food(self, phrase: Phrase) -> bool:
        return self._foods.is_in(phrase.name)


def _is_state(word: str) -> bool:
    return word == "ground" or word.endswith(("ied", "ked", "ced", "ted", "led", "ured"))
