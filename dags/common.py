"""What the DAGs share: their policies, the dataset asset, and the making of tasks from the flow's stages."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from airflow.sdk import (
    DAG,
    Asset,
    ExceptionRetryPolicy,
    RetryAction,
    RetryRule,
    TriggerRule,
    chain,
    get_current_context,
    task,
)
from airflow.sdk.exceptions import AirflowSkipException

from dags.notifiers import MailNotifier, WorkspaceNotifier, clear_notice
from pipelines.errors import GateError, UsageError
from pipelines.flow import BUILD, PRESET, Stage
from pipelines.settings import load_settings
from pipelines.settings.airflow import NEVER
from pipelines.store.workspace import Workspace, locate

SETTINGS = load_settings(locate())
DATASET = Asset("dishlens_dataset")
GPU_QUEUE = "gpu"  # Its workers may be on any machine, so its tasks must not open the raw data's SQLite files.
NO_RETRY = RetryRule([GateError, UsageError], RetryAction.FAIL, reason="Another try would end the same way.")


def make_dag(name: str, description: str, schedule: str | Asset) -> DAG:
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
        on_failure_callback=MailNotifier(settings.notify) if settings.notify else None,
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


def add_stages(stages: Sequence[Stage], first_rule: TriggerRule = TriggerRule.ALL_SUCCESS) -> dict[str, Any]:
    """Give the open DAG a task for each stage, one after another. The result has each task's output, by name."""
    outputs: dict[str, Any] = {}
    rule = first_rule
    for stage in (stage for stage in stages if stage.wanted(SETTINGS)):
        queue: dict[str, Any] = {"queue": GPU_QUEUE} if stage.gpu else {}
        call = task(task_id=stage.name, trigger_rule=rule, multiple_outputs=False, **queue)(_runner(stage))
        needed = {name: outputs[name] for name in (*stage.needs, PRESET) if name in outputs}
        output = call.partial(**needed).expand(item=outputs[stage.each]) if stage.each else call(**needed)
        chain(*list(outputs.values())[-1:], output)
        outputs[stage.name] = output
        # A mapped task with nothing to do is skipped, as `features` is without new photos.
        rule = TriggerRule.NONE_FAILED if stage.each else TriggerRule.ALL_SUCCESS
    return outputs


def _runner(stage: Stage) -> Callable[..., Any]:
    def run(**given: Any) -> Any:
        names = [*stage.needs, "item"] if stage.each else stage.needs
        return stage.run(Workspace(preset=given.get(PRESET)), *(given[name] for name in names))

    return run


@task(inlets=[DATASET], outlets=[DATASET])
def announce(dataset_key: str) -> None:
    """Update the asset, which starts `retrain`, unless its last event named this version."""
    context = get_current_context()
    if announced_version() == dataset_key:
        raise AirflowSkipException("The dataset has not changed.")
    context["outlet_events"][DATASET].extra = {"version": dataset_key}


def announced_version() -> str | None:
    """The version in the asset's last event, for a task that has the asset as an inlet."""
    events = get_current_context()["inlet_events"][DATASET].ascending(False).limit(1)
    return str((events[0].extra or {}).get("version")) if len(events) else None


def build_and_announce(rule: TriggerRule = TriggerRule.ALL_SUCCESS) -> Any:
    """Add the tasks that lead from raw data to the asset, and give the first, which starts by `rule`."""
    outputs = add_stages(BUILD, rule)
    outputs[BUILD[-1].name] >> announce(outputs["gate"])
    return outputs[BUILD[0].name]
