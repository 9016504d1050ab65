"""A dishlens.toml in which every setting is a comment, with its meaning and its default."""

import json
import textwrap
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel

from pipelines.errors import DishlensError
from pipelines.settings import FILE_NAME, Settings

INTRODUCTION = """\
# dishlens' settings. To change one, remove the `# ` before it. `dishlens status --check` finds mistakes.
"""
SOURCES = """
# What a scheduled refresh collects: a section for each site or table.
# [sources.blog]
# url = "https://blog.example/"

# [sources.house]
# path = "house/recipes.csv"
"""


def write_template(workspace_root: Path) -> Path:
    path = workspace_root / FILE_NAME
    text = template()
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError as error:
        raise DishlensError(f"{path} exists, and is left as it is. Move it away to get a new one.") from error
    return path


def template() -> str:
    sections = {
        name: field.annotation
        for name, field in Settings.model_fields.items()
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel)
    }
    parts = (f"\n[{name}]\n{''.join(_entries(section))}" for name, section in sections.items())
    return "".join([INTRODUCTION, *_entries(Settings), SOURCES, *parts])


def _entries(section: type[BaseModel]) -> Iterator[str]:
    for name, field in section.model_fields.items():
        default = field.get_default(call_default_factory=True)
        if field.description:
            meaning = textwrap.fill(field.description, 100, initial_indent="# ", subsequent_indent="# ")
            yield f"\n{meaning}\n# {_setting(name, default)}\n"


def _setting(name: str, default: object) -> str:
    if isinstance(default, BaseModel | dict):
        return f"{name}.NAME.KEY = ...  (not set by default)"
    return f"{name} = {'...  (not set by default)' if default is None else json.dumps(default)}"
