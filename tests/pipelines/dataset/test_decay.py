import pytest

from pipelines import flow
from pipelines.dataset import exclusions
from pipelines.dataset.gate.stage import accept
from pipelines.dataset.schema import RecipeTable
from pipelines.errors import GateError
from pipelines.ingest.importing import ImportOptions, import_path
from pipelines.upkeep.forget import forget
from pipelines.upkeep.garbage import collect_garbage


@pytest.fixture
def refresh(workspace, save_table, recipe_rows):
    def run(count, lines=5):
        rows = [{**row, "ingredients": row["ingredients"][:lines]} for row in recipe_rows(range(count))]
        import_path(workspace, save_table(rows), ImportOptions("house", replace=True))
        return flow.build(workspace)

    return run


def test_small_losses_add_up_from_the_best_version_until_one_is_accepted(workspace, refresh):
    refresh(40), refresh(80)
    forget(workspace, next(RecipeTable(refresh(60)).id), flow.build)
    collect_garbage(workspace, delete=True)
    with pytest.raises(GateError, match=r"rows of house since the baseline: 79 rows became 4[45]"):
        refresh(45)
    accept(workspace, None, "The site has shrunk.")
    refresh(34)
    with pytest.raises(GateError, match="since the baseline"):
        refresh(26)


def test_ingredients_that_dwindle_are_stopped(refresh):
    refresh(40), refresh(40, lines=4)
    with pytest.raises(GateError, match=r"ingredient count of house since the baseline: .* from 5\.0 to 3\.0"):
        refresh(40, lines=3)


def test_a_recovery_and_exclusions_are_no_decay(workspace, refresh):
    refresh(80), refresh(60), refresh(80)
    exclusions.exclude(workspace, list(RecipeTable(refresh(70)).id)[:50], "Not wanted.", "Ann")
    flow.build(workspace)
    assert refresh(68).summary["rows"] < 21
