"""The Airflow DAG that trains, evaluates and promotes models, once the dataset has changed enough."""

from airflow.sdk import Param

from dags.common import DATASET, add_stages, make_dag
from pipelines.flow import RETRAIN
from pipelines.settings.training import MODEL_NAMES

with make_dag(
    "retrain",
    "Train, evaluate and promote models on the current dataset",
    DATASET,
    force=Param(False, type="boolean", title="Force", description="Train, however little the dataset has changed."),
    models=Param(
        None,
        type=["array", "null"],
        items={"type": "string", "enum": list(MODEL_NAMES)},
        examples=list(MODEL_NAMES),
        title="Models",
        description="Train just these. Else those of the settings.",
    ),
) as dag:
    add_stages(RETRAIN)
