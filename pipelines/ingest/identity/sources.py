"""Find the source that a table belongs to, where the user names none."""

import logging
import os
import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, count
from pathlib import Path

from pipelines.store import raw
from pipelines.store.forms import Form, read_forms
from pipelines.store.raw import RawSource
from pipelines.store.workspace import Workspace

log = logging.getLogger(__name__)


def choose_source(workspace: Workspace, table: Path, name: str, sample: Callable[[], Sequence[Form]]) -> str:
    """The one that this file went into before, or is listed for, or that holds its recipes; else a new one.

    `name` is the usual name for the table's source, and `sample` reads its first rows.
    """
    table = table.resolve()
    with raw.snapshot(workspace) as snapshot:
        sources = sorted(snapshot.sources, key=lambda source: source.name != name)
        files = {source.name: _inputs(workspace, source) for source in sources}
        if same := next((source for source in sources if table in files[source.name]), None):
            return same.name
        if listed := listed_source(workspace, table):
            return listed
        in_use = [source for source in sources if source.count()]
        likely = [each for each in in_use if each.name == name or _may_be_renamed(each, files[each.name], table)]
        rows = sample() if likely else []
        if same := next((source for source in likely if _holds_most(source, rows)), None):
            if files[same.name] or same.name != name:
                log.warning(
                    "%s has the recipes of the source %s, so it updates that. `--source NAME` keeps a table apart.",
                    table,
                    same.name,
                )
            return same.name
        taken = {source.name for source in in_use}
    chosen = next(each for each in _names(table, name) if each not in taken)
    if chosen != name:
        log.warning(
            "The source %s has other recipes, so this table becomes the source %s. To join them, pass `--source %s`.",
            name,
            chosen,
            shlex.quote(name),
        )
    return chosen


def listed_source(workspace: Workspace, table: Path) -> str | None:
    """The name under which dishlens.toml lists this table, or its folder."""
    sources = workspace.settings.sources.items()
    names = {source.location(workspace.root).resolve(): name for name, source in sources if source.path is not None}
    return names.get(table.resolve()) or names.get(table.resolve().parent)


def _names(table: Path, name: str) -> Iterator[str]:
    """Such as export/recipes, bob/export/recipes, and then bob/export/recipes-2"""
    above = table.parent.parent.name.encode(errors="replace").decode()
    longer = f"{above}/{name}" if above else name
    return chain([name, longer], (f"{longer}-{number}" for number in count(2)))


def _may_be_renamed(source: RawSource, files: list[Path], table: Path) -> bool:
    """Whether one of its files is gone, or the table looks like a later version beside it."""
    if not files:  # An earlier release kept no path, but the source's name tells the folder.
        return source.has_rows("imported_rows") and source.name.startswith(f"{table.parent.name}/")
    stems = [_letters(file) for file in files if file.parent == table.parent]
    is_version = any(stem.startswith(_letters(table)) or _letters(table).startswith(stem) for stem in stems)
    return is_version or not all(map(os.path.exists, files))


def _letters(file: Path) -> str:
    return re.sub(r"[\W\d_]", "", file.stem).casefold()


def _holds_most(source: RawSource, rows: Sequence[Form]) -> bool:
    """Whether it knows half of the rows, or they hold half of its recipes."""
    shared = _count_shared(rows, (known.form for known in read_forms(source)))
    return 2 * shared >= max(1, min(len(rows), source.count()))


def _count_shared(rows: Sequence[Form], others: Iterable[Form]) -> int:
    """A row counts if one of the others has two of its title, its lines and its photo."""
    wanted = {pair for form in rows for pair in _pairs(form)}
    found = {pair for form in others for pair in _pairs(form) if pair in wanted}
    return sum(not found.isdisjoint(_pairs(form)) for form in rows)


def _pairs(form: Form) -> tuple[tuple[int | None, int | None], ...]:
    text = form.title, form.lines
    return (text, (form.title, form.photo), (form.lines, form.photo)) if form.photo else (text,)


def warn_of_doubles(workspace: Workspace, source: RawSource, table: Path) -> None:
    """Tell the user if a new source mostly repeats another."""
    with raw.snapshot(workspace) as snapshot:
        others = [each for each in snapshot.sources if each.name != source.name and each.has_rows("imported_rows")]
        rows = [known.form for known in read_forms(source)] if others else []
        for other in (each for each in others if each.count() and _holds_most(each, rows)):
            log.warning(
                "The new source %s repeats recipes of %s, so the dataset will have them twice. If they are one table, "
                "run `dishlens drop %s` and then `dishlens import %s --source %s`.",
                source.name,
                other.name,
                *map(shlex.quote, (source.name, str(table), other.name)),
            )


def record_input(workspace: Workspace, source: RawSource, table: Path) -> None:
    """Remember the file in place of those that are gone."""
    table, files = table.resolve(), _inputs(workspace, source)
    paths = {os.fsencode(os.path.relpath(file, workspace.root)) for file in [*files, table] if file.exists()}
    if table not in files or len(paths) != len(files):
        source.connection.execute("DELETE FROM inputs")
        source.connection.executemany("INSERT INTO inputs VALUES (?)", [(path,) for path in paths])


def _inputs(workspace: Workspace, source: RawSource) -> list[Path]:
    paths = source.connection.execute("SELECT path FROM inputs") if source.has_rows("inputs") else ()
    return [Path(os.path.normpath(workspace.root / os.fsdecode(path))) for (path,) in paths]
