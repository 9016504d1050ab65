"""The Airflow DAG that collects every source on a schedule, and publishes the dataset."""

import re
from typing import Any

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import TriggerRule, task

from dags.common import SETTINGS, build_and_announce, make_dag, vocabulary
from pipelines.workspace import Workspace


@task(max_active_tis_per_dag=1, multiple_outputs=False)
def collect(source: str) -> dict[str, Any]:
    from pipelines.stages.collect import collect

    return collect(Workspace(), source).as_json()


with make_dag(
    "refresh_dataset", "Crawl or import each source, and publish the dataset", SETTINGS.airflow.refresh_schedule
) as dag:
    collected = [
        collect.override(task_id="collect_" + re.sub(r"[^\w-]", "_", name)[:200])(name) for name in SETTINGS.sources
    ]
    # A failed source holds nothing back, as its earlier recipes are still there.
    vocabulary_key = vocabulary.override(trigger_rule=TriggerRule.ALL_DONE)()
    collected >> vocabulary_key
    build_and_announce(vocabulary_key)
    # A run's state is that of its last tasks, so this one lets it show that a source failed.
    collected >> EmptyOperator(task_id="all_sources_collected")
