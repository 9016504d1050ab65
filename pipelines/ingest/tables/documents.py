"""Text files that hold one recipe, in Markdown or Cooklang, as records."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any
from urllib.parse import unquote

import yaml
from markdown_it import MarkdownIt
from markdown_it.token import Token

from pipelines.errors import DishlensError
from pipelines.ingest.tables.limits import MAX_DOCUMENT_CHARACTERS
from pipelines.ingest.tables.streams import TextFile

FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)\n(?:---|\.\.\.)[ \t]*(?:\n|$)", re.DOTALL)
SECTIONS = {
    "ingredients": re.compile(
        r"\W*(?:ingredients?\b|what you.{0,5} need|食材|用料|原料|材料|配料|必备原料|计算$)", re.I
    ),
    "instructions": re.compile(
        r"\W*(?:(?:instructions?|directions?|method|steps|preparation|how to)\b|做法|步骤|操作)", re.I
    ),
}
ASIDES = re.compile(
    r"\W*(?:equipment|tools?|utensils|notes?|tips?|nutrition|variations?|sources?|工具|附加|小贴士)", re.I
)
PART = re.compile(r"\W*(?:for|to)\b", re.I)  # As in "For the frosting"
STATEMENT = re.compile(r"\W*(serves|servings|yield|makes|(?:prep|cook|total) time)\b\W*(.{1,60})", re.IGNORECASE)

COMMENT = re.compile(r"\[-.{0,2000}?-\]|(?<!-)--(?!-)[^\n]*", re.DOTALL)
METADATA = re.compile(r"^>>\s*([^:\n]+):(.*)$", re.MULTILINE)
# An ingredient, a utensil or a timer. A name of several words must end in braces.
MARKED = re.compile(
    r"(?P<mark>[@#~])(?P<kind>[@&?+-]*)"
    r"(?:(?P<name>[^@#~{}\n,;!?]{0,100}?)\{(?P<amount>[^{}\n]*)\}(?:\((?P<note>[^()\n]*)\))?|(?P<word>[\w'-]+))"
)


def read_document(file: TextFile) -> dict[str, Any]:
    with file.open() as stream:
        text = stream.read(MAX_DOCUMENT_CHARACTERS + 1)
    if len(text) > MAX_DOCUMENT_CHARACTERS:
        raise DishlensError(f"{file.path} is over the limit of {MAX_DOCUMENT_CHARACTERS:,} characters for one recipe.")
    stated = {}
    if (front := FRONT_MATTER.match(text)) and (stated := _front_matter(front[1])):
        text = text[front.end() :]
    read = _cooklang if file.path.suffix.lower() == ".cook" else _markdown
    found = {name: value for name, value in read(text).items() if value}
    return {"title": file.path.stem, **found, **{name: value for name, value in stated.items() if value}}


def _front_matter(text: str) -> dict[str, Any]:
    """Every value stays text. Aliases are refused, as a few of them can stand for gigabytes."""
    try:
        if any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(text, yaml.BaseLoader)):
            return {}
        stated = yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        stated = dict(re.findall(r"(?m)^(\w[\w ]*):[ \t]*(.*)", text))  # Such as a title with a colon in it
    return {name.lower(): value for name, value in stated.items()} if isinstance(stated, dict) else {}


def _cooklang(text: str) -> dict[str, Any]:
    lines = []

    def plain(found: re.Match[str]) -> str:
        name = (found["name"] or found["word"] or "").partition("|")[0].removeprefix("./").strip()
        amount = " ".join(re.sub("[%=*]", " ", found["amount"] or "").split())
        if found["mark"] == "@" and name and "&" not in found["kind"]:
            lines.append(f"{amount} {name}".strip() + (f", {found['note']}" if found["note"] else ""))
        return amount or name if found["mark"] == "~" else name

    stated = {name.strip().lower(): value.strip() for name, value in METADATA.findall(text)}
    body = re.sub(r"(?m)^\s*[>=].*$", "", COMMENT.sub("", text))  # Notes, and the names of sections
    steps = [" ".join(MARKED.sub(plain, step).split()) for step in re.split(r"\n\s*\n", body)]
    return {**stated, "ingredients": lines, "instructions": list(filter(None, steps))}


def _markdown(text: str) -> dict[str, Any]:
    record: dict[str, Any] = {}
    tokens = MarkdownIt().enable("table").parse(text)
    parts: dict[str | None, list[tuple[bool, str]]] = {None: [], "ingredients": [], "instructions": []}
    section, depth = None, 0
    has_headings = any(SECTIONS["ingredients"].match(block) for level, _, block in _blocks(tokens) if level)
    by_rules = iter(() if has_headings or not text.lstrip().startswith("#") else SECTIONS)  # As RecipeMD has them
    for level, is_item, block in _blocks(tokens):
        if not block:
            section = next(by_rules, section)
        elif level and (named := next((name for name, words in SECTIONS.items() if words.match(block)), None)):
            section, depth = named, level
            if named == "ingredients" and block.endswith("计算"):  # The same foods again, with their amounts
                parts[named].clear()
        elif level and section is None and level < 7 and not depth:
            record.setdefault("title", block.removesuffix("的做法"))
        elif level and (ASIDES.match(block) or (level <= depth and level < 7 and not PART.match(block))):
            section = None
        elif not level:
            parts[section] += [(is_item, line) for line in ([block] if is_item else block.split("\n"))]
    record |= {said[1].lower(): said[2] for _, line in parts.pop(None) if (said := STATEMENT.fullmatch(line))}
    items = [line for is_item, line in parts["ingredients"] if is_item]
    record["ingredients"] = items or ([line for _, line in parts["ingredients"]] if has_headings else [])
    record["instructions"] = [line for _, line in parts["instructions"]]
    images = (child.attrGet("src") for token in tokens for child in token.children or () if child.type == "image")
    record["image"] = next((source if "://" in source else unquote(source) for source in map(str, images)), None)
    return record


def _blocks(tokens: list[Token]) -> Iterator[tuple[int, bool, str]]:
    """Each block's level as a heading, whether it is in a list, and its text. A rule has none.

    A line that is all bold, or ends in a colon, is a heading of level 7.
    """
    depth, cells = 0, []
    for before, token in pairwise([Token("start", "", 0), *tokens]):
        depth += token.nesting if token.tag == "li" else 0
        text = "".join(map(_text, token.children or ())).strip()
        if before.type == "td_open":
            cells.append(text)
        elif token.type == "tr_close" and cells:
            yield 0, True, " ".join(cells).strip() or "-"
            cells = []
        elif token.type == "hr":
            yield 0, False, ""
        elif text and before.type == "heading_open":
            yield int(before.tag[1]), False, text
        elif text and before.type == "paragraph_open":
            is_label = not depth and (re.fullmatch(r"\*\*[^*\n]+\*\*:?|[^\n]{1,40}[:：]", token.content))
            yield (
                7 if is_label else 0,
                bool(depth),
                re.sub(r"^\[[ x]\] ", "", " ".join(text.split()) if depth else text),
            )


def _text(token: Token) -> str:
    return "\n" if token.type.endswith("break") else token.content if token.type in ("text", "code_inline") else ""
