"""Read the amount from the same tokens as the names, so "6 cloves" has no unit and "5 spice powder" no quantity."""

from functools import lru_cache

from ingredient_normalization.amounts import LENGTHS, MEASURES, NO_AMOUNT, UNITS, Amount, between, number_in
from ingredient_normalization.english.phrases import (
    COMMA,
    DESCRIPTOR,
    FOOD,
    FORM,
    LINK,
    NOTE,
    NUMBER,
    PREPARATION,
    UNIT,
    WORD,
    Token,
)
from ingredient_normalization.words.lexicon import Lexicon
from ingredient_normalization.words.spelling import singulars

COUNTING = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
WHOLE_NUMBERS = {word: number for number, word in enumerate(COUNTING.split(), start=1)}
WHOLE_NUMBERS |= {"eighteen": 18, "twenty": 20, "thirty": 30, "forty": 40, "fifty": 50}
FRACTIONS = {"half": 1 / 2, "third": 1 / 3, "thirds": 1 / 3, "quarter": 1 / 4, "quarters": 1 / 4, "eighth": 1 / 8}
DOZEN = ("dozen", "doz")
ARTICLES = ("a", "an")
REMAINDERS = {"pound ounce": 16, "kilogram gram": 1000}  # Below these
SIGNS = {"plus": 1, "+": 1, "and": 1, "&": 1, "minus": -1, "less": -1}
NO_UNITS = frozenset({"each", "ea", "count", "ct", "couple", *DOZEN, *WHOLE_NUMBERS, *FRACTIONS})
UNITS_AFTER_NAMES = frozenset({"clove", "sprig", "stalk", "slice", "wedge"})  # "3 garlic cloves"
END = Token("", NOTE)


class AmountReader:
    def __init__(self, lexicon: Lexicon) -> None:
        self._listed = lexicon.entries("en/units") | lexicon.entries("en/forms")
        self._find = lexicon.find
        self.unit = lru_cache(maxsize=10_000)(self._unit)

    def read(self, tokens: list[Token], names: tuple[str, ...]) -> Amount:
        """The amount before the name, else one that follows it at once, as in "Flour - 200 g"."""
        tokens = [*tokens, END, END, END]
        is_after_name = False
        for index, (text, role) in enumerate(tokens):
            if role is FOOD and not is_after_name and (unit := self._unit_inside(text)):
                return Amount(unit=unit)
            if role is FOOD or role is WORD:
                is_after_name = True
            elif is_after_name and role in (NOTE, PREPARATION):
                break
            elif (amount := self._amount_at(tokens, index, names)) is not None:
                if not is_after_name or _can_follow_name(amount, tokens[index + 1]):
                    return amount
            elif role in (UNIT, FORM) and not is_after_name and text not in names and (unit := self.unit(text)):
                return Amount(unit=unit)  # "pinch of salt"
        return NO_AMOUNT

    def _amount_at(self, tokens: list[Token], start: int, names: tuple[str, ...]) -> Amount | None:
        if tokens[start].text in ARTICLES:
            return self._one(tokens, start + 1, names)
        quantity, end = _quantity_at(tokens, start)
        if quantity is None:
            return None
        amount = Amount(quantity)
        if tokens[end].text in ("to", "or"):
            high, after = _quantity_at(tokens, end + 1)
            if high is not None and not self._is_package_size(tokens, after, high / (quantity or 1)):
                amount, end = between(quantity, high), after
        unit, end = self._unit_at(tokens, end, names)
        amount = Amount(amount.quantity, amount.quantity_max, unit)
        return self._with_second_amount(amount, tokens, end) if unit else amount

    def _one(self, tokens: list[Token], start: int, names: tuple[str, ...]) -> Amount | None:
        """An article counts one in "a pinch" and "an egg", but not in "a few", "a little" or "a half"."""
        following = tokens[start].text
        if following in ("few", "little", "couple", "bit", "lot") or following in FRACTIONS or following in DOZEN:
            return None
        return Amount(1.0, None, self._unit_at(tokens, start, names)[0])

    def _is_package_size(self, tokens: list[Token], index: int, ratio: float) -> bool:
        """No one offers a range as wide as that of "1 - 14 oz can"."""
        return ratio > 2 and self.unit(tokens[index].text) in MEASURES and tokens[index + 1].role is UNIT

    def _unit_at(self, tokens: list[Token], start: int, names: tuple[str, ...]) -> tuple[str | None, int]:
        """The unit of a quantity, and where it ends. Sizes are passed over: "2 large 14-ounce cans"."""
        is_size = False
        for index in range(start, len(tokens)):
            text, role = tokens[index]
            if role is NUMBER:
                is_size = "%" not in text
            elif role is UNIT or role is FORM:
                unit = None if text in names else self.unit(text)
                if unit and not (is_size and (unit in MEASURES or unit in LENGTHS)):
                    return unit, index + 1
            elif role is FOOD or role is WORD:
                return self._unit_inside(text) or self._unit_after_name(tokens, index), index
            elif role not in (DESCRIPTOR, PREPARATION, LINK, COMMA) and not is_size:
                break
        return None, start

    def _unit_inside(self, food: str) -> str | None:
        """The lists know "clove of garlic" and "stick celery" as names. "Pound cake" and "rib roast" have no unit."""
        first, _, rest = food.partition(" ")
        if not (rest and (unit := self.unit(first)) and self._find(rest.removeprefix("of "))):
            return None
        return None if (self._find(food) or food).startswith((first, unit)) else unit

    def _unit_after_name(self, tokens: list[Token], index: int) -> str | None:
        while tokens[index + 1].role in (FOOD, WORD, UNIT, FORM):
            index += 1
        text, role = tokens[index]
        unit = self.unit(text.rpartition(" ")[2])
        return unit if unit in UNITS_AFTER_NAMES and (role is not FOOD or text.startswith("garlic")) else None

    def _with_second_amount(self, amount: Amount, tokens: list[Token], index: int) -> Amount:
        """Add up "1 cup plus 2 tablespoons" and "1 lb 4 oz", and make a range of "500 g to 1 kg"."""
        link = tokens[index].text
        quantity, end = _quantity_at(tokens, index + (link in SIGNS or link == "to"))
        if not (quantity and amount.quantity):
            return amount
        unit = self.unit(tokens[end].text)
        if link == "to":
            total = Amount(amount.quantity, None, amount.unit).plus(quantity, unit)
            high = round(total.quantity - amount.quantity, 9) if total and total.quantity else 0
            return amount._replace(quantity_max=high) if high > amount.quantity else amount
        is_remainder = amount.quantity % 1 == 0 and quantity < REMAINDERS.get(f"{amount.unit} {unit}", 0)
        if link in SIGNS or is_remainder:
            return amount.plus(SIGNS.get(link, 1) * quantity, unit) or amount
        return amount

    def _unit(self, text: str) -> str | None:
        """A unit's name in the singular, or None if the word is no unit."""
        for form in (text, *singulars(text)):
            if form in UNITS or form in self._listed:
                return None if form in NO_UNITS else UNITS.get(form, form)
        return None


def _can_follow_name(amount: Amount, following: Token) -> bool:
    """The 2 of "eggs x2" is an amount, while the numbers of "tortillas, 8 inch" and "pimm's no 1 cup" seldom are."""
    return amount.unit not in LENGTHS if amount.unit else following is END or following.role is COMMA


def _quantity_at(tokens: list[Token], index: int) -> tuple[float | None, int]:
    """The value of "1 1/2", "one and a half", "two thirds" or "2 dozen", and where it ends."""
    text, role = tokens[index]
    if text in DOZEN:
        return 12.0, index + 1
    if role is FOOD or (value := _value(text)) is None:
        return None, index
    index += 1
    following = tokens[index].text
    if following in ("and", "&"):
        end = index + 1 + (tokens[index + 1].text in ARTICLES)
        if 0 < (fraction := _value(tokens[end].text) or 0) < 1:
            value, index = value + fraction, end + 1
    elif text.isdigit() and "/" in following and 0 < (fraction := _value(following) or 0) < 1:
        value, index = value + fraction, index + 1
    elif text in WHOLE_NUMBERS and following in FRACTIONS:
        value, index = value * FRACTIONS[following], index + 1
    end = index + (tokens[index].text in ARTICLES)
    return (value * 12, end + 1) if tokens[end].text in DOZEN else (value, index)


@lru_cache(maxsize=10_000)
def _value(text: str) -> float | None:
    above, _, below = text.partition("-")
    if above in WHOLE_NUMBERS and (not below or below in FRACTIONS):
        return WHOLE_NUMBERS[above] * FRACTIONS.get(below, 1.0)
    return FRACTIONS.get(text) or number_in(text)
