"""The Airflow DAG that trains, evaluates and promotes models on each new dataset."""

from dags.common import DATASET, add_stages, make_dag
from pipelines.flow import RETRAIN

with make_dag("retrain", "Train, evaluate and promote models on the current dataset", DATASET) as dag:
    add_stages(RETRAIN)
