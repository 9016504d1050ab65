"""The stages in order. `run` and the DAGs both follow these lists, and a stage's own command is made from its entry."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from pipelines.progress import track
from pipelines.settings import Settings
from pipelines.store import notices
from pipelines.store.artifacts import Artifact
from pipelines.store.kinds import DatasetVersion, Evaluation, Report, VocabularyVersion
from pipelines.store.workspace import Workspace


@dataclass(frozen=True)
class Stage:
    """A function of the workspace and of earlier stages' results. An output is passed on as its key."""

    name: str  # Also its Airflow task's id
    function: str  # As `module:name` in `pipelines`. It is imported when it runs, so commands and DAGs load fast.
    needs: tuple[str, ...] = ()  # The stages whose results are its arguments
    each: str = ""  # A stage whose result is a list. This one runs for each item, which is its last argument.
    params: tuple[str, ...] = ()  # The DAG's parameters that are its further arguments
    decides: bool = False  # A false result ends the DAG's run.
    makes: type[Artifact] = Artifact
    gpu: bool = False  # It reads model settings, which depend on the machine, and never the raw data's SQLite files.
    wanted: Callable[[Settings], bool] = lambda settings: True
    command: str = ""  # The help of `dishlens NAME`, which runs it on the current outputs of what it needs

    def run(self, workspace: Workspace, *arguments: Any) -> Any:
        """Its result, in values that JSON can hold."""
        return as_keys(self.call(workspace, *arguments))

    def call(self, workspace: Workspace, *arguments: Any) -> Any:
        return resolve_name(f"pipelines.{self.function}")(workspace, *arguments)


def _tuning(settings: Settings) -> bool:
    return bool(settings.tune.models)


BUILD = (
    Stage("vocabulary", "vocabulary.stage:build_vocabulary", makes=VocabularyVersion),
    Stage("dataset", "dataset.stage:build_dataset", ("vocabulary",)),
    Stage("gate", "dataset.gate.stage:publish", ("dataset",), makes=DatasetVersion),
)

DATASET, PRESET, DUE, MODELS = "current_dataset", "choose_preset", "enough_changed", "choose_models"
RETRAIN = (
    Stage(DATASET, "dataset.gate.stage:hold_dataset", makes=DatasetVersion),
    Stage(PRESET, "models.catalog:chosen_preset", gpu=True),  # Later tasks keep to it, on whichever machine they run.
    Stage(DUE, "models.retraining:decide", (DATASET,), params=("force", "models"), decides=True, gpu=True),
    Stage(MODELS, "models.preparation:prepare_models", (DATASET,), params=("models",), gpu=True),
    Stage("plan_features", "models.feature_plan:plan_shards", (DATASET, MODELS), gpu=True),
    Stage("features", "features.stage:extract_shard", each="plan_features", gpu=True),
    Stage("plan_trials", "models.tune:plan_all_trials", (MODELS,), gpu=True, wanted=_tuning),
    Stage("tune", "models.tune:run_trial", (DATASET,), each="plan_trials", gpu=True, wanted=_tuning),
    Stage("choose_winners", "models.tune:choose_winners", (DATASET, MODELS), gpu=True, wanted=_tuning),
    Stage("train", "models.train:train_model", (DATASET,), each=MODELS, gpu=True),
    Stage("evaluate", "models.evaluate:evaluate", (DATASET, "train"), makes=Evaluation, gpu=True),
    Stage("promote", "models.promote:promote_best", ("train",), gpu=True),
    Stage("index", "models.indexes:index_promoted", gpu=True),  # Of a new dataset, for a model that stays
    Stage(
        "report",
        "reporting.stage:write_report",
        ("evaluate",),
        makes=Report,
        gpu=True,
        command="Write the latest evaluation up as one HTML page.",
    ),
)

STAGES = {stage.name: stage for stage in (*BUILD, *RETRAIN)}


def build(workspace: Workspace) -> DatasetVersion:
    """Bring the vocabulary and the dataset up to date, and publish the dataset if the gate passes it."""
    with workspace.lock("build"):
        return DatasetVersion.get(workspace, _run(workspace, BUILD, {})["gate"])


def retrain(workspace: Workspace, dataset_key: str, models: Sequence[str]) -> Report:
    """Train, evaluate and promote the models, and give their report."""
    with workspace.in_use():
        results = _run(workspace, RETRAIN, {DATASET: dataset_key, DUE: True, MODELS: models})
        return Report.get(workspace, results["report"])


def run_alone(workspace: Workspace, stage: Stage) -> Artifact:
    """One stage's output, made from the current outputs of those that it needs."""
    keys = [STAGES[name].makes.require(workspace).key for name in stage.needs]
    output = stage.makes.get(workspace, stage.run(workspace, *keys))
    notices.clear_work(workspace, stage.name)
    return output


def clear_earlier_failures(workspace: Workspace, succeeded: str) -> None:
    """A stage of the retraining runs only once all before it have succeeded."""
    if succeeded in (names := [stage.name for stage in RETRAIN]):
        notices.clear_work(workspace, *names[: names.index(succeeded)])
    if succeeded == names[-1]:
        notices.keep_items(workspace, workspace.settings.train.default_models)


def _run(workspace: Workspace, stages: Sequence[Stage], results: dict[str, Any]) -> dict[str, Any]:
    for stage in stages:
        if stage.name not in results and stage.wanted(workspace.settings):
            needed = [results[name] for name in stage.needs]
            if stage.each:
                items = track(results[stage.each], stage.name.capitalize())
                results[stage.name] = [stage.run(workspace, *needed, item) for item in items]
            else:
                results[stage.name] = stage.run(workspace, *needed)
        for model in results[MODELS] if stage.each == MODELS else [""]:
            notices.clear_work(workspace, stage.name, item=model)
        clear_earlier_failures(workspace, stage.name)
    return results


def as_keys(result: Any) -> Any:
    if isinstance(result, Mapping):
        return {name: as_keys(each) for name, each in result.items()}
    return result.key if isinstance(result, Artifact) else result
