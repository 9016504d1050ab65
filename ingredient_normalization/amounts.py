"""How much of a food a line asks for, and the numbers and units that say so in any language."""

import re
from typing import NamedTuple

GRAMS = {
    "milligram": 0.001,
    "gram": 1,
    "kilogram": 1000,
    "ounce": 28.349523125,
    "pound": 453.59237,
    "斤": 500,
    "市斤": 500,
    "两": 50,
    "钱": 5,  # As in mainland China
}
TEASPOONS = {"teaspoon": 1, "tablespoon": 3, "fluid ounce": 6, "cup": 48, "pint": 96, "quart": 192, "gallon": 768}
MILLILITERS = {"milliliter": 1, "centiliter": 10, "deciliter": 100, "liter": 1000}
LENGTHS = frozenset({"inch", "centimeter", "millimeter"})
MEASURES = frozenset({*GRAMS, *TEASPOONS, *MILLILITERS})

# Not a word list, as a vocabulary that was stored with older lists must give the same units.
SPELLINGS = {
    "milligram": "mg, mgs, milligramme, 毫克",
    "gram": "g, gr, gm, gms, grs, grm, gramme, gramm, gramo, grama, grammi, г, гр, 克, 公克",
    "kilogram": "kg, kgs, kilo, kilogramme, kilogramm, кг, 千克, 公斤",
    "ounce": "oz, ozs, 盎司, 安士",
    "pound": "lb, lbs, 磅",
    "teaspoon": "tsp, tspn, ts, t, teasp, teaspoonful, teapoon, teaspon, tea spoon, 茶匙",
    "tablespoon": "tbsp, tbs, tb, tbl, tbls, tblsp, tblspn, tbspn, tablespoonful, tablepoon, tablespon, 汤匙",
    "dessertspoon": "dessert spoon, dsp, dstspn",
    "spoon": "spoonful",
    "fluid ounce": "fl oz, floz, fl ounce, fluid oz",
    "cup": "c, cupful",
    "pint": "pt, pts",
    "quart": "qt, qts",
    "gallon": "gal",
    "milliliter": "ml, mls, cc, millilitre, мл, 毫升",
    "centiliter": "cl, centilitre, zentiliter",
    "deciliter": "dl, decilitre, deziliter",
    "liter": "l, lt, ltr, litre, litro, л, 升, 公升",
    "inch": "英寸",
    "centimeter": "cm, centimetre, 厘米, 公分",
    "millimeter": "mm, millimetre",
    "can": "tin",
    "package": "pkg, pack",
    "packet": "pkt",
    "piece": "pc, pcs",
}
UNITS = {spelling: unit for unit, others in SPELLINGS.items() for spelling in (unit, *others.split(", "))}

THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:,\d{3}){1,2}")
DECIMAL = re.compile(r"\d{0,9}[.,]?\d{1,9}")
FRACTION = re.compile(r"(\d{1,3})/([1-9]\d{0,2})")


class Amount(NamedTuple):
    """`quantity_max` is the upper end of a range. A count has no unit, and "a few sprigs" no quantity."""

    quantity: float | None = None
    quantity_max: float | None = None
    unit: str | None = None

    @property
    def grams(self) -> float | None:
        """The quantity's weight, where the unit is one."""
        if self.quantity is None or self.unit not in GRAMS:
            return None
        return round(self.quantity * GRAMS[self.unit], 3)

    def plus(self, quantity: float, unit: str | None) -> "Amount | None":
        """The sum in this amount's unit, or None if the two units measure different things."""
        for sizes in (GRAMS, TEASPOONS, MILLILITERS):
            if self.quantity and self.unit and unit and self.unit in sizes and unit in sizes:
                more = quantity * sizes[unit] / sizes[self.unit]
                total = Amount(self.quantity + more, self.quantity_max and self.quantity_max + more, self.unit)
                return total if self.quantity + more > 0 else None
        return None


NO_AMOUNT = Amount()


def number_in(text: str) -> float | None:
    """The value of "2", "1.5", "1,5", "1,000" or "3/4"."""
    if fraction := FRACTION.fullmatch(text):
        above, below = map(int, fraction.groups())
        whole, rest = divmod(above, 10)
        has_lost_its_space = whole and 0 < rest < below <= 8  # "11/2 cups"
        return whole + rest / below if has_lost_its_space else above / below
    if THOUSANDS.fullmatch(text):
        return float(text.replace(",", ""))
    return float(text.replace(",", ".")) if DECIMAL.fullmatch(text) else None


def between(low: float, high: float) -> Amount:
    """Two numbers with a dash between them: a range, or a mixed number as in "1-1/2"."""
    if high < 1 <= low:
        return Amount(low + high)
    return Amount(low, high if high > low else None)
