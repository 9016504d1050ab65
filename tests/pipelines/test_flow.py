import inspect
from pkgutil import resolve_name

import pytest

from pipelines import flow
from pipelines.dataset.schema import RecipeTable
from pipelines.store.tables import TEXT, Column, Table


@pytest.mark.parametrize("stages", [flow.BUILD, flow.RETRAIN])
def test_each_stage_names_a_function_that_takes_the_results_of_earlier_stages(stages):
    earlier = set()
    for stage in stages:
        arguments = [*stage.needs, *filter(None, [stage.each])]
        assert earlier.issuperset(arguments), stage.name
        inspect.signature(resolve_name(f"pipelines.{stage.function}")).bind("workspace", *arguments, *stage.params)
        earlier.add(stage.name)


def test_a_stage_with_a_command_needs_only_outputs_that_have_a_current_one():
    needed = [flow.STAGES[name] for stage in flow.STAGES.values() if stage.command for name in stage.needs]
    assert needed
    assert [stage.name for stage in needed if not stage.makes.role] == []


def test_a_column_that_is_newer_than_a_version_reads_as_null(tmp_path):
    class Older(Table):
        file = RecipeTable.file
        id = Column[str](TEXT, "The id.")

    Older(tmp_path).write([{"id": "a"}, {"id": "b"}])
    recipes = RecipeTable(tmp_path)
    assert list(zip(recipes.id, recipes.category, strict=True)) == [("a", None), ("b", None)]
