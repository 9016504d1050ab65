"""The search of settings in real Airflow."""

import pytest

from dishlens import airflow
from pipelines import flow
from pipelines.ingest.importing import import_path
from pipelines.store.kinds import TrainedModel, TuningResult
from tests.dags.test_runs import query

SETTINGS = """
features = {size = 64}
train = {default_models = ["cca"]}
tune = {models = ["cca"], draws = 1}
"""


@pytest.mark.slow
def test_retrain_maps_the_trials_and_trains_the_winner(workspace, save_table, recipe_rows):
    (workspace.root / "dishlens.toml").write_text(SETTINGS)
    import_path(workspace, save_table(recipe_rows(range(20), split="train") + recipe_rows(range(20, 32), split="val")))
    flow.build(workspace)
    variables = airflow.environment(workspace, inherit=False)
    airflow.migrate(variables)
    airflow.run_dag(workspace, variables, "retrain")
    assert query(workspace, "SELECT state, queue FROM task_instance WHERE task_id = 'tune'") == [("success", "gpu")] * 2
    (search,) = TuningResult.history(workspace)
    winner = search.summary["winner"]
    assert winner["settings"].items() <= TrainedModel.current(workspace, "retrieval").settings.items()
