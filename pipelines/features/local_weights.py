"""Weights that the user keeps on disk. They are known by their content, so that new ones mean new features."""

import re
from functools import cache
from pathlib import Path

from pipelines.errors import DishlensError
from pipelines.store.files import digest_of, file_digest, state_of_files
from pipelines.store.workspace import Workspace
from training.tower_options import TowerOptions

PINNED = re.compile(r"(.+)@[0-9a-f]{16}")
ENDINGS = (".safetensors", ".json", ".model", ".txt")  # Of a Hugging Face model's weights, settings and tokenizer


def digest(path: Path) -> str:
    return _digest(path, state_of_files([str(path)]))


@cache
def _digest(path: Path, state: str) -> str:
    return file_digest(path)


def pinned(workspace: Workspace, name: str) -> str:
    """A published model's name as it is; a folder's as NAME@HASH."""
    folder = _folder(workspace, name)
    if not (folder / "config.json").is_file():
        return name
    return f"{name}@{digest_of({file.name: digest(file) for file in folder.iterdir() if file.suffix in ENDINGS})}"


def with_pinned_encoders(workspace: Workspace, options: TowerOptions) -> TowerOptions:
    names = options.model_dump(include={"photo_encoder", "text_encoder"})
    return options.model_copy(update={key: pinned(workspace, each) for key, each in names.items()})


def pinned_folder(workspace: Workspace, name: str) -> Path | None:
    """The folder that `pinned` gave this name, unless it is a published model's."""
    if not (match := PINNED.fullmatch(name)):
        return None
    if pinned(workspace, match[1]) != name:
        raise lost(match[1], "them")
    return _folder(workspace, match[1])


def lost(name: str, remedy: str) -> DishlensError:
    return DishlensError(
        f"The workspace no longer has the {name} weights that the model was trained on, and their source has changed. "
        f"Restore {remedy}, or train the model again."
    )


def _folder(workspace: Workspace, name: str) -> Path:
    return workspace.root / Path(name).expanduser()
