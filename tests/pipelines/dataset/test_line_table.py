import pyarrow.parquet as pq

import dishlens
from pipelines.dataset.schema import LineTable, RecipeTable
from pipelines.dataset.stage import build_dataset
from pipelines.ingest.importing import import_path
from pipelines.store.workspace import Workspace
from pipelines.vocabulary.stage import build_vocabulary


def test_a_version_has_the_parsed_lines_of_its_rows_and_no_others(workspace, save_table, recipe_rows):
    lines = ["For the sauce:", "2-3 oz butter or olive oil", "半斤土豆"]
    rows = [*recipe_rows(range(4)), *recipe_rows([4], ingredients=lines), *recipe_rows([5], image=None)]
    import_path(workspace, save_table(rows))
    (workspace.root / "dishlens.toml").write_text(f"[dataset]\nkeep = \"key != '{rows[0]['id']}'\"\n")
    workspace = Workspace(workspace.root)
    dataset = build_dataset(workspace, build_vocabulary(workspace).key)
    recipes = list(RecipeTable(dataset).rows("id", "ingredient_lines"))
    assert len(recipes) == 4
    assert lines in [recipe["ingredient_lines"] for recipe in recipes]
    assert pq.read_table(LineTable(dataset).path).to_pylist() == [
        {"id": recipe["id"], **line}
        for recipe in recipes
        for line in dishlens.parse(recipe["ingredient_lines"], workspace=workspace.root)
    ]
