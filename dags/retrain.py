"""The Airflow DAG that trains, evaluates and promotes models on each new dataset.

Every task that reads model settings runs on the `gpu` queue, since the `auto` preset depends on the machine.
"""

from collections.abc import Sequence
from typing import Any

from airflow.sdk import TriggerRule, task

from dags.common import DATASET, GPU_QUEUE, SETTINGS, make_dag
from pipelines.store.workspace import Workspace

AFTER_SKIPS = TriggerRule.NONE_FAILED  # A mapped task with nothing to do is skipped, as `features` without new photos.


@task
def current_dataset() -> str:
    from pipelines.dataset.gate.stage import hold_dataset

    return hold_dataset(Workspace()).key


@task(queue=GPU_QUEUE)
def choose_models() -> list[str]:
    from pipelines.models.catalog import chosen_models

    return chosen_models(Workspace())


@task(queue=GPU_QUEUE)
def plan_features(dataset_key: str, models: list[str]) -> list[Any]:
    from pipelines.models.feature_plan import plan_shards

    return plan_shards(Workspace(), dataset_key, models)


@task(queue=GPU_QUEUE)
def features(shard: Any) -> None:
    from pipelines.features.stage import extract_shard

    extract_shard(Workspace(), shard)


@task(queue=GPU_QUEUE, trigger_rule=AFTER_SKIPS)
def plan_trials(models: list[str]) -> list[Any]:
    from pipelines.models.tune import models_to_tune, plan_trials

    workspace = Workspace()
    return [trial for name in models_to_tune(workspace, models) for trial in plan_trials(workspace, name)]


@task(queue=GPU_QUEUE)
def tune(dataset_key: str, trial: Any) -> None:
    from pipelines.models.tune import run_trial

    run_trial(Workspace(), dataset_key, trial)


@task(queue=GPU_QUEUE, trigger_rule=AFTER_SKIPS)
def choose_winners(dataset_key: str, models: list[str]) -> None:
    from pipelines.models.tune import choose_winners

    choose_winners(Workspace(), dataset_key, models)


@task(queue=GPU_QUEUE, trigger_rule=AFTER_SKIPS)
def train(dataset_key: str, model: str) -> str:
    from pipelines.models.train import train_model

    return train_model(Workspace(), dataset_key, model).key


@task(queue=GPU_QUEUE)
def evaluate(dataset_key: str, model_keys: Sequence[str]) -> str:
    from pipelines.models.evaluate import evaluate

    return evaluate(Workspace(), dataset_key, list(model_keys)).key


@task(queue=GPU_QUEUE)
def report(evaluation_key: str) -> str:
    from pipelines.reporting.stage import write_report

    return write_report(Workspace(), evaluation_key).key


@task(queue=GPU_QUEUE)
def promote(model_keys: Sequence[str]) -> None:
    from pipelines.models.promote import promote_best

    promote_best(Workspace(), list(model_keys))


with make_dag("retrain", "Train, evaluate and promote models on the current dataset", DATASET) as dag:
    version: Any = current_dataset()
    names: Any = choose_models()
    trained: Any = train.partial(dataset_key=version).expand(model=names)
    ready: Any = features.expand(shard=plan_features(version, names))
    if SETTINGS.tune.models:
        trials: Any = ready >> plan_trials(names)
        ready = tune.partial(dataset_key=version).expand(trial=trials) >> choose_winners(version, names)
    ready >> trained
    evaluation: Any = evaluate(version, trained)
    report(evaluation) >> promote(trained)
