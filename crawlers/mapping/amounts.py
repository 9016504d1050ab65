"""An ingredient's amount and unit, where a record keeps them apart from its name."""

import re
from collections.abc import Mapping
from typing import Any

from crawlers.mapping.cells import first_of, folded, text

NUMBER_KEYS = ("amount", "quantity", "qty", "requiredquantity", "value", "minvalue", "用量", "数量")
UNIT_KEYS = ("measure", "unit", "units", "unittext", "unitname", "unitcode", "measurement", "quantitytype", "单位")
# schema.org's `unitCode` is one of UN/CEFACT's Recommendation 20.
UNIT_CODES = {
    "MGM": "mg",
    "GRM": "g",
    "KGM": "kg",
    "ONZ": "oz",
    "LBR": "lb",
    "MMT": "mm",
    "CMT": "cm",
    "INH": "inch",
    "MLT": "ml",
    "CLT": "cl",
    "DLT": "dl",
    "LTR": "l",
    "G21": "cup",
    "G24": "tbsp",
    "G25": "tsp",
    "DZN": "dozen",
    **dict.fromkeys(["OZA", "OZI"], "fl oz"),
    **dict.fromkeys(["PT", "PTI", "PTL", "PTD"], "pint"),
    **dict.fromkeys(["QT", "QTI", "QTL", "QTD"], "quart"),
    **dict.fromkeys(["GLL", "GLI"], "gallon"),
    **dict.fromkeys(["C62", "H87", "EA", "NAR", "PCE", "ITEM", "<unit>"], ""),  # So many of the food itself
}
FLOAT = re.compile(r"[0-9]{1,9}\.(?:0{1,2}|[0-9]{4,})|0\.[0-9]+")  # Not 1.000, which may be a thousand


def amount_in(fields: Mapping[str, Any]) -> str:
    """Such as "1.5 cups". `fields` have folded keys. Apps write 0 where there is no amount."""
    number, unit = first_of(fields, NUMBER_KEYS), first_of(fields, UNIT_KEYS)
    written = _number(number)
    if written and (most := _number(first_of(fields, ("maxvalue", "amountmax", "maxamount", "quantitymax")))):
        written += f"-{most}" if most != written else ""
    return f"{written} {_unit(unit)}".strip()


def _number(value: Any) -> str:
    if isinstance(value, dict):  # {"value": 2, "unit": "cups"}, or one such for each system of units
        inner = (_number(part) for part in value.values() if isinstance(part, dict))
        return amount_in(folded(value)) or next(filter(None, inner), "")
    written = "" if isinstance(value, bool) else text(value) or ""
    if isinstance(value, float) or FLOAT.fullmatch(written):
        written = f"{float(written or 0):.3f}".rstrip("0").removesuffix(".")
    return "" if written == "0" else written


def _unit(value: Any) -> str:
    if isinstance(value, dict):
        value = first_of(folded(value), ("name", "abbreviation", "symbol", "text", "label"))
    written = text(value) or ""
    return UNIT_CODES.get(written, written.lower() if len(written) > 2 and written.isupper() else written)
