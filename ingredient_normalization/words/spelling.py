"""Keys that are the same for a name however it is spaced, accented or pluralised."""

import re
import unicodedata
from functools import lru_cache

BETWEEN_WORDS = re.compile(r"[ \-./]+")
# As a whole name, each is something else than its singular is.
PLURAL_ONLY = frozenset({"bitters", "greens", "grits", "peppers", "sweets"})
PLURAL_ENDINGS = (
    (re.compile(r"(?<=lea|loa|hal|cal|hoo)ves$"), "f"),
    (re.compile(r"(?<=chil|hill)ies$"), "i"),
    (re.compile(r"(?<=..)ies$"), "y"),
    (re.compile(r"(?<=..o)es$|(?<=ch|sh|ss|us)es$|(?<=x)es$"), ""),
    (re.compile(r"(?<=..[^s])s$"), ""),
)
# Endings that a plural hides: for all that "quiches" shows, it may come from "quich".
HIDDEN_ENDINGS = re.compile(r"(?<=..o)e$|(?<=ch|ss)e$|(?<=..u)s$")


def words_of(name: str) -> list[str]:
    return [word for word in BETWEEN_WORDS.split(name) if word]


def singulars(word: str) -> list[str]:
    """What `word` could be the plural of, likeliest first."""
    if not word.endswith("s"):
        return []
    return [ending.sub(singular, word) for ending, singular in PLURAL_ENDINGS if ending.search(word)]


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    """The same for a word and its plural. It need not be a word itself."""
    word = "and" if word == "&" else unaccented(word).replace("'", "")
    word = next(iter(singulars(word)), word)
    return HIDDEN_ENDINGS.sub("", word).replace("ie", "y")  # "cookies" may come from "cooky".


def spelling_key(name: str) -> str:
    return name if name in PLURAL_ONLY else "".join(map(stem, words_of(name)))


def unaccented(word: str) -> str:
    """Drops the accents that English writers drop. In short words and other scripts they tell words apart."""
    if word.isascii() or len(word) < 4 or max(word) > "\u017f":
        return word
    return "".join(letter for letter in unicodedata.normalize("NFD", word) if not unicodedata.combining(letter))
