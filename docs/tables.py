"""Fill the docs' tables from the schemas and settings that the code declares. Run `python docs/tables.py`."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, get_args

import pyarrow as pa
from pydantic import BaseModel
from typer.main import get_command

from dishlens.cli import app
from pipelines import markdown
from pipelines.dataset.schema import LineTable, RecipeTable, RejectTable
from pipelines.ingest.tables.details import DETAIL_NAMES
from pipelines.ingest.tables.recipes import USUAL_NAMES
from pipelines.settings import Settings
from pipelines.store.artifacts import KINDS
from pipelines.store.reasons import EXCUSED, Reason
from pipelines.vocabulary.schema import VocabularyTable

BLOCK = re.compile(r"(<!-- generated: (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)


def table(header: list[str], rows: Iterable[Iterable[object]]) -> str:
    return markdown.table(header, (list(map(str, row)) for row in rows)) + "\n"


def columns(schema: pa.Schema) -> str:
    def kind(field: pa.Field) -> str:
        is_list = pa.types.is_list(field.type)
        name = f"list of {str(field.type.value_type).partition('<')[0]}s" if is_list else str(field.type)
        return f"{name} or null" if field.nullable else name

    rows = ([f"`{field.name}`", kind(field), field.metadata[b"description"].decode()] for field in schema)
    return table(["Column", "Type", "Meaning"], rows)


def usual_names(fields: dict[str, str]) -> str:
    return table(["Field", "Usual names"], ([f"`{key}`", names] for key, names in fields.items()))


def kinds() -> str:
    def row(kind: Any) -> list[str]:
        parents = ", ".join(dict.fromkeys(f"`{parent.folder}/`" for parent in kind.parents.values()))
        return [f"`{kind.folder.removesuffix('/*')}/`", kind.__doc__.rstrip("."), parents, kind.retention.value]

    return table(["Folder", "Holds", "Made from", "Deleted"], map(row, KINDS.values()))


def reasons() -> str:
    groups = {"Faults": set(Reason) - EXCUSED, "Others": EXCUSED}
    return "".join(f"- {name}: {', '.join(f'`{each}`' for each in sorted(kind))}\n" for name, kind in groups.items())


def sections(model: type[BaseModel], heading: str = "Top level") -> Iterator[str]:
    rows, inner = [], {}
    for name, field in model.model_fields.items():
        kinds = [field.annotation, *get_args(field.annotation)]
        section = next((kind for kind in kinds if isinstance(kind, type) and issubclass(kind, BaseModel)), None)
        if section is None:
            default = field.get_default(call_default_factory=True)
            rows.append([f"`{name}`", "" if default is None else f"`{json.dumps(default)}`", field.description])
        elif section.model_fields:
            inner[f"`[{name}]`" if section is field.annotation else f"`[{name}.NAME]`"] = section
    if rows:
        yield f"## {heading}\n\n{table(['Key', 'Default', 'Meaning'], rows)}"
    for name, section in inner.items():
        yield from sections(section, name if model is Settings else f"{heading[:-2]}.{name[2:]}")


def commands(group: Any, prefix: str = "") -> Iterator[list[str]]:
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{prefix}{name} ")
        else:
            yield [f"`{prefix}{name}`", " ".join(command.help.partition("\n\n")[0].split())]


TABLES: dict[str, Callable[[], str]] = {
    "commands": lambda: table(["Command", "Does"], commands(get_command(app))),
    "recipes": lambda: columns(RecipeTable.schema),
    "vocabulary": lambda: columns(VocabularyTable.schema),
    "lines": lambda: columns(LineTable.schema),
    "rejects": lambda: columns(RejectTable.schema),
    "kinds": kinds,
    "reasons": reasons,
    "settings": lambda: "\n".join(sections(Settings)),
    "usual-names": lambda: usual_names(USUAL_NAMES),
    "detail-names": lambda: usual_names(DETAIL_NAMES),
}


def filled(page: str) -> str:
    return BLOCK.sub(lambda block: block[1] + TABLES[block[2]]() + block[3], page)


if __name__ == "__main__":
    for path in Path(__file__).parent.glob("*.md"):
        if (text := filled(before := path.read_text("utf-8"))) != before:
            path.write_text(text, "utf-8")
