"""Compare models on a dataset's validation pairs, and say in words what decided."""

import logging
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from pipelines.models.train import MOST_VALIDATION_PAIRS
from pipelines.store import artifacts
from pipelines.store.artifacts import Spec
from pipelines.store.files import read_json, write_json
from pipelines.store.kinds import DatasetVersion, Scores, TrainedModel, ValidationScores
from pipelines.store.workspace import Workspace
from training.registry import MODELS

CRITERIA = {"mrr": "MRR {:.3f}", "cider_d": "CIDEr-D {:.1f}"}
PAIRS = "pairs.json"

log = logging.getLogger(__name__)


def merit(model: TrainedModel) -> tuple[bool, float, int]:
    """Orders one dataset's models. A baseline that ignores the photo can win by luck, yet is of no use."""
    summary = model.summary
    score = summary["validation"].get(summary["criterion"], 0)
    return bool(summary["encoders"]), score, list(MODELS).index(summary["name"])


def best_of(models: Sequence[TrainedModel]) -> tuple[TrainedModel, str]:
    """The best of one dataset's models, and why."""
    best, *others = sorted(models, key=merit, reverse=True)
    if not others:
        return best, "it was the only candidate"
    if not best.summary["validation"]:
        return best, "there was no validation data to compare by, and it is usually the strongest"
    scores = f"{validation_score(best)}, against {validation_score(others[0])} for {others[0].summary['name']}"
    among = "the models that see the photo" if merit(best)[0] and not merit(others[-1])[0] else f"{len(models)} models"
    return best, f"it was the best of {among} on {best.summary['pairs']['val']:,} validation pairs: {scores}"


def validation_score(model: TrainedModel) -> str:
    criterion = model.summary["criterion"]
    return CRITERIA[criterion].format(model.summary["validation"].get(criterion, 0))


def challenge(workspace: Workspace, holder: TrainedModel, newcomer: TrainedModel) -> tuple[bool, str]:
    """Whether the newcomer replaces the model in use, and why.

    It must be better beyond noise; but the same model, retrained on another dataset, only no worse beyond noise.
    """
    new, old = (f"{model.summary['name']} ({model.key})" for model in (newcomer, holder))
    is_fresher, dataset_key = newcomer.inputs["dataset"] != holder.inputs["dataset"], newcomer.inputs["dataset"]
    if (sees := merit(newcomer)[0]) != merit(holder)[0]:
        return sees, f"{old if sees else new} ignores the photo"
    if not newcomer.summary["validation"]:
        wins = is_fresher or merit(newcomer) > merit(holder)
        why = f"{new} learned from newer data" if is_fresher else f"{new if wins else old} is usually the stronger"
        return wins, f"there was no validation data to compare by, and {why}"
    if not is_fresher and merit(newcomer)[1] <= merit(holder)[1]:
        return False, f"{new} was no better: {validation_score(newcomer)} against {validation_score(holder)}"

    from training.metrics.significance import FEWEST_PAIRS, paired_interval

    ours, theirs = (_pair_scores(workspace, model, dataset_key) for model in (newcomer, holder))
    low, high = paired_interval(ours, theirs)
    if is_fresher and newcomer.summary["name"] == holder.summary["name"]:
        wins = high >= 0
        finding = f"learned from newer data, and was {'better' if low > 0 else 'no worse' if wins else 'worse'}"
    else:
        wins = low > 0
        finding = "was better" if wins else "was not better"
    scores = " against ".join(CRITERIA[newcomer.summary["criterion"]].format(fmean(each)) for each in (ours, theirs))
    noise = f"95% interval of the gain: {low:+.3f} to {high:+.3f}" if len(ours) >= FEWEST_PAIRS else "too few to tell"
    return wins, f"{new} {finding} than {old} beyond noise: {scores} on {len(ours):,} validation pairs ({noise})"


def _pair_scores(workspace: Workspace, model: TrainedModel, dataset_key: str) -> list[float]:
    """A model's score on each of the pairs that this dataset's models were validated on."""

    def write(folder: Path) -> Scores:
        from pipelines.errors import training_errors
        from pipelines.models.files import encoders_of, load_model
        from pipelines.models.inputs import recipes_for, split_of, with_photos

        recipes = recipes_for(model, DatasetVersion.get(workspace, dataset_key))
        val = split_of(recipes, "val").sample(MOST_VALIDATION_PAIRS)
        log.info("Scoring %s on each validation pair", model.summary["name"])
        with training_errors():
            loaded = load_model(model, workspace.settings.active_device)
            scores = loaded.score_pairs(with_photos(workspace, val, encoders_of(model)))
        write_json(folder / PAIRS, {"scores": scores})
        return {model.summary["criterion"]: fmean(scores)}

    spec = Spec(ValidationScores, 2, {"dataset": dataset_key, "model": model.key})
    stored = artifacts.ensure(workspace, spec, write)
    return list(read_json(stored.path / PAIRS)["scores"])
