"""Print what the DAG folder holds, as JSON. It is a process of its own, as importing Airflow reconfigures logging."""

import json
import sys
from pathlib import Path

from airflow.dag_processing.dagbag import DagBag
from airflow.sdk import BaseNotifier
from airflow.serialization.serialized_objects import DagSerialization


def notifiers(callbacks):
    callbacks = callbacks if isinstance(callbacks, list) else [callbacks]
    return [type(callback).__name__ for callback in callbacks if isinstance(callback, BaseNotifier)]


def describe_task(task):
    return {
        "retries": task.retries,
        "delay": task.retry_delay.total_seconds(),
        "backoff": task.retry_exponential_backoff,
        "timeout": task.execution_timeout and task.execution_timeout.total_seconds(),
        "notifiers": notifiers(task.on_failure_callback),
        "queue": task.queue,
        "upstream": list(task.upstream_task_ids),
        "mapped": task.is_mapped,
        "outlets": [asset.name for asset in task.outlets],
    }


def describe_dag(dag):
    DagSerialization.to_dict(dag)  # The scheduler sees only what can be serialised.
    return {
        "file": Path(dag.fileloc).stem,
        "schedule": getattr(dag.schedule, "name", dag.schedule),
        "catchup": dag.catchup,
        "runs_at_once": dag.max_active_runs,
        "notifiers": notifiers(dag.on_failure_callback),
        "tasks": {task.task_id: describe_task(task) for task in dag.tasks},
    }


bag = DagBag()
dags = {name: describe_dag(dag) for name, dag in bag.dags.items()}
Path(sys.argv[1]).write_text(json.dumps({"dags": dags, "errors": bag.import_errors, "modules": list(sys.modules)}))
