"""The Airflow DAG that collects every source on a schedule, and publishes the dataset."""

import logging
from typing import Any

from airflow.sdk import Param, TriggerRule, get_current_context, literal, task
from airflow.sdk.exceptions import AirflowSkipException

from dags.common import SETTINGS, build_and_announce, choice_of, make_dag, open_workspace
from pipelines.store.notices import collect_task, keep_failures

log = logging.getLogger(__name__)


@task(multiple_outputs=False)
def collect(source: str) -> dict[str, Any]:
    from pipelines.ingest.collect import collect

    params = get_current_context()["params"]
    if params["sources"] and source not in params["sources"]:
        raise AirflowSkipException("This run is for other sources.")
    counts = collect(open_workspace(), source, params["limit"])
    log.info("Collected %s.", counts)
    return counts.as_json()


@task(trigger_rule=TriggerRule.NONE_FAILED)
def all_sources_collected() -> None:
    """A run takes its state from its last tasks, so it fails when a failed source keeps this one from running."""
    keep_failures(open_workspace(), dag.dag_id, dag.task_ids)


with make_dag(
    "refresh_dataset",
    "Crawl or import each source, and publish the dataset",
    SETTINGS.airflow.refresh_schedule,
    sources=choice_of(list(SETTINGS.sources), "Sources", "Collect just these. Else all of them."),
    limit=Param(
        None, type=["integer", "null"], minimum=1, title="Limit", description="The most recipes that each crawl takes."
    ),
) as dag:
    names: Any = {collect_task(name): literal(name) for name in SETTINGS.sources}  # A name is never a template.
    collected = [collect.override(task_id=task_id)(name) for task_id, name in names.items()]
    # A failed source holds nothing back, as its earlier recipes are still there.
    collected >> build_and_announce(TriggerRule.ALL_DONE)
    collected >> all_sources_collected()
