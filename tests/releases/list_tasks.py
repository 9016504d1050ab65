"""Write each task's id to a JSON file. It is a process of its own, as importing Airflow reconfigures logging."""

import json
import sys
from importlib import import_module
from pathlib import Path
from pkgutil import walk_packages

from airflow.sdk import DAG

import dags

modules = [import_module(module.name) for module in walk_packages(dags.__path__, "dags.")]
found = [value for module in modules for value in vars(module).values() if isinstance(value, DAG)]
Path(sys.argv[1]).write_text(json.dumps([f"{dag.dag_id}: {task}" for dag in found for task in dag.task_ids]))
