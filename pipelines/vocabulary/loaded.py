"""The vocabulary stays loaded between calls, and is loaded anew when the workspace has changed."""

from functools import lru_cache
from pathlib import Path

from ingredient_normalization.vocabulary import Vocabulary
from pipelines.store.files import state_of_files
from pipelines.store.workspace import Workspace
from pipelines.vocabulary.stage import current_vocabulary
from pipelines.vocabulary.word_files import FOLDER

WATCHED = ("current/vocabulary.json", "dishlens.toml")


def loaded_vocabulary(workspace: Workspace) -> Vocabulary:
    paths = (*(workspace.root / name for name in WATCHED), *sorted((workspace.root / FOLDER).rglob("*")))
    return _load(workspace.root, state_of_files(map(str, paths)))


@lru_cache(maxsize=2)
def _load(root: Path, state: str) -> Vocabulary:
    return current_vocabulary(Workspace(root))
