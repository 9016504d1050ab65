"""Split titles into the tokens that captioners write and that caption metrics count."""

import unicodedata
from collections.abc import Iterable

import regex

_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_PLAIN_FORMS = _FULL_WIDTH | str.maketrans({"’": "'", "‘": "'", "‐": "-", "‑": "-", "\N{SOFT HYPHEN}": None})

_POSSESSIVE = "'s"
_HAN = regex.compile(r"\p{Han}")
_TOKEN = regex.compile(
    r"""
    (?(DEFINE)
        (?<letter> [[\p{L}\p{N}]--\p{Han}] )
        (?<run> (?&letter) (?: (?&letter) | [\p{M}--\p{Han}] )* )
        (?<possessive> 's (?!(?&letter)) )
        (?<joint> - | (?!(?&possessive)) ' | (?<=\d) [.,/] (?=\d) )  # stir-fry, l'orange, 1/2
    )
    \p{Han} | & | (?&possessive) | (?&run) (?: (?&joint) (?&run) )*
    """,
    regex.VERBOSE | regex.VERSION1,
)


def tokenize(title: str) -> list[str]:
    """Lower-case words with their accents, and Chinese characters one by one.

    As in the COCO toolkit, punctuation goes, hyphenated words stay whole, and `'s` and `&` are tokens.
    """
    text = unicodedata.normalize("NFC", title.lower().translate(_PLAIN_FORMS))
    return [match.group() for match in _TOKEN.finditer(text)]


def detokenize(tokens: Iterable[str]) -> str:
    """A readable title that splits into the same tokens again."""
    title = ""
    for token in tokens:
        attached = not title or token == _POSSESSIVE or (is_chinese(title[-1]) and is_chinese(token))
        title += token if attached else f" {token}"
    return title


def is_chinese(token: str) -> bool:
    return _HAN.match(token) is not None
