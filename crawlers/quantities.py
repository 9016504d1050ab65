"""Times, servings and ratings, as people write them. Each reader gives None for what it cannot read."""

import re
import unicodedata
from itertools import count

LONGEST_TEXT = 200
MOST_MINUTES = 366 * 24 * 60
MOST_SERVINGS = 10_000

NUMBER = r"[0-9]+(?:\.[0-9]+)?"
TO = r"\s*(?:[-–—~〜]|to|or|bis|à|a|tot|到|至)\s*"
RANGE = re.compile(rf"({NUMBER}){TO}{NUMBER}")
FRACTION = re.compile(r"(?:([0-9]+)[ -])?([0-9]+)[/⁄]([0-9]+)")
DATE = re.compile(r"[0-9]+([-/.])[0-9]+\1[0-9]+")
NEGATIVE = re.compile(r"^(?:pt?)?[-−]\s*[0-9]")
ENGLISH = "one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
TENS = {"twenty": 20, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "ninety": 90}
WORDS = {"half an": 0.5, "half a": 0.5, "fifteen": 15, "sixteen": 16, **TENS, **dict(zip(ENGLISH, count(1)))}
WORD = re.compile(rf"\b(?:({'|'.join(TENS)})[ -])?({'|'.join(WORDS)})\b")
CHINESE_DIGITS = {**{digit: number for number, digit in enumerate("一二三四五六七八九", start=1)}, "两": 2, "兩": 2}
CHINESE_NUMBER = re.compile("({0})?十({0})?|({0})".format(f"[{''.join(CHINESE_DIGITS)}]"))

MINUTES_IN = {
    1 / 60: r"s|secs?|sek|se[ckg][ou]nd[^\W\d]*|秒[钟鐘]?",
    1: r"m|mn|min[^\W\d]*|perc|dakika|dk|分[钟鐘間]?|분|мин[^\W\d]*|['′]",
    15: r"刻[钟鐘]?",
    60: r"h|hrs?|hs|hours?|heures?|horas?|or[ae]|std|stunden?|uur|uren|tim(?:me|mar|er?)?|hod[^\W\d]*|godz[^\W\d]*|saat"
    r"|[个個]?小?[时時]間?|[个個]?钟头|시간|ч|час[^\W\d]*",
    24 * 60: r"d|days?|tage?|jours?|d[ií]as?|giorn[oi]|dag(?:en|ar)?|天|日",
    7 * 24 * 60: r"w|weeks?|wochen?|周",
}
UNITS = [(re.compile(rf"\s*-?(?:{names})(?![a-zà-ÿа-я])"), minutes) for minutes, names in MINUTES_IN.items()]
CLOCK = re.compile(r"([0-9]+):([0-5][0-9])(?::([0-5][0-9])(?:\.[0-9]+)?)?(?![0-9])(?:\s*(min|h)[a-z]*)?")
JOINT = re.compile(r"[\s,.]*(?:and|und|et|en|[ye&])?\s*")
ABOUT = re.compile(r"\W*(?:about|approx\w*|around|ca|circa|大?约)?\W*")

PEOPLE = r"serv|people|person|pers\b|por[ctzç]|portie|parts|comensal|порци|人|份|인분"
SERVES = re.compile(rf"({NUMBER})\s*(?:{PEOPLE})|(?:serves|servings|feeds)[\s:]*(?:about\s*)?({NUMBER})")
MEASURE = re.compile(
    r"\s*-?(?:(?:k?g|gr|(?:kilo)?gram\w*|[mcd]?l|(?:milli)?lit(?:er|re)s?|oz|ounces?|fl|lbs?|pounds?|cups?|pints?"
    r"|quarts?|gallons?|tbsp|tsp|t(?:able|ea)spoons?|inch(?:es)?|in|cm|by)\b|[x×]\s*[0-9]|[\"”克斤升寸]|毫升)"
)

OUT_OF = rf"(?:/|out\s*of|of|von|sur|su|de|van|满分)\s*({NUMBER})"
RATING = re.compile(rf"({NUMBER})\s*(?:stars?|分|星)?\s*(?:(%)|\(?{OUT_OF}|(reviews?|ratings|votes?))?")
SCALE_IN_NAME = re.compile(r"(?<![0-9])(10|100)(?![0-9])|(%|percent)|out\W*of\W*([0-9]+)")


def minutes(written: str, name: str = "") -> float | None:
    """Such as `PT1H30M`, `1 hr 30 mins`, `1:30` or `30分钟`. A bare number has the unit in its field's `name`."""
    if not (text := _in_digits(re.sub(r"(?<=[1-9]),(?=[0-9]{3}\b)", "", written))):
        return None
    if re.match(r"pt?\s?[0-9]", text):  # ISO 8601, which sites also write without its T
        text = re.sub(r"(?<=[pd])t|0y", " ", text)[1:]
    text = RANGE.sub(r"\1", CLOCK.sub(_spelt_out, _without_fractions(re.sub(r"\(.*?\)", " ", text))))
    text = re.split(r"(?<=[^\W\d])(?:\s*[-–—~到至]|\s+(?:to|or|bis)\s)\s*(?=[0-9])", text)[0]  # 45 min to 1 hr
    if (bare := re.fullmatch(rf"{ABOUT.pattern}({NUMBER})\W*", text)) is not None:
        found = [float(bare[1]) * _unit_in(name)]
    else:
        found = _durations(text)
    total = max(found, default=0) if "total" in text else sum(found)
    return round(total, 2) if found and total <= MOST_MINUTES else None


def _spelt_out(clock: re.Match[str]) -> str:
    first, second, third, unit = clock.groups()
    is_minutes = not third and unit != "h" and (int(first) > 24 or (unit == "min" and int(first) > 0))
    return f"{first}m {second}s" if is_minutes else f"{first}h {second}m {third or 0}s"


def _unit_in(name: str) -> float:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name).casefold()
    if re.search(r"seconds|\b(?:secs?|s)\b|秒", words):
        return 1 / 60
    return 60 if re.search(r"hours|\b(?:hrs?|h)\b|小时", words) else 1


def _durations(text: str) -> list[float]:
    """The minutes of each run such as "1 hour and 30 minutes"; none if a number has no known unit."""
    found: list[float] = []
    end, last = 0, 0.0
    for number in re.finditer(NUMBER, text):
        follows = bool(JOINT.fullmatch(text, end, number.start()))
        units = ((match.end(), size) for unit, size in UNITS if (match := unit.match(text, number.end())))
        end, size = next(units, (number.end(), 0.0))
        if not size and not (follows and last == 60):  # As in 1h30
            return []
        size = size or 1
        if not (follows and size < last):
            found.append(0)
        found[-1] += float(number[0]) * size
        last = size
    return found


def servings(written: str) -> float | None:
    """Such as `Serves 4-6`, `2人份` or `2 dozen cookies`. A weight, a volume or a pan's size is none."""
    text = RANGE.sub(r"\1", _without_fractions(_in_digits(written)))
    text = re.sub(rf"(?:({NUMBER})\s*)?dozen", lambda match: f"{float(match[1] or 1) * 12:f}", text)
    if people := SERVES.search(text):
        many = float(people[1] or people[2])
    elif (number := re.search(NUMBER, text)) and not MEASURE.match(text, number.end()):
        many = float(number[0])
    else:
        return None
    return many if 0 < many <= MOST_SERVINGS else None


def rating(written: str, name: str = "", best: str = "") -> float | None:
    """Out of 5. Another scale must be stated: as in `8/10` or `90%`, as `best`, or in the field's `name`."""
    text = _in_digits(written).replace("\ufe0f", "")
    if re.fullmatch("[★⭐☆]+", text):
        return (len(text) - text.count("☆")) * 5 / max(len(text), 5)
    text = re.sub(r"(?:([0-9]+) )?([0-9])⁄([1-9])", _as_decimal, text)
    if not (found := RATING.search(text)) or found[4]:
        return None
    stated = re.fullmatch(NUMBER, _in_digits(best)) if best else None
    named = SCALE_IN_NAME.search(name.casefold().replace("_", " "))
    in_name = named and (named[1] or named[3] or 100)
    value, scale = float(found[1]), float((found[2] and 100) or found[3] or (stated and stated[0]) or in_name or 5)
    return round(value * 5 / scale, 6) if scale and value <= scale else None


def _in_digits(written: str) -> str:
    """In lower case, with numbers in digits and with decimal points. A date or a negative number gives ""."""
    if len(written) > LONGEST_TEXT:
        return ""
    text = " ".join(unicodedata.normalize("NFKC", re.sub("(?=[¼-¾⅐-⅞])", " ", written)).casefold().split())
    if DATE.search(text) or NEGATIVE.match(text):
        return ""
    text = WORD.sub(lambda words: str(sum(WORDS[word] for word in words.groups() if word)), text)
    text = re.sub(r"\ban (?=hour)", "1 ", text)
    text = re.sub(r"([0-9]+) (hours? )?and (?:a half|0\.5)", lambda half: f"{half[1]}.5 {half[2] or ''}", text)
    text = re.sub(r"(?:([0-9]+)[个個])?半", lambda half: f"{half[1] or 0}.5", CHINESE_NUMBER.sub(_from_chinese, text))
    return re.sub(r"(?<![\w.])\.(?=[0-9])", "0.", re.sub(r"(?<=[0-9]),(?=[0-9])", ".", text))


def _from_chinese(number: re.Match[str]) -> str:
    tens, ones, alone = (CHINESE_DIGITS.get(digit, 0) for digit in number.groups(""))
    is_range = number.string[number.end() : number.end() + 1] in CHINESE_DIGITS  # 两三 is two or three.
    return f"{alone or (tens or 1) * 10 + ones}{'-' * is_range}"


def _without_fractions(text: str) -> str:
    """`1 1/2` and `3/4` become decimals, and `4/6` or `10/15` a range."""
    return FRACTION.sub(lambda each: _as_decimal(each) if _is_fraction(each) else each[0].replace("/", "-"), text)


def _is_fraction(match: re.Match[str]) -> bool:
    return f"{match[2]}/{match[3]}" in ("1/2", "1/3", "2/3", "1/4", "3/4", "1/8")


def _as_decimal(fraction: re.Match[str]) -> str:
    return f"{int(fraction[1] or 0) + int(fraction[2]) / int(fraction[3]):f}"
