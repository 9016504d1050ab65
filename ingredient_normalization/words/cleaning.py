"""Bring text from any page or table to one plain form, before anything reads it."""

import html
import re
import unicodedata
from collections.abc import Callable
from functools import cache

HAN = re.compile(r"[\u3400-\u9fff\U00020000-\U0002ffff]")
KANA_OR_HANGUL = re.compile(r"[\u3041-\u3096\u30a1-\u30fa\uac00-\ud7af]")
LINE_BREAK_TAG = re.compile(r"<br\s?/?>", re.IGNORECASE)
TAG = re.compile(r"</?[a-zA-Z][^<>]{0,300}>")
TERMINAL_CODE = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
ADDRESS = re.compile(r"(?:https?://|www\.)\S+")
SPACES = re.compile(r" {2,}")
TRADEMARK = "®"

# NFKC would spell these out as letters or digits, which then stick to their neighbours.
FRACTIONS = {fraction: " " + unicodedata.normalize("NFKC", fraction) for fraction in "¼½¾⅐⅑⅒⅓⅔⅕⅖⅗⅘⅙⅚⅛⅜⅝⅞"}
BEFORE_NFKC = str.maketrans({"™": TRADEMARK, "℠": TRADEMARK, "´": "'", "℃": " ", "℉": " ", "º": " ", **FRACTIONS})
THAI_VOWEL = ("\u0e4d\u0e32", "\u0e33")  # NFKC splits it in two, which no one types.
LOOKALIKES = {
    **dict.fromkeys("’‘ʼ`′", "'"),
    **dict.fromkeys("‐‑‒−", "-"),
    **dict.fromkeys("【〔〖{[", "("),
    **dict.fromkeys("】〕〗}]", ")"),
    **dict.fromkeys("⁄∕\\", "/"),
    "。": ";",
    "—": "–",
    "〜": "~",
    "➕": "+",
    "×": " x ",
    "|": ";",
}
MEANINGFUL_MARKS = frozenset("\n'-–~()/,、;:.&+%" + TRADEMARK)


class _Characters(dict[int, str]):
    """A table for `str.translate` that judges each character when it first meets it."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        category = unicodedata.category(character)
        if character in LOOKALIKES:
            plain = LOOKALIKES[character]
        elif category == "Cf" or 0xFE00 <= code <= 0xFE0F:  # Invisible, as in the middle of a word.
            plain = ""
        elif character in MEANINGFUL_MARKS or category[0] in "LN" or category in ("Mn", "Mc"):
            plain = character
        else:
            plain = " "
        self[code] = plain
        return plain


_CHARACTERS = _Characters()


def clean(text: str) -> str:
    """Lower-case text without markup, emoji, full-width forms or traditional characters. Line breaks stay."""
    if "\x1b" in text:
        text = TERMINAL_CODE.sub("", text)
    if "&" in text:
        text = html.unescape(html.unescape(text))  # Sites often escape twice.
    if "<" in text:
        text = TAG.sub(" ", LINE_BREAK_TAG.sub("\n", text))
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text.translate(BEFORE_NFKC)).replace(*THAI_VOWEL)
        if is_chinese(text):
            text = _simplifier()(text.translate(_CHARACTERS))
    text = text.lower()
    if "://" in text or "www." in text:
        text = ADDRESS.sub(" ", text)
    text = text.translate(_CHARACTERS)
    return (SPACES.sub(" ", text) if "  " in text else text).strip()


def clean_name(text: str) -> str:
    """A name that someone typed, in the form that the vocabulary uses."""
    return " ".join(clean(text).replace(TRADEMARK, " ").split())


def is_chinese(text: str) -> bool:
    """Japanese and Korean share characters with Chinese, and must not be simplified or read as Chinese."""
    return not text.isascii() and bool(HAN.search(text)) and not KANA_OR_HANGUL.search(text)


@cache
def _simplifier() -> Callable[[str], str]:
    from opencc import OpenCC

    convert: Callable[[str], str] = OpenCC("t2s").convert
    return convert
