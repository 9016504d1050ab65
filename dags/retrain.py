"""The Airflow DAG that trains, evaluates and promotes models, once the dataset has changed enough."""

from airflow.sdk import Param

from dags.common import DATASET, add_stages, choice_of, make_dag
from pipelines.flow import RETRAIN
from pipelines.settings.training import MODEL_NAMES

with make_dag(
    "retrain",
    "Train, evaluate and promote models on the current dataset",
    DATASET,
    force=Param(False, type="boolean", title="Force", description="Train, however little the dataset has changed."),
    models=choice_of(MODEL_NAMES, "Models", "Train just these. Else those of the settings."),
) as dag:
    add_stages(RETRAIN)
