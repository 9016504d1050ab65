"""Commands that train, evaluate and use models."""

import logging
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from dishlens.cli.common import (
    ColumnOption,
    Commands,
    EncodingOption,
    chosen_columns,
    print_result,
)
from pipelines.errors import UsageError
from pipelines.models.catalog import chosen_models
from pipelines.store.files import read_json
from pipelines.store.kinds import DatasetVersion
from pipelines.store.workspace import Workspace

commands = Commands()

ModelArgument = Annotated[str, typer.Argument(help="Such as san-cosine or nic.")]
PhotosArgument = Annotated[list[Path], typer.Argument(metavar="PHOTO...", help="Photo files.")]
ModelOption = Annotated[str | None, typer.Option(metavar="M", help="A trained model. Else the promoted one.")]
ModelsOption = Annotated[str, typer.Option(metavar="A,B", help="The models, in place of the usual ones.")]

log = logging.getLogger(__name__)


@commands.command()
def features(workspace: Workspace, models: ModelsOption = "") -> None:
    """Compute the features of the dataset's new photos."""
    from pipelines.models.feature_plan import extract_features

    names = chosen_models(workspace, models.split(","))
    shards = extract_features(workspace, DatasetVersion.require(workspace).key, names)
    print_result({"shards": shards}, f"The features are up to date; new shards: {shards}.")


@commands.command()
def train(workspace: Workspace, model: ModelArgument) -> None:
    """Train a model on the dataset, and promote it if it is the best on validation data."""
    print_result(*_train(workspace, model.strip().lower()))


@commands.command()
def tune(workspace: Workspace, model: ModelArgument) -> None:
    """Try random settings of a model, and train it with those that do best on validation data."""
    from pipelines.models.tune import choose_winner, plan_trials

    name = model.strip().lower()
    plan_trials(workspace, name)  # A model that cannot be tuned is a mistake even before there is a dataset.
    search = choose_winner(workspace, DatasetVersion.require(workspace).key, name).summary
    result, trained = _train(workspace, name)
    winner = "".join(f"\n  {key} = {value}" for key, value in search["winner"]["settings"].items())
    outcome = (
        f"The best of {len(search['trials'])} trials has{winner or ' the settings of the preset and dishlens.toml.'}"
    )
    note = "from now on" if workspace.settings.tune.use_winners else "once tune.use_winners is true"
    result |= {"winner": search["winner"], "trials": search["trials"]}
    print_result(result, f"{outcome}\n{name} has these settings {note}.\n{trained}")


def _train(workspace: Workspace, name: str) -> tuple[dict[str, Any], str]:
    from pipelines.models.lookup import trained_models
    from pipelines.models.promote import promote_best
    from pipelines.models.train import train_model

    chosen_models(workspace, [name])
    dataset = DatasetVersion.require(workspace)
    trained = train_model(workspace, dataset.key, name)
    promoted = trained in promote_best(workspace, trained_models(workspace, dataset.key)).values()
    _label_generated(workspace)
    validation = trained.summary["validation"]
    scores = ", ".join(f"{key} {value:.3f}" for key, value in validation.items()) or "no data"
    result = {"model": name, "path": trained.path, "validation": validation, "promoted": promoted}
    return result, f"{name} is trained (validation: {scores}): {trained.path}"


@commands.command()
def evaluate(workspace: Workspace, models: ModelsOption = "") -> None:
    """Score the trained models on the test split."""
    from pipelines.models import evaluate as stage
    from pipelines.models.lookup import trained_models

    names = chosen_models(workspace, models.split(",")) if models else None
    dataset = DatasetVersion.require(workspace)
    path = stage.evaluate(workspace, dataset.key, trained_models(workspace, dataset.key, names)).path / "metrics.json"
    _label_generated(workspace)
    print_result({"metrics": path}, "\n".join([*_describe(read_json(path)), f"Metrics: {path}"]))


def _describe(metrics: dict[str, Any]) -> list[str]:
    return [
        *(
            f"{name:20} MRR {scores['mrr']:.3f} (chance {scores['chance']['mrr']:.3f})  "
            f"R@10 {scores['recall']['10']:.3f}  among {scores['gallery']:,} recipes"
            for name, scores in metrics["retrieval"].items()
        ),
        *(
            f"{name:20} CIDEr-D {scores['cider_d']:5.1f}  BLEU-1 {scores['bleu'][0]:4.1f}  "
            f"distinct {scores['unique']:.0%}"
            for name, scores in metrics["captions"].items()
        ),
    ]


@commands.command()
def search(
    workspace: Workspace,
    photos: PhotosArgument,
    top: Annotated[int, typer.Option(min=1, metavar="K", help="How many recipes to show.")] = 5,
    model: ModelOption = None,
    recipes: Annotated[Path | None, typer.Option(metavar="FILE", help="Rank this table, not the dataset.")] = None,
    column: ColumnOption = None,
    encoding: EncodingOption = None,
    explain: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write the attention maps for each best recipe here.")
    ] = None,
) -> None:
    """Find the recipes that match each photo."""
    from pipelines.serving.inference import RecipeFinder, require_photos
    from pipelines.serving.map_files import MapFolder

    if recipes is None and (column or encoding):
        raise UsageError("--column and --encoding describe a table. Name it with --recipes FILE.")
    require_photos(photos)
    folder = explain and MapFolder(explain)
    finder = RecipeFinder(workspace, model, recipes, chosen_columns(column), encoding)
    _label_generated(workspace)
    for photo, matches in zip(photos, finder.search(photos, top), strict=True):
        lines = [f"{rank:3}. {match.score:6.3f}  {match.title}  [{match.id}]" for rank, match in enumerate(matches, 1)]
        result: dict[str, Any] = {"photo": photo.absolute(), "results": [asdict(match) for match in matches]}
        if folder:
            result["attention"] = folder.save(photo, finder.explain(photo, matches[0].id))
            lines += [f"Attention: {path}" for path in result["attention"]]
        print_result(result, "\n".join([str(photo), *lines]))


@commands.command()
def caption(workspace: Workspace, photos: PhotosArgument, model: ModelOption = None) -> None:
    """Write a title for each photo."""
    from pipelines.serving.inference import TitleWriter, require_photos

    require_photos(photos)
    writer = TitleWriter(workspace, model)
    _label_generated(workspace)
    for photo, title in zip(photos, writer.caption(photos), strict=True):
        text = title if len(photos) == 1 else f"{photo}: {title}"
        print_result({"photo": photo.absolute(), "caption": title}, text)


def _label_generated(workspace: Workspace) -> None:
    from pipelines.serving.loaded import is_generated

    if is_generated(workspace):
        log.info("The dataset has the demo's generated recipes, so these results say nothing about real food.")
