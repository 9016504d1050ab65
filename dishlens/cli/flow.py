"""Commands that span the stages."""

import logging
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from dishlens.cli.common import Commands, WorkspaceOption, print_result
from dishlens.cli.data import describe_intake
from pipelines import flow
from pipelines.errors import DishlensError
from pipelines.store.artifacts import Artifact
from pipelines.store.workspace import Workspace
from pipelines.wording import describe_counts

commands = Commands()

log = logging.getLogger(__name__)


@commands.command()
def demo(workspace: Workspace) -> None:
    """Crawl a bundled site of generated recipes, and take it through both DAGs in Airflow."""
    from dishlens.demo import run_demo

    report = run_demo(workspace)
    log.info("Done. The recipes are generated, so the figures say nothing about real food.")
    _print_outputs(workspace, report)


@commands.command()
def run(
    workspace: Workspace,
    path: Annotated[Path | None, typer.Argument(help="A table or folder to import first.")] = None,
    models: Annotated[str, typer.Option(metavar="A,B", help="The models to train. Else those of the settings.")] = "",
) -> None:
    """Run every stage that is out of date, up to the report."""
    from pipelines.ingest.importing import import_path
    from pipelines.models.catalog import chosen_models
    from pipelines.models.preparation import prepare_models

    chosen_models(workspace, models.split(","))  # A wrong name should not wait for the import.
    if path:
        log.info("%s", describe_intake(import_path(workspace, path)))
    dataset = flow.build(workspace)
    log.info(
        "The dataset has %s rows (%s).", f"{dataset.summary['rows']:,}", describe_counts(dataset.summary["splits"])
    )
    names = prepare_models(workspace, dataset.key, models.split(","))
    _print_outputs(workspace, flow.retrain(workspace, dataset.key, names))


def _add_command(stage: flow.Stage) -> None:
    @commands.command(stage.name, help=stage.command)
    def run_stage(workspace: Workspace) -> None:
        _print_outputs(workspace, flow.run_alone(workspace, stage))


for stage in flow.STAGES.values():
    if stage.command:
        _add_command(stage)


def _print_outputs(workspace: Workspace, output: Artifact) -> None:
    paths = output.outputs(workspace)
    print_result(paths, "\n".join(f"{name.title() + ':':9}{path}" for name, path in paths.items()))


@commands.command()
def init(workspace: Workspace) -> None:
    """Write a dishlens.toml that explains every setting."""
    from pipelines.settings.template import write_template

    workspace.require_writable()
    path = write_template(workspace.root)
    print_result({"path": path}, f"Wrote {path}. List your sources there, or run `dishlens run FOLDER`.")


@commands.command()
def status(
    workspace: Workspace,
    check: Annotated[bool, typer.Option("--check", help="Exit with status 1 if anything needs an operator.")] = False,
) -> None:
    """Show the sources, versions and models, what is out of date, and what has failed."""
    from pipelines.upkeep.status import workspace_status

    state = workspace_status(workspace)
    print_result(state, "\n".join(f"{name + ':':13}{text}" for name, text in _describe_status(state)))
    if state["mistake"]:
        raise DishlensError(state["mistake"])
    if any(check or problem["kind"] == "damaged" for problem in state["problems"]):
        raise DishlensError(f"Problems: {describe_counts(Counter(each['kind'] for each in state['problems']))}.")


def _describe_status(state: dict[str, Any]) -> Iterator[tuple[str, object]]:
    yield "Workspace", state["workspace"]
    sources = ", ".join(f"{name} ({count:,} recipes)" for name, count in state["sources"].items())
    yield "Sources", sources or "none"
    if state["vocabulary"]:
        yield (
            "Vocabulary",
            "{version}: {size:,} entries, covering {coverage:.1%} of lines".format(**state["vocabulary"]),
        )
    if dataset := state["dataset"]:
        yield "Dataset", f"{dataset['version']}: {describe_counts(dataset['splits'])}; {len(state['versions'])} stored"
    if state["models"]:
        yield "Models", ", ".join(model["name"] for model in state["models"])
    for task, model in state["promoted"].items():
        yield task.title(), "{name} ({version})".format(**model)
    if state["report"]:
        yield "Report", state["report"]
    if stored := {folder: count for folder, count in state["stored"].items() if count}:
        yield "Stored", ", ".join(f"{folder} ({count:,})" for folder, count in stored.items())
    yield "Out of date", "unknown" if state["mistake"] else ", ".join(state["out_of_date"]) or "nothing"
    for problem in state["problems"]:
        if problem["message"] != state["mistake"]:
            yield problem["kind"].title(), problem["message"]
    if state["next"]:
        yield "Next", "{advice} Run `{command}`.".format(**state["next"])


# Not one of `Commands`, as --json is Airflow's to read.
@typer.Typer.command(
    commands, "airflow", context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False}
)
def airflow_(
    arguments: Annotated[list[str], typer.Argument(help="Such as `standalone` or `dags trigger refresh_dataset`.")],
    workspace: WorkspaceOption = None,
) -> None:
    """Run Airflow's own command, set up for this workspace and its DAGs."""
    from dishlens import airflow

    # Options after the first argument are left to Airflow, which lacks this one.
    parser = ArgumentParser("dishlens airflow", add_help=False, allow_abbrev=False)
    parser.add_argument("--workspace", metavar="DIR", type=Path, default=workspace)
    ours, theirs = parser.parse_known_args(arguments)
    airflow.run_command(Workspace(ours.workspace), theirs)
