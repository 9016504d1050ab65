"""What a curator writes, in the workspace's curation/ folder: decisions, and additions to the word lists."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ingredient_normalization.curation.decisions import FILE_NAME, Decision, parse_decisions
from ingredient_normalization.errors import LineError
from ingredient_normalization.words.word_lists import Texts, bundled_texts, list_name
from pipelines.errors import DishlensError
from pipelines.store.workspace import Workspace
from pipelines.text import read_text

FOLDER = "curation"


def decisions_path(workspace: Workspace) -> Path:
    return workspace.root / FOLDER / FILE_NAME


def read_decisions(workspace: Workspace) -> list[Decision]:
    """The decisions in force."""
    path = decisions_path(workspace)
    with explaining_mistakes(workspace):
        return parse_decisions(read_text(path)) if path.exists() else []


def read_word_lists(workspace: Workspace) -> Texts:
    """The user's word lists, which lie under curation/ as the bundled ones do under data/."""
    folder = workspace.root / FOLDER
    known = sorted({list_name(file) for file in bundled_texts()})
    texts = {}
    for path in sorted(folder.rglob("*.[tT][xX][tT]")):
        file = path.relative_to(folder).with_suffix(".txt").as_posix()
        if path == decisions_path(workspace) or any(part.startswith(".") for part in file.split("/")):
            continue
        if list_name(file) not in known:
            choices = ", ".join(f"{name}.txt" for name in known)
            raise DishlensError(f"{path} is no word list that dishlens knows. In {folder}, name it one of: {choices}.")
        texts[file] = read_text(path)
    return texts


@contextmanager
def explaining_mistakes(workspace: Workspace) -> Iterator[None]:
    """Turn a mistake in one of these files into an error for the user, with the file's whole path."""
    try:
        yield
    except LineError as mistake:
        raise DishlensError(f"{workspace.root / FOLDER}/{mistake}") from mistake
