"""Tell the cook's remarks from ingredients, and undo the wordings that some sites give to theirs."""

import re

from ingredient_normalization.words.lexicon import Lexicon, any_of

# Only a verb stands before these, in "heat the oven" and "grate it".
COMMAND = re.compile(
    r"(?!(?:all|half|of|from|for|to|plus|and|or|with|on|in|just|only|use|juice|zest) )[a-z]+ (?:the|them|it) "
)
QUALIFIED_OUNCES = re.compile(r"\b(?:ounces?|oz)\.?,? (weight|fluid)\b")
SPACED_THOUSANDS = re.compile(r"^(\d{1,2}) (?=000 ?(?:g|ml)\b)")
METRIC_RANGE = re.compile(r"^(\d+ ?(?:g|ml)) ?[-–] ?(?=[\d.]+ ?(?:kg|l)\b)")
PERCENT = re.compile(r"(?<=\d)[ -]?percent(?:-fat)?\b")


class Remarks:
    def __init__(self, lexicon: Lexicon) -> None:
        self._opening = re.compile(rf"(?:{any_of(lexicon.entries('en/remarks'))})(?![^ ,])")
        self._purpose = re.compile(rf"(?:{any_of(lexicon.entries('en/purposes'))}),? (?!(?:the|and|or|with) )")

    def is_remark(self, text: str) -> bool:
        """A line such as "also called magret" or "heat the oven". A label may introduce foods after all."""
        return ":" not in text and bool(self._opening.match(text) or COMMAND.match(text))

    def after_purpose(self, text: str) -> str | None:
        """What follows a purpose that stands in the amount's place: "for frying vegetable oil"."""
        purpose = self._purpose.match(text)
        return text[purpose.end() :] if purpose and not text.endswith(":") else None


def in_usual_words(text: str) -> str:
    """Rewrite "8 ounces, fluid milk", "1 000 g", "500g-1kg" and "2 percent milk"."""
    if "weight" in text or "fluid" in text:
        text = QUALIFIED_OUNCES.sub(lambda found: "ounce" if found[1] == "weight" else "fluid ounce", text)
    text = METRIC_RANGE.sub(r"\1 to ", SPACED_THOUSANDS.sub(r"\1", text)) if "00" in text or "0g" in text else text
    return PERCENT.sub("%", text) if "percent" in text else text
