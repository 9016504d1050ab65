"""Split a cell of plain text into ingredient lines. The comma in "1 onion, chopped" splits nothing."""

import re

LINE_BREAK = re.compile(r"\r\n|[\r\n\v\u2028]|<br\s*/?>|</li>\s*<li>|\\n", re.IGNORECASE)
# In order of trust: the first that a cell has is its separator.
SEPARATORS = ("|｜", "\t", "•", ";；", "、，,")
TOKEN = re.compile(r"&#?\w{1,8};|\d,\d{3}\b|(?<![\w,])\d+,\d|.", re.DOTALL)

_DONE = r"(?:\w+[^\We]ed|cut|torn|beaten|broken|ground|split|slit|drawn|frozen|pureed|sauteed|left|kept|made|set)"
_QUALITY = (
    r"(?:(?!jelly|belly|lily)\w+ly|and|or|then|very|well|if|not|fresh|cold|warm|hot|soft|ripe|raw|large|medium|small|"
    r"whole|lean|firm|fine|thin|thick|dry|boneless|skinless|seedless|bone-in|skin-on|all[- ]purpose|optional|"
    r"lukewarm|plain|each|total|dice|clean|\w+wise)"
)
_DESCRIBED = rf"(?:(?:{_QUALITY}|{_DONE})\b\W*+)++"
_HOW = r"(?:into|in|to|for|at|with|on|of|from|until|if|through|against|under|over|out|but|according|overnight|up)"
_PART = r"(?:stems?|stalks|seeds|leaves|cloves|fat|skins?|crusts?|ends|tops|rind|peel|zest|juice|whites?|yolks?|green)"
# Whole words, as 泡椒, 剁椒 and 去皮鸡腿 are foods.
_CHINESE_NOTE = (
    r"(?:(?:切|剁|撕|掰|磨|压|捣)成?[大小薄厚细粗]?(?:[片丝丁块段末碎条圈粒泥蓉开好半]|滚刀块)|去[皮核籽骨壳蒂根]|"
    r"洗净|泡[发软好]|拍[碎扁松]|打[散发碎]|焯水|沥干|融化|软化|室温|常温|适量|少许|若干|备用|可选|可不放)++"
)
# What follows a comma and still speaks of the ingredient before it, once its brackets are taken out.
NOTE = re.compile(
    r"(?:for|to|at|in|into|as|if|or|and/or|but|then|reserving|plus|from|with|without|about|such as|like|"
    r"including|preferably|ideally|any|more|room)(?:\s.*)?"
    rf"|{_DESCRIBED}(?:{_HOW}\b.*)?"
    rf"|(?:{_DESCRIBED})?[\d¼½¾⅛][^a-z]*+(?:inch(?:es)?|cm|mm)?\W*+(?:thick|wide|long|in diameter)\b.*"
    rf"|{_PART}(?: and {_PART})?(?: parts?)?(?: (?:\w+ly )?{_DONE}\b.*| of)|zest and juice|white and green parts"
    r"|\D*\b(?:removed|discarded|reserved|only|separated|intact|trimmed|attached|chopped|sliced|left on)"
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
            return _join_notes(parts, "，" if "，" in line else ", ") if "," in marks else parts
    return split_lines(line)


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
            continues = _is_note(part) or (not part[0].isdigit() and _is_unfinished(lines[-1]))
        if continues and len(lines[-1]) < LONGEST_LINE:
            lines[-1] += comma + part
        else:
            lines.append(part)
    return lines


def _is_note(part: str) -> bool:
    return len(part) < LONGEST_NOTE and bool(NOTE.fullmatch(BRACKETS.sub("", part).strip(" *.。")))


def _is_unfinished(line: str) -> bool:
    return len(line) < LONGEST_NOTE and "," not in line and bool(UNFINISHED.fullmatch(line))
