"""The Airflow DAG that publishes a new dataset when decisions or exclusions have changed."""

from airflow.sdk import task

from dags.common import DATASET, SETTINGS, announced_version, build_and_announce, make_dag, open_workspace


@task.short_circuit(inlets=[DATASET])
def decisions_changed() -> bool:
    from pipelines.upkeep.status import awaits_curation_run

    return awaits_curation_run(open_workspace(), announced_version())


with make_dag(
    "apply_curation", "Apply new decisions and exclusions to the dataset", SETTINGS.airflow.curation_schedule
) as dag:
    decisions_changed() >> build_and_announce()
