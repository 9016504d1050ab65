"""Canonical names, and the bits that the commonest of them have."""

import re
from collections.abc import Iterable, Mapping

AMOUNT = re.compile(r"\(.*?\)|,.*|[\d½¼¾⅓⅔/.]+\s*(?:克|个|勺|g\b|ml\b)?|适量|少许|\b(?:cups?|tsp|tbsp|oz|lb)\b\.?")


class Vocabulary:
    def __init__(self, positions: Mapping[str, int]) -> None:
        self.positions = positions
        self.size = len(positions)

    def normalize(self, line: str) -> list[str]:
        name = " ".join(AMOUNT.sub(" ", line.lower()).split())
        return [name] if name else []

    def names(self, lines: Iterable[str]) -> list[str]:
        """A recipe's distinct names, in order of appearance."""
        return list(dict.fromkeys(name for line in lines for name in self.normalize(line)))

    def vector(self, names: Iterable[str]) -> bytes:
        """The names' bits, in the order of `numpy.packbits`. Names without a bit are left out."""
        packed = bytearray((self.size + 7) // 8)
        for name in names:
            if (position := self.positions.get(name)) is not None:
                packed[position // 8] |= 0x80 >> position % 8
        return bytes(packed)
