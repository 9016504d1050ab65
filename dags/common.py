"""What the DAGs share: their policies, the dataset asset, and the tasks that lead from raw data to it."""

from datetime import UTC, datetime, timedelta
from typing import Any

from airflow.sdk import DAG, Asset, ExceptionRetryPolicy, RetryAction, RetryRule, get_current_context, task
from airflow.sdk.exceptions import AirflowSkipException

from dags.notifiers import MailNotifier, WorkspaceNotifier, clear_notice
from pipelines.errors import GateError, UsageError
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


@task
def vocabulary() -> str:
    from pipelines.vocabulary.stage import build_vocabulary

    return build_vocabulary(Workspace()).key


@task
def dataset(vocabulary_key: str) -> str:
    from pipelines.dataset.stage import build_dataset

    return build_dataset(Workspace(), vocabulary_key).key


@task
def gate(dataset_key: str) -> str:
    from pipelines.dataset.gate.stage import publish

    return publish(Workspace(), dataset_key).key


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


def build_and_announce(vocabulary_key: Any) -> None:
    candidate: Any = dataset(vocabulary_key)
    published: Any = gate(candidate)
    announce(published)
