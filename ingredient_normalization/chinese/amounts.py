"""Find the amounts in Chinese text, without biting into 五花肉 or 三杯鸡, and say how much they are."""

import re
from collections.abc import Collection
from functools import lru_cache
from itertools import pairwise

from ingredient_normalization.amounts import LENGTHS, NO_AMOUNT, UNITS, Amount, between, number_in
from ingredient_normalization.words.lexicon import Lexicon, any_of

NUMERAL = "[零一二两三四五六七八九十百千半几数]"
DIGITS = r"\d+(?:[./又]\d+)*%?"
SIZE = "大小中满平整"
TO = "[-~至到x]"
AND_A_HALF = "半(?!斤|成品|肥|瘦|熟|生(?![抽粉姜菜])|干|甜|脱脂|固|透明)"
ONES = {**{numeral: value for value, numeral in enumerate("零一二三四五六七八九")}, "两": 2}
TENS = {"十": 10, "百": 100, "千": 1000}
NEIGHBOURS = re.compile("(.*?)(一[二两]|[二两]三|三四|四五|五六|六七|七八|八九)(.*)")  # 七八根 is seven or eight.
NO_QUANTITIES = LENGTHS | {"寸", "度", "倍", "元", "人份", "人量"}


class Amounts:
    def __init__(self, lexicon: Lexicon, foods: Collection[str]) -> None:
        self._foods = foods
        latin = any_of(unit for unit in lexicon.entries("en/units").union(UNITS) if unit.isascii())
        unit = rf"(?:[{SIZE}]{{0,2}}(?:{any_of(lexicon.entries('zh/units'))})|(?:{latin})s?(?![a-z]{{2}}))"
        count = rf"(?:{NUMERAL}分之{NUMERAL}|[大小]?半|{NUMERAL}{{1,5}}(?:{TO}{NUMERAL}{{1,4}})?|(?<![a-z])n)"
        digits = rf"x?{DIGITS}(?:{TO}{{1,3}}{DIGITS})*"
        measured = rf"[多来]?{unit}(?:{AND_A_HALF})?"
        self._loose_unit = re.compile(rf"(?<=\d) (?={unit})")
        self._twice = re.compile(rf"(?<=\d|{NUMERAL})({unit}) ?(?:或者?|[-~至到]) ?(?=(?:{DIGITS}|{NUMERAL}+)\1)")
        self._amount = re.compile(
            rf"{digits}(?:{measured})?|{count}{measured}|{NUMERAL}分之{NUMERAL}"
            rf"|{any_of(lexicon.entries('zh/amounts'))}"
        )
        self._parts = re.compile(rf"({digits}|{count})[多来]?({unit})(半)?")
        self._leading_unit = re.compile(unit)
        self._value = lru_cache(maxsize=10_000)(self._value_uncached)

    def joined(self, text: str) -> str:
        """`text` with each amount in one piece: "1 tsp盐", "1 1/2杯", "10 - 15克", "一个或两个"."""
        if " " in text:
            text = self._loose_unit.sub("", re.sub(r"(?<=\d) ?([-~–]) ?(?=\d)", "-", text))
            text = re.sub(r"(?<=\d) (?=\d/\d)", "又", text)
        if "," in text:
            text = re.sub(r"(?<=\d),(?=\d{3}(?!\d))", "", text)
        if "分之" in text:
            text = re.sub(r"(\d+)分之(\d+)", r"\2/\1", text)
        return self._twice.sub("到", text.replace("–", "-"))

    def split(self, text: str) -> tuple[list[str], list[str]]:
        """The stretches of `text` around its amounts, and the amounts."""
        stretches, amounts = [], []
        start = position = 0
        while match := self._amount.search(text, position):
            end = self._end_of_amount(text, match.start(), match.end())
            if end > match.start():
                stretches.append(text[start : match.start()])
                amounts.append(text[match.start() : end])
                start = end
            position = max(end, match.start() + 1)
        return [*stretches, text[start:]], amounts

    def read(self, amounts: list[str], unnamed_start: str) -> Amount:
        """The first amount that has a unit. A bare number's unit may begin the line, as in 勺红酒3."""
        values = [
            value for value in map(self._value, amounts) if value != NO_AMOUNT and value.unit not in NO_QUANTITIES
        ]
        for value, following in pairwise([*values, NO_AMOUNT]):
            if (value.unit, following.unit) == ("斤", "两"):
                return value.plus(following.quantity or 0, "两") or value
            if value.unit:
                return value
        if values and (unit := self._leading_unit.match(unnamed_start)):
            return values[0]._replace(unit=_unit_named(unit[0]))
        return values[0] if values else NO_AMOUNT

    def _value_uncached(self, text: str) -> Amount:
        parts = self._parts.fullmatch(text)
        count, unit, half = parts.groups() if parts else (text, None, None)
        amount = _count(count)
        if half and amount.quantity:
            amount = Amount(amount.quantity + 0.5)
        return amount._replace(unit=unit and _unit_named(unit))

    def _end_of_amount(self, text: str, start: int, end: int) -> int:
        """Where the amount really ends: 三杯鸡 has none, and in 200包菜 or 2大蒜 it is the number alone."""
        if self._food_spans(text, range(max(0, start - 4), start + 1), end):
            return start
        for cut in range(end - 1, start, -1):
            if text[cut].isascii():
                break
            rest = text[end:]
            is_whole = rest in self._foods and (len(rest) > 1 or not text[start].isdigit())
            if rest and not is_whole and text[cut:] in self._foods:
                return cut
        return end

    def _food_spans(self, text: str, starts: range, end: int) -> bool:
        ends = range(end, min(len(text), end + 5) + 1)
        return any(text[start:stop] in self._foods for start in starts for stop in ends)


def _unit_named(text: str) -> str:
    """Weights and standard volumes get their English names. Other measure words stay as written."""
    bare = text.lstrip(SIZE)
    return UNITS.get(bare) or UNITS.get(bare.removesuffix("s")) or text


def _count(text: str) -> Amount:
    if neighbours := NEIGHBOURS.fullmatch(text):
        before, (first, second), after = neighbours[1], list(neighbours[2]), neighbours[3]
        text = f"{before}{first}{after}到{before}{second}{after}"
    low, *others = re.split("[-~至到]+", text.removeprefix("x").partition("x")[0])
    if (quantity := _number(low)) is None:
        return NO_AMOUNT
    return between(quantity, high) if others and (high := _number(others[0])) else Amount(quantity)


def _number(text: str) -> float | None:
    """The value of 1又1/2, 三分之一, 小半 or 二百五."""
    if text[:1].isdigit():
        parts = [number_in(part) for part in text.split("又")]
        return None if None in parts else sum(filter(None, parts), 0.0)
    if text.endswith("半"):
        return 0.5
    below, is_fraction, above = text.partition("分之")
    if is_fraction:
        numerator, denominator = _whole_number(above), _whole_number(below)
        return numerator / denominator if numerator and denominator else None
    return _whole_number(text)


def _whole_number(text: str) -> float | None:
    """A last digit stands one place below the one before it: 二百五 is 250, and 二百零五 is 205."""
    total, digit, place = 0.0, 0, 10
    for numeral in text:
        if numeral in TENS:
            place = TENS[numeral]
            total, digit = total + (digit or 1) * place, 0
        elif numeral in ONES:
            digit, place = ONES[numeral], place if ONES[numeral] else 10
        else:
            return None  # 几, 数 and 适量
    return total + digit * place / 10 or None
