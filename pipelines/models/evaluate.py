"""Score trained models on a dataset's test split."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pipelines.errors import DishlensError
from pipelines.store import artifacts
from pipelines.store.artifacts import Spec
from pipelines.store.files import file_digest, read_json, write_json
from pipelines.store.kinds import DatasetVersion, Evaluation, ModelScores, ScoresSummary, TrainedModel
from pipelines.store.workspace import Workspace
from training.registry import MODELS, TASKS

SCORES = "scores.json"

log = logging.getLogger(__name__)


def evaluate(workspace: Workspace, dataset_key: str, model_keys: Iterable[str]) -> Evaluation:
    """metrics.json and examples.json for these models. Each model is scored once, whatever it is listed with."""
    relevance = _relevance_file(workspace)
    scored = [score_model(workspace, dataset_key, key) for key in dict.fromkeys(model_keys)]

    def write(folder: Path) -> dict[str, Any]:
        from pipelines.models.dish_tables import DishTables

        tables = DishTables(DatasetVersion.get(workspace, dataset_key), relevance)
        metrics: dict[str, dict[str, Any]] = {task: {} for task in TASKS}
        examples: dict[str, dict[str, Any]] = {}
        for artifact in scored:
            task, scores = artifact.summary["task"], read_json(artifact.path / SCORES)
            for name, result in scores["results"].items():
                more = tables.of(scores["gallery"], result) if task == "retrieval" else {}
                metrics[task][name] = result["metrics"] | more
                for recipe, answer in result["examples"].items():
                    examples.setdefault(recipe, {"id": recipe, **{each: {} for each in TASKS}})[task][name] = answer
        if not any(metrics.values()):
            log.warning("The test split is empty, so no model was scored. Import or crawl more recipes.")
        write_json(folder / "metrics.json", metrics)
        write_json(folder / "examples.json", {"examples": list(examples.values())})
        return {task: list(metrics[task]) for task in TASKS}

    inputs = {
        "dataset": dataset_key,
        "models": sorted(artifact.inputs["model"] for artifact in scored),
        "scores": sorted(artifact.key for artifact in scored),
        "relevance": relevance and file_digest(relevance),
    }
    evaluation = artifacts.ensure(workspace, Spec(Evaluation, 2, inputs), write)
    evaluation.make_current(workspace)
    return evaluation


def has_scored(workspace: Workspace, evaluation: Evaluation, dataset_key: str, model_keys: Iterable[str]) -> bool:
    """Whether an evaluation holds these models' scores, as today's settings would give them."""
    relevance = _relevance_file(workspace)
    is_held = all(_scores_spec(workspace, dataset_key, key).key in evaluation.inputs["scores"] for key in model_keys)
    return is_held and evaluation.inputs["relevance"] == (relevance and file_digest(relevance))


def _relevance_file(workspace: Workspace) -> Path | None:
    if (name := workspace.settings.evaluate.relevance) is None:
        return None
    path = workspace.root / Path(name).expanduser()
    if not path.is_file():
        raise DishlensError(f"There is no file {path}. Correct evaluate.relevance in dishlens.toml.")
    return path


def score_model(workspace: Workspace, dataset_key: str, model_key: str) -> ModelScores:
    """One model's scores.json: the gallery's ids, and `training.evaluation`'s results for it and its variants."""
    seed, sizes = workspace.settings.seed, _sizes(workspace)

    def write(folder: Path) -> ScoresSummary:
        import numpy as np

        from pipelines.errors import training_errors
        from pipelines.models.files import encoders_of, load_model
        from pipelines.models.inputs import recipes_for, split_of, with_photos, with_texts
        from training.evaluation import evaluate_ingredients, evaluate_model
        from training.model import Retriever

        model = TrainedModel.get(workspace, model_key)
        name = model.summary["name"]
        recipes = recipes_for(model, DatasetVersion.get(workspace, dataset_key))
        train, test = split_of(recipes, "train"), split_of(recipes, "test")
        test = test[np.random.default_rng(seed).permutation(len(test))]
        gallery = test[: sizes["gallery"]]
        results = {}
        if len(test):
            log.info("Evaluating %s on %s pairs", name, f"{len(gallery):,}")
            pairs = with_photos(workspace, test, encoders_of(model))
            with training_errors():
                loaded = load_model(model, workspace.settings.active_device)
                results = evaluate_model(name, loaded, pairs, seed=seed, **sizes)
                if isinstance(loaded, Retriever) and train and not MODELS[name].attends:  # Attention is too slow.
                    scores = evaluate_ingredients(loaded, with_texts(workspace, train), pairs[: sizes["queries"]])
                    results[name]["metrics"]["ingredients"] = scores
            if perplexity := model.summary["perplexity"]:
                results[name]["metrics"]["perplexity"] = perplexity
        write_json(folder / SCORES, {"gallery": gallery.column("id"), "results": results})
        return {"name": name, "task": model.summary["task"]}

    spec = _scores_spec(workspace, dataset_key, model_key)
    return artifacts.ensure(workspace, spec, write)


def _scores_spec(workspace: Workspace, dataset_key: str, model_key: str) -> Spec[ModelScores]:
    return Spec(
        ModelScores, 3, {"dataset": dataset_key, "model": model_key}, _sizes(workspace), workspace.settings.seed
    )


def _sizes(workspace: Workspace) -> dict[str, Any]:
    return workspace.settings.evaluate.model_dump(include={"gallery", "queries"})
