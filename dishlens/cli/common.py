"""What all commands share: the workspace and --json options, and how results are printed."""

import json
import logging
import re
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from functools import update_wrapper
from inspect import Signature, signature
from pathlib import Path
from typing import Annotated, Any

import typer

from pipelines.errors import UsageError
from pipelines.store.artifacts import Artifact
from pipelines.store.workspace import Workspace

WorkspaceOption = Annotated[
    Path | None,
    typer.Option(
        "--workspace", metavar="DIR", help="Where all state lives. Else $DISHLENS_WORKSPACE, else ./workspace."
    ),
]
ColumnOption = Annotated[
    list[str] | None,
    typer.Option("--column", metavar="FIELD=NAME", help="A field's column or path, as in ingredients=parts[].text."),
]
EncodingOption = Annotated[
    str | None, typer.Option("--encoding", metavar="NAME", help="The file's encoding, where it is not recognised.")
]

Where = Annotated[
    str | None, typer.Option("--where", metavar="SQL", help="Only the recipes that fit, such as: minutes <= 30")
]
WhoOption = Annotated[str | None, typer.Option("--who", metavar="NAME", help="Who decides. Else your login name.")]

CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

log = logging.getLogger(__name__)


_as_json = ContextVar("as_json", default=False)
wants_json = _as_json.get


class Commands(typer.Typer):
    """Each command takes --workspace and --json. A function with the parameter `workspace` gets the opened one."""

    def command(self, *args: Any, **kwargs: Any) -> Callable[[Any], Any]:
        register = super().command(*args, **kwargs)
        return lambda function: register(_with_shared_options(function))


def _with_shared_options(function: Callable[..., None]) -> Callable[..., None]:
    def run(
        workspace: WorkspaceOption = None,
        as_json: Annotated[bool, typer.Option("--json", help="Print JSON alone on standard output.")] = False,
        **given: Any,
    ) -> None:
        _as_json.set(as_json)
        function(**given, **({"workspace": open_workspace(workspace)} if "workspace" in own else {}))

    own, shared = signature(function).parameters, signature(run).parameters
    parameters = [*(own[name] for name in own if name != "workspace"), shared["workspace"], shared["as_json"]]
    vars(run)["__signature__"] = Signature(parameters)  # Typer makes the command's options from this.
    return update_wrapper(run, function, assigned=("__name__", "__doc__"))


def open_workspace(folder: Path | None) -> Workspace:
    """The workspace, with its settings checked before any work starts."""
    workspace = Workspace(folder)
    _ = workspace.settings
    return workspace


def label_generated(workspace: Workspace) -> None:
    from pipelines.serving.loaded import is_generated

    if is_generated(workspace):
        log.info("The dataset has the demo's generated recipes, so these results say nothing about real food.")


def chosen_columns(pairs: list[str] | None) -> dict[str, str]:
    """The values of --column, by field."""
    if wrong := [pair for pair in pairs or () if "=" not in pair]:
        raise UsageError(f"--column takes FIELD=NAME, such as ingredients=Zutaten, not {wrong[0]!r}.")
    return {field.strip().lower(): name.strip() for field, _, name in (pair.partition("=") for pair in pairs or ())}


def plain(text: str) -> str:
    """`text` with the characters that would steer a terminal spelt out as escapes, which JSON reads back."""
    return CONTROL_CHARACTERS.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def print_text(text: str) -> None:
    print(plain(text))


def print_json(value: Mapping[str, Any]) -> None:
    """One line of JSON."""
    print_text(json.dumps(value, ensure_ascii=False, default=str))


def print_result(value: Mapping[str, Any], text: str) -> None:
    if wants_json():
        print_json(value)
    else:
        print_text(text)


def name_model(model: Artifact) -> dict[str, Any]:
    return {"name": model.summary["name"], "version": model.key, "path": model.path}
