"""Split a cell of plain text into ingredient lines. The comma in "1 onion, chopped" splits nothing."""

import re

LINE_BREAK = re.compile(r"\r\n|[\r\n\v\u2028]|<br\s*/?>|</li>\s*<li>|\\n", re.IGNORECASE)
# In order of trust: the first that a cell has is its separator.
SEPARATORS = ("|｜", "\t", "•", ";；", "、，,")
TOKEN = re.compile(r"&#?\w{1,8};|\d,\d{3}\b|(?<![\w,])\d+,\d|.", re.DOTALL)

_DONE = r"(?:\w+[^\We]ed|cut|torn|beaten|broken|ground|split|drawn|frozen|thawed|left|kept|made|set)"
_QUALITY = (
    r"(?:\w+ly|and|or|then|very|well|if|not|fresh|cold|warm|hot|soft|ripe|raw|large|medium|small|whole|lean|firm|"
    r"fine|thin|thick|dry|boneless|skinless|seedless|bone-in|skin-on|optional|lukewarm|plain|each|total)"
)
# What follows a comma and still speaks of the ingredient before it.
NOTE = re.compile(
    rf"(?:for|to|at|in|into|as|if|or|plus|from|with|without|about|such as|like|preferably|ideally|any|more|room)\b.*"
    rf"|(?:(?:{_QUALITY}|{_DONE})\b\W*+)++(?:(?:into|in|to|for|at|with|on|of|from|until|\w+wise|overnight|up)\b.*|\(.*)?"
    rf"|\D*\b(?:removed|discarded|reserved|only|separated|intact|trimmed|attached|chopped|sliced|left on)"
    rf"|\(.*\)|适量|少许|[切去洗泡剁拍打][\u4e00-\u9fff]{{1,3}}|备用|可选",
    re.IGNORECASE,
)
# What stands before a comma and has not reached its ingredient yet, as in "2 boneless, skinless thighs".
UNFINISHED = re.compile(rf"[\d\W]++(?:\w+\W+)?(?:(?:{_QUALITY}|{_DONE})\b\W*+)++", re.IGNORECASE)
LONGEST_NOTE = 200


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
        is_note = len(part) < LONGEST_NOTE and NOTE.fullmatch(part)
        if is_note or (len(lines[-1]) < LONGEST_NOTE and not part[0].isdigit() and _is_unfinished(lines[-1])):
            lines[-1] += comma + part
        else:
            lines.append(part)
    return lines


def _is_unfinished(line: str) -> bool:
    return "," not in line and bool(UNFINISHED.fullmatch(line))
