"""Commands that train and evaluate models."""

from typing import Annotated, Any

import typer

from dishlens.cli.common import Commands, label_generated, print_result
from pipelines.models.catalog import chosen_models
from pipelines.store import notices
from pipelines.store.files import read_json
from pipelines.store.kinds import DatasetVersion
from pipelines.store.workspace import Workspace

commands = Commands()

ModelArgument = Annotated[str, typer.Argument(help="Such as san-cosine or nic.")]
ModelsOption = Annotated[str, typer.Option(metavar="A,B", help="The models, in place of the usual ones.")]


@commands.command()
def features(workspace: Workspace, models: ModelsOption = "") -> None:
    """Compute the features of the dataset's new photos."""
    from pipelines.models.feature_plan import extract_features
    from pipelines.models.preparation import prepare_models

    chosen_models(workspace, models.split(","))
    key = DatasetVersion.require(workspace).key
    shards = extract_features(workspace, key, prepare_models(workspace, key, models.split(",")))
    notices.clear_work(workspace, "choose_models", "plan_features", "features")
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
    from pipelines.models.preparation import prepare_models
    from pipelines.models.promote import promote_best
    from pipelines.models.train import train_model
    from pipelines.reporting.stage import update_report

    chosen_models(workspace, [name])
    dataset = DatasetVersion.require(workspace)
    prepare_models(workspace, dataset.key, [name])
    trained = train_model(workspace, dataset.key, name)
    promoted = trained in promote_best(workspace, trained_models(workspace, dataset.key)).values()
    notices.clear_work(workspace, "train", "promote", item=name)
    update_report(workspace)
    label_generated(workspace)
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
    notices.clear_work(workspace, "evaluate")
    label_generated(workspace)
    print_result({"metrics": path}, "\n".join([*_describe(read_json(path)), f"Metrics: {path}"]))


def _describe(metrics: dict[str, Any]) -> list[str]:
    return [
        *(
            f"{name:20} MRR {scores['mrr']:.3f} (chance {scores['chance']['mrr']:.3f})  "
            f"R@10 {scores['recall']['10']:.3f}  among {scores['gallery']:,} recipes"
            + (f"  ingredients F1 {scores['ingredients']['f1']:.3f}" if "ingredients" in scores else "")
            for name, scores in metrics["retrieval"].items()
        ),
        *(
            f"{name:20} CIDEr-D {scores['cider_d']:5.1f}  BLEU-1 {scores['bleu'][0]:4.1f}  "
            f"distinct {scores['unique']:.0%}"
            for name, scores in metrics["captions"].items()
        ),
    ]
