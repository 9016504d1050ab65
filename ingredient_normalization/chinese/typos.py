"""Chinese is typed by sound, so its typos are characters that sound like the right one: 腐烛 for 腐竹."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache

from ingredient_normalization.words.frequency import zipf
from ingredient_normalization.words.lexicon import Lexicon

COMMON = 2.0  # On the Zipf scale; 咸肉 and 面汤 are just above it.
# Many speakers do not tell zh from z, or -ng from -n.
SLURRED = re.compile(r"(?<=^[zcs])h|(?<=[ie]n)g$")


@lru_cache(maxsize=50_000)
def sounds(name: str) -> list[str]:
    """Each character's syllable, without its tone. Two syllables tell too little to allow for slurring."""
    from pypinyin import lazy_pinyin  # Slow to load

    syllables = lazy_pinyin(name)
    if len(syllables) != len(name):  # Latin letters come back in runs, and sound like nothing else.
        return list(name)
    return [SLURRED.sub("", syllable) for syllable in syllables] if len(name) > 2 else list(syllables)


class Homophones:
    """Names filed under each way of blanking one character, so that a look-up meets only its near neighbours."""

    def __init__(self, lexicon: Lexicon, unlisted: Iterable[str]) -> None:
        self._lexicon = lexicon
        self._meaningful = lexicon.entries("zh/modifiers")
        self._endings = lexicon.entries("zh/endings")
        self._by_blank: dict[str, list[str]] = defaultdict(list)
        for name in (*lexicon.spellings("zh"), *unlisted):
            self.add(name)

    def add(self, name: str) -> None:
        for _, blanked in _blanks(name):
            self._by_blank[blanked].append(name)

    def corrections(self, name: str) -> Iterator[tuple[str, str | None]]:
        """Each name that differs in one character of the same sound, with why that is no sure typo, if it is not."""
        for index, blanked in _blanks(name):
            for meant in self._by_blank.get(blanked, ()):
                if meant != name and sounds(name)[index : index + 1] == sounds(meant)[index : index + 1]:
                    yield meant, self._doubt(name, meant, index)
        for index in range(1, len(name) - 2):  # 吉丁利片. Swaps at either end make other words, as in 油酥.
            yield name[:index] + name[index + 1] + name[index] + name[index + 2 :], None

    def _doubt(self, name: str, meant: str, index: int) -> str | None:
        character = name[index]
        if zipf(name, "zh") >= COMMON:
            return f"{name} is a common word itself"
        if index == len(name) - 1 and (character in self._endings or self._lexicon.find(character)):
            return f"{character} is a kind of food itself"
        if (character in self._meaningful or self._lexicon.find(character)) and self._is_word(name, index):
            return f"{character} makes sense there"
        return None

    def _is_word(self, name: str, index: int) -> bool:
        """Whether what follows the character is a food or a kind of food, as in 咸柠檬 and 鱼酱."""
        rest = name[index + 1 :]
        return bool(self._lexicon.find(rest)) or rest in self._endings


def _blanks(name: str) -> Iterator[tuple[int, str]]:
    if len(name) > 1:
        for index in range(len(name)):
            yield index, f"{name[:index]}\0{name[index + 1 :]}"
