"""What the DAGs share: their policies, the dataset asset, and the tasks that lead from raw data to it."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import Any

from airflow.sdk import DAG, Asset, get_current_context, task
from airflow.sdk.exceptions import AirflowFailException, AirflowSkipException

from dags.notifiers import clear_notice, failure_notifiers
from pipelines.errors import GateError
from pipelines.settings import load_settings
from pipelines.settings.airflow import NEVER
from pipelines.workspace import Workspace, locate

SETTINGS = load_settings(locate())
DATASET = Asset("dishlens_dataset")
GPU_QUEUE = "gpu"


def make_dag(name: str, description: str, schedule: str | Asset) -> DAG:
    settings = SETTINGS.airflow
    return DAG(
        name,
        description=description,
        schedule=None if schedule == NEVER else schedule,
        start_date=datetime(2025, 1, 1, tzinfo=UTC),
        catchup=False,
        max_active_runs=1,
        tags={"dishlens"},
        default_args={
            "retries": settings.retries,
            "retry_delay": timedelta(seconds=settings.retry_seconds),
            "retry_exponential_backoff": 2,
            "execution_timeout": timedelta(hours=settings.timeout_hours),
            "on_failure_callback": failure_notifiers(settings),
            "on_success_callback": clear_notice,
        },
    )


@contextmanager
def without_retry(*errors: type[Exception]) -> Iterator[None]:
    """For verdicts, which another try would only repeat."""
    try:
        yield
    except errors as error:
        raise AirflowFailException(str(error)) from error


@task
def vocabulary() -> str:
    from pipelines.stages.vocabulary import build_vocabulary

    return build_vocabulary(Workspace()).key


@task
def dataset(vocabulary_key: str) -> str:
    from pipelines.stages.dataset import build_dataset

    return build_dataset(Workspace(), vocabulary_key).key


@task
def gate(dataset_key: str) -> str:
    from pipelines.stages.gate import publish

    with without_retry(GateError):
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
    return str(events[0].extra.get("version")) if len(events) else None


def build_and_announce(vocabulary_key: Any) -> None:
    announce(gate(dataset(vocabulary_key)))  # type: ignore[arg-type]
