"""Split a cell of plain text into ingredient lines. The comma in "1 onion, chopped" splits nothing."""

import re

LINE_BREAK = re.compile(r"\r\n|[\r\n\v\u2028]|\\n")
# In order of trust: the first that a cell has is its separator.
SEPARATORS = ("|｜", "\t", "•", ";；", "、，,")
TOKEN = re.compile(r"&#?\w{1,8};|\d,\d{3}\b|(?<![\w,])\d+,\d|.", re.DOTALL)

NUMBER = re.compile(r"[\d¼-¾⅐-⅞]")
_UNIT = (
    r"(?:[kmd]?g|[mcd]?l|oz|lbs?|tb?sps?|tbs|(?:gram|ounce|pound|cup|teaspoon|tablespoon|pint|quart|lit(?:er|re))s?|"
    r"[千毫]?[克升]|[大小]?[勺匙]|[个只根片块瓣颗斤两])"
)
BARE_AMOUNT = re.compile(rf"[\d¼-¾⅐-⅞][\d¼-¾⅐-⅞\s.,/⁄–-]*+(?:{_UNIT}\.?)?|适量|少许|to taste", re.IGNORECASE)
GLUE = re.compile(r"(?:[a-zà-ÿ]{3}|\))[\d¼-¾⅐-⅞][\d./]*+ ?[a-zA-Z]")  # As in "4 carrots1 tbsp oil"
TIGHT_COMMA = re.compile(r",(?=[^\s\d])|(?<=\D),(?=\d)")

_DONE = (
    r"(?:\w+[^\We]ed|cut|torn|beaten|broken|ground|split|slit|drawn|frozen|pureed|sauteed|left|kept|made|set|"
    r"shaken|bought|spun|blown|freed)"
)
_QUALITY = (
    r"(?:(?!jelly|belly|lily)\w+ly|and|or|then|very|well|not|fresh|cold|warm|hot|soft|ripe|raw|large|medium|small|"
    r"whole|lean|firm|fine|thin|thick|dry|boneless|skinless|seedless|bone-in|skin-on|all[- ]purpose|optional|"
    r"lukewarm|plain|each|total|dice|clean|\w+wise|homemade|home|store|organic|extra|more|less|some|a little|a few|"
    r"enough|just|still|both|all|good|best|quality|low|full|reduced|free|sodium|range|virgin|coarse|heaping|"
    r"level|scant|cool|ice[- ]cold|"
    r"mild|light|dark|either|approx|around|about|also|but|same|too|much|(?:shell|tail|head)-on)"
)
_DESCRIBED = rf"(?>(?:(?:{_QUALITY}|{_DONE})\b\W*+)+)"
_HOW = (
    r"(?:into|in|to|for|at|with|on|of|from|until|if|through|against|under|over|out|but|according|overnight|up|off|"
    r"as|when|before|after|is|are|will|works?|per|by|away|apart|aside|open|down|along|across)"
)
_PART = (
    r"(?:stems?|stalks?|seeds|leaves|cloves|fat|skins?|crusts?|ends?|tops?|rinds?|peel|zest|juices?|whites?|yolks?|"
    r"greens?|shells?|tails?|heads?|bones?|pits?|cores?|ribs|roots?|husks?|casings?|fronds|bulbs?|flesh|liquid|caps)"
)
_VERB = (
    r"(?:adjust|use|add|see|omit|substitute|reserve|keep|remove|discard|chop|mince|grate|soak|cook|boil|drain|rinse|"
    r"divide|increase|decrease|reduce|skip|leave|make|try|do|don't|can be|should|must|may|you|i|we|it|they|this|that|"
    r"which|whatever|whichever|depending|available|e\.g\.|i\.e\.|no|your)"
)
# Whole words, as 泡椒, 剁椒 and 去皮鸡腿 are foods.
_CHINESE_NOTE = (
    r"(?>(?:(?:切|剁|撕|掰|磨|压|捣)成?[大小薄厚细粗]?(?:[片丝丁块段末碎条圈粒泥蓉开好半]|滚刀块)|去[皮核籽骨壳蒂根]|"
    r"洗净|泡[发软好]|拍[碎扁松]|打[散发碎]|焯水|沥干|融化|软化|室温|常温|适量|少许|若干|备用|可选|可不放)+)"
)
# What follows a comma and still speaks of the ingredient before it, once its brackets are taken out.
NOTE = re.compile(
    r"(?:for|to|at|in|into|as|if|or|and/or|but|then|reserving|plus|from|with|without|about|such as|like|when|"
    rf"including|preferably|ideally|any|more|room|each|on|off|{_VERB})(?:\s.*)?"
    rf"|{_DESCRIBED}(?:{_HOW}\b.*)?"
    rf"|(?:{_DESCRIBED})?[\d¼½¾⅛][^a-z]*+(?:inch(?:es)?|cm|mm)?\W*+(?:thick|wide|long|in diameter)\b.*"
    rf"|(?:{_DESCRIBED})?{_PART}(?: and (?:\w+ )?{_PART})?(?: parts?)?(?: (?:\w+ly )?{_DONE}\b.*| of| on| off| in)"
    r"|zest and juice|white and green parts|(?:low|full|non)[- ]?fat"
    r"|[^\d–-]*\b(?:removed|discarded|reserved|only|separated|intact|trimmed|attached|left on)"
    rf"|{_CHINESE_NOTE}|",
    re.IGNORECASE,
)
BRACKETS = re.compile(r"[(（][^()（）]*[)）]")
ALTERNATIVE = re.compile(r"(?:and/)?or\s", re.IGNORECASE)
# What stands before a comma and has not reached its ingredient yet, as in "2 boneless, skinless thighs".
UNFINISHED = re.compile(rf"[\d\W]++(?:\w+\W+)?{_DESCRIBED}", re.IGNORECASE)
LONGEST_NOTE = 200
LONGEST_LINE = 1000


def split_lines(cell: str) -> list[str]:
    return [line for part in LINE_BREAK.split(cell) if (line := part.strip())]


def split_ingredients(cell: str) -> list[str]:
    lines = split_lines(cell)
    if len(lines) != 1:
        return lines
    line = lines[0]
    if line[0] + line[-1] in ("[]", "{}") and line.count(line[0]) == 1:
        line = line[1:-1]
    for marks in SEPARATORS:
        if any(mark in line for mark in marks) and len(parts := _split_outside_brackets(line, marks)) > 1:
            return _split_at_commas(line, parts) if "," in marks else parts
    return split_lines(line)


def split_item(item: str) -> list[str]:
    """An item of a list is one line, even if it is wrapped, unless several lines in it open with an amount."""
    lines = split_lines(item)
    return lines if sum(map(_has_amount_and_food, lines)) > 1 else [item]


def split_lone_item(item: str) -> list[str]:
    """The only item of a list is often the whole list, but "corn; husks left on" is not."""
    parts = split_ingredients(item)
    is_marked = any(mark in item for mark in "\n|•、") and not any(map(BARE_AMOUNT.fullmatch, parts))
    is_list = is_marked or len(parts) > 3 or sum(map(_has_amount_and_food, parts)) > 1
    return parts if is_list and len(parts) > 1 and all(any(map(str.isalpha, part)) for part in parts) else [item]


def is_glued(line: str) -> bool:
    return len(GLUE.findall(line)) > 1


def _has_amount_and_food(line: str) -> bool:
    return bool(NUMBER.match(line.lstrip("-•* "))) and not BARE_AMOUNT.fullmatch(line)


def _split_at_commas(line: str, parts: list[str]) -> list[str]:
    """A program that joined lines by bare commas left the space after each comma that was within a line."""
    if ", " in line and len(TIGHT_COMMA.findall(line)) >= max(2, line.count(", ") / 2):
        parts = [part.replace("\0", ", ") for part in _split_outside_brackets(line.replace(", ", "\0"), ",")]
    return _join_notes(parts, "，" if "，" in line else ", ")


def _split_outside_brackets(line: str, marks: str) -> list[str]:
    parts: list[list[str]] = [[]]
    depth = 0
    balanced = sum(map(line.count, "(（[")) == sum(map(line.count, ")）]"))
    for token in TOKEN.findall(line):
        if balanced:
            depth = max(0, depth + (token in "(（[") - (token in ")）]"))
        if token in marks and not depth:
            parts.append([])
        else:
            parts[-1].append(token)
    return [part for tokens in parts if (part := "".join(tokens).strip())]


def _join_notes(parts: list[str], comma: str) -> list[str]:
    lines = parts[:1]
    for part in parts[1:]:
        if ALTERNATIVE.match(part) and len(lines) > 1 and lines[-1][0].isalpha() and "," not in lines[-1]:
            part = lines.pop() + comma + part  # "1 lb turkey, beef, or pork"
            continues = True
        else:
            unfinished = not part[0].isdigit() and _is_unfinished(lines[-1])
            continues = unfinished or _is_note(part) or bool(BARE_AMOUNT.fullmatch(part))
        if continues and len(lines[-1]) < LONGEST_LINE:
            lines[-1] += comma + part
        else:
            lines.append(part)
    return lines


def _is_note(part: str) -> bool:
    return len(part) < LONGEST_NOTE and bool(NOTE.fullmatch(BRACKETS.sub("", part).strip(" *.。")))


def _is_unfinished(line: str) -> bool:
    return len(line) < LONGEST_NOTE and "," not in line and bool(UNFINISHED.fullmatch(line))
