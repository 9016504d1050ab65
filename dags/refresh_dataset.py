"""The Airflow DAG that collects every source on a schedule, and publishes the dataset."""

import re
from typing import Any

from airflow.sdk import TriggerRule, literal, task

from dags.common import SETTINGS, build_and_announce, make_dag
from pipelines.store.files import digest_of
from pipelines.store.workspace import Workspace


@task(multiple_outputs=False)
def collect(source: str) -> dict[str, Any]:
    from pipelines.ingest.collect import collect

    return collect(Workspace(), source).as_json()


@task
def all_sources_collected() -> None:
    """A run takes its state from its last tasks, so it fails when a failed source keeps this one from running."""
    from pipelines.upkeep.notices import keep_failures

    keep_failures(Workspace(), dag.dag_id, dag.task_ids)


def task_id_of(source: str) -> str:
    """Airflow allows few characters. A name that had to change gets its hash too, so that no two ids are alike."""
    plain = re.sub(r"[^A-Za-z0-9_-]+", "_", source)[:60]
    return f"collect_{plain}" if plain == source else f"collect_{plain}.{digest_of(source)[:8]}"


with make_dag(
    "refresh_dataset", "Crawl or import each source, and publish the dataset", SETTINGS.airflow.refresh_schedule
) as dag:
    names: Any = {task_id_of(name): literal(name) for name in SETTINGS.sources}  # A name is never a template.
    collected = [collect.override(task_id=task_id)(name) for task_id, name in names.items()]
    # A failed source holds nothing back, as its earlier recipes are still there.
    collected >> build_and_announce(TriggerRule.ALL_DONE)
    collected >> all_sources_collected()
