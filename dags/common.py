"""What the DAGs share: their policies, the dataset asset, and the making of tasks from the flow's stages."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from airflow.sdk import (
    DAG,
    Asset,
    ExceptionRetryPolicy,
    Param,
    RetryAction,
    RetryRule,
    TriggerRule,
    chain,
    get_current_context,
    task,
)
from airflow.sdk.exceptions import AirflowSkipException

from dags.notifiers import PeopleNotifier, WorkspaceNotifier, clear_notice
from pipelines.errors import GateError, UsageError
from pipelines.flow import BUILD, PRESET, Stage, as_keys
from pipelines.settings.airflow import NEVER
from pipelines.store.artifacts import Artifact
from pipelines.store.kinds import DatasetVersion
from pipelines.store.last_good_settings import settings_for_dags
from pipelines.store.workspace import Workspace, locate

SETTINGS = settings_for_dags(locate())
DATASET = Asset("dishlens_dataset")
GPU_QUEUE = "gpu"  # Its workers may be on any machine, so its tasks must not open the raw data's SQLite files.
NO_RETRY = RetryRule([GateError, UsageError], RetryAction.FAIL, reason="Another try would end the same way.")

log = logging.getLogger(__name__)


def make_dag(name: str, description: str, schedule: str | Asset, **params: Param) -> DAG:
    settings = SETTINGS.airflow
    return DAG(
        name,
        description=description,
        schedule=None if schedule == NEVER else schedule,
        start_date=datetime(2025, 1, 1, tzinfo=UTC),
        catchup=False,
        max_active_runs=1,
        is_paused_upon_creation=False,  # A paused `retrain` would miss the asset's event for good.
        tags={"dishlens"},
        params=dict(params),
        on_failure_callback=PeopleNotifier(settings),
        on_success_callback=PeopleNotifier(settings),
        default_args={
            "retries": settings.retries,
            "retry_delay": timedelta(seconds=settings.retry_seconds),
            "retry_exponential_backoff": 2,
            "retry_policy": ExceptionRetryPolicy([NO_RETRY]),
            "execution_timeout": timedelta(hours=settings.timeout_hours),
            "on_failure_callback": WorkspaceNotifier(),
            "on_success_callback": clear_notice,
        },
    )


def choice_of(names: Sequence[str], title: str, description: str) -> Param:
    """A parameter that takes any of these names, or nothing. The form offers its `examples`."""
    items = {"type": "string", "enum": list(names)}
    return Param(None, type=["array", "null"], items=items, examples=list(names), title=title, description=description)


def add_stages(stages: Sequence[Stage], first_rule: TriggerRule = TriggerRule.ALL_SUCCESS) -> dict[str, Any]:
    """Give the open DAG a task for each stage, one after another. The result has each task's output, by name."""
    outputs: dict[str, Any] = {}
    rule = first_rule
    for stage in (stage for stage in stages if stage.wanted(SETTINGS)):
        options: dict[str, Any] = {"queue": GPU_QUEUE} if stage.gpu else {}
        options |= {"map_index_template": "{{ label }}"} if stage.each else {}
        make_task = task.short_circuit if stage.decides else task
        call = make_task(task_id=stage.name, trigger_rule=rule, multiple_outputs=False, **options)(_runner(stage))
        needed = {name: outputs[name] for name in (*stage.needs, PRESET) if name in outputs}
        output = call.partial(**needed).expand(item=outputs[stage.each]) if stage.each else call(**needed)
        chain(*list(outputs.values())[-1:], output)
        outputs[stage.name] = output
        # A mapped task with nothing to do is skipped, as `features` is without new photos.
        rule = TriggerRule.NONE_FAILED if stage.each else TriggerRule.ALL_SUCCESS
    return outputs


def _runner(stage: Stage) -> Callable[..., Any]:
    def run(**given: Any) -> Any:
        context: Any = get_current_context()
        arguments = [*(given[name] for name in stage.needs), *(context["params"][name] for name in stage.params)]
        if stage.each:
            arguments.append(item := given["item"])
            context["model"] = item if isinstance(item, str) else ""  # For a failure's notice
            context["label"] = context["model"] or _label(item, context["ti"].map_index + 1)
            log.info("Working on %s: %s", stage.name, context["label"])
        result = stage.call(open_workspace(given.get(PRESET)), *arguments)
        for line in _in_words(result):
            log.info("%s", line)
        return as_keys(result)

    return run


def _label(item: Mapping[str, Any], number: int) -> str:
    return f"{item['model']}, trial {number}" if "model" in item else f"{item.get('name', 'features')}, shard {number}"


def _in_words(result: Any) -> Iterator[str]:
    if isinstance(result, Artifact):
        yield result.describe()
    elif isinstance(result, Mapping):
        yield from (f"In use for {task}: {model.describe()}" for task, model in result.items())
    elif isinstance(result, list):
        names = [item for item in result if isinstance(item, str)]
        yield f"To do: {', '.join(names) or len(result) or 'nothing'}."


def open_workspace(preset: Any = None) -> Workspace:
    """With the present settings, so that any task fails on a mistake in them, and tells of it."""
    workspace = Workspace(preset=preset)
    _ = workspace.settings
    return workspace


@task(inlets=[DATASET], outlets=[DATASET])
def announce(dataset_key: str) -> None:
    """Update the asset, which starts `retrain`, if this version is new to it or the models have grown old."""
    from pipelines.dataset.diff import compare
    from pipelines.models.retraining import is_overdue

    workspace, last_key = open_workspace(), announced_version()
    if last_key == dataset_key and not is_overdue(workspace, dataset_key):
        raise AirflowSkipException("The dataset has not changed.")
    dataset, last = DatasetVersion.get(workspace, dataset_key), DatasetVersion.find(workspace, last_key or "")
    log.info("%s", summary := f"{dataset.describe()} {compare(last, dataset) if last else ''}".strip())
    counts: dict[str, Any] = {name: dict(dataset.summary)[name] for name in ("rows", "splits", "sources", "rejected")}
    get_current_context()["outlet_events"][DATASET].extra = {"version": dataset_key, "summary": summary, **counts}


def announced_version() -> str | None:
    """The version in the asset's last event, for a task that has the asset as an inlet."""
    events = get_current_context()["inlet_events"][DATASET].ascending(False).limit(1)
    return str((events[0].extra or {}).get("version")) if len(events) else None


def build_and_announce(rule: TriggerRule = TriggerRule.ALL_SUCCESS) -> Any:
    """Add the tasks that lead from raw data to the asset, and give the first, which starts by `rule`."""
    outputs = add_stages(BUILD, rule)
    outputs[BUILD[-1].name] >> announce(outputs["gate"])
    return outputs[BUILD[0].name]
