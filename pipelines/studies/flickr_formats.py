"""Parse the files in which the captions of Flickr8k and Flickr30k are passed around."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from pipelines.errors import DishlensError
from pipelines.text import read_text

_TOKEN_LINE = re.compile(r"(?P<photo>[^\t]+)#\d+\t(?P<text>.*)")
# One line of the published results.csv has spaces in place of its second bar.
_BAR_LINE = re.compile(r"(?P<photo>[^|]+)\|\s*\d+(?:\s*\||\s{2,})(?P<text>.*)")
_COMMA_LINE = re.compile(r'"?(?P<photo>[^,"]+\.\w+)"?,(?P<text>.*)')
_NUMBERED_COMMA_LINE = re.compile(r'"?(?P<photo>[^,"]+\.\w+)"?,\s*"?\d+"?,(?P<text>.*)')
_HEADER = re.compile(r'"?image(_name)?"?\s*[,|].*', re.IGNORECASE)
_QUOTED_FIELD = re.compile(r'"((?:[^"]|"")*)"')

_KARPATHY_SPLITS = {"train": "train", "restval": "train", "val": "val", "test": "test"}


class Caption(NamedTuple):
    photo: str
    text: str
    split: str | None = None


def _read_karpathy(path: Path) -> Iterator[Caption]:
    try:
        for image in json.loads(read_text(path))["images"]:
            for sentence in image["sentences"]:
                text = sentence["raw"] if "raw" in sentence else " ".join(sentence["tokens"])
                yield Caption(image["filename"].strip(), text.strip(), _KARPATHY_SPLITS[image["split"]])
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise DishlensError(
            f"{path} is not in Karpathy's format ({type(error).__name__}: {error}). It needs a list of `images`, each "
            "with a `filename`, `sentences`, and a `split` of train, restval, val or test. Download it again."
        ) from error


def _read_tokens(path: Path) -> Iterator[Caption]:
    return _parse(path, _numbered_lines(path), _TOKEN_LINE, "NAME.jpg#0<tab>CAPTION")


def _read_table(path: Path) -> Iterator[Caption]:
    """Kaggle's tables, whose first line shows the columns. Lines are read singly, so a stray quote swallows none."""
    lines = _numbered_lines(path)
    first = lines[0][1] if lines else ""
    if _HEADER.fullmatch(first):
        del lines[0]
    if re.match(r"[^,]*\|", first):
        captions = _parse(path, lines, _BAR_LINE, "NAME.jpg| 0| CAPTION")
    elif _NUMBERED_COMMA_LINE.fullmatch(first) or (_HEADER.fullmatch(first) and first.count(",") == 2):
        captions = _parse(path, lines, _NUMBERED_COMMA_LINE, "NAME.jpg,0,CAPTION")
    else:
        captions = _parse(path, lines, _COMMA_LINE, "NAME.jpg,CAPTION")
    return (caption._replace(text=_unquoted(caption.text)) for caption in captions)


def _numbered_lines(path: Path) -> list[tuple[int, str]]:
    lines = read_text(path).split("\n")
    return [(number, line) for number, line in enumerate(lines, start=1) if line.strip()]


def _parse(path: Path, lines: list[tuple[int, str]], pattern: re.Pattern[str], shape: str) -> Iterator[Caption]:
    for number, line in lines:
        match = pattern.fullmatch(line)
        if not match:
            raise DishlensError(f"Line {number} of {path} is not {shape}: {line[:80]!r}. Mend or remove that line.")
        yield Caption(match["photo"].strip(), match["text"].strip())


def _unquoted(field: str) -> str:
    quoted = _QUOTED_FIELD.fullmatch(field)
    return quoted[1].replace('""', '"').strip() if quoted else field


# File name patterns in order of preference: Karpathy's files carry their own split.
READERS: dict[str, Callable[[Path], Iterator[Caption]]] = {
    "dataset_*.json": _read_karpathy,
    "Flickr8k.token.txt": _read_tokens,
    "results_20130124.token": _read_tokens,
    "captions.txt": _read_table,
    "results.csv": _read_table,
}
