"""Commands that fine-tune the backbone and run the studies."""

from pathlib import Path
from typing import Annotated

import typer

from dishlens.cli.common import Commands, print_result
from pipelines.store.workspace import Workspace

commands = Commands()

_SCORES = {"accuracy": "category accuracy", "ingredient_map": "ingredient mAP"}


@commands.command()
def finetune(
    workspace: Workspace,
    folder: Annotated[Path | None, typer.Argument(help="A Food-101 folder to learn from, not the dataset.")] = None,
) -> None:
    """Fine-tune the backbone on the dataset's categories and ingredients, or on Food-101."""
    from pipelines.models.finetuning import stage

    backbone = stage.finetune(workspace, folder)
    name, split = backbone.summary["name"], backbone.summary["held_out_split"]
    scores = {key: value for key in _SCORES if (value := backbone.summary["scores"][key]) is not None}
    shown = ", ".join(f"{_SCORES[key]} {value:.3f}" for key, value in scores.items()) or "no data"
    lines = [f"The backbone is fine-tuned ({split}: {shown}): {backbone.path}"]
    if derived := backbone.summary.get("categories_from_titles"):
        lines.append(f"{derived:,} training recipes have no category, so theirs was derived from the title.")
    lines.append(f'To use it, put finetuned = "{name}" under [features] in dishlens.toml.')
    result = {"name": name, "key": backbone.key, "path": backbone.path, "split": split, "scores": scores}
    print_result(result, "\n".join(lines))


@commands.command()
def experiment(
    workspace: Workspace,
    name: Annotated[str, typer.Argument(help="transfer, snapshots, backbones, captions-vs-images or vocabulary.")],
    folders: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[FOLDER]...",
            help="Food-101 for transfer and snapshots; Flickr for captions-vs-images, and if you like for vocabulary.",
        ),
    ] = None,
) -> None:
    """Run one of the captioning paper's studies, and write its report."""
    from pipelines.studies import PAGE, RESULTS, run_study

    study = run_study(workspace, name, folders or [])
    result = {"report": study.path / PAGE, "results": study.path / RESULTS, "finding": study.summary["finding"]}
    print_result(result, f"{result['finding']}\nReport: {result['report']}")
