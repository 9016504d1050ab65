"""Files of the workspace that are lost or damaged."""

import shutil

from pipelines import flow
from pipelines.dataset.schema import RecipeTable
from pipelines.dataset.splits import recorded_splits
from pipelines.ingest.importing import ImportOptions, import_path
from pipelines.store.workspace import Workspace
from pipelines.upkeep.forget import forget
from pipelines.upkeep.metrics import exposition


def test_lost_splits_are_restored_from_the_datasets(workspace, save_table, recipe_rows, faults):
    import_path(workspace, save_table(recipe_rows(range(30))))
    flow.build(workspace)
    before = recorded_splits(workspace)
    shutil.rmtree(workspace.root / "ledgers" / "splits")
    (workspace.root / "dishlens.toml").write_text("[dataset]\ntest_share = 0.5")
    after = {row["id"]: row["split"] for row in RecipeTable(flow.build(Workspace(workspace.root))).rows("id", "split")}
    assert after == before == recorded_splits(workspace) and faults(workspace) == []


def test_zeroed_pages_in_a_raw_file_get_a_message(workspace, save_table, recipe_rows, cli):
    import_path(workspace, save_table(recipe_rows(range(400), image=None)))
    (file,) = workspace.root.glob("raw/*.sqlite")
    data, third = file.read_bytes(), file.stat().st_size // 3
    file.write_bytes(data[:third] + bytes(third) + data[2 * third :])
    assert "`dishlens verify`" in cli("build", status=1).stderr
    assert file.name in cli("verify", status=1).stdout
    assert f"{file.name} is damaged" in cli("status", "--json", status=1).stdout
    assert b'dishlens_problems{kind="damaged"} 1' in exposition(workspace)


def test_fingerprints_that_are_cut_off_are_made_again(workspace, dataset, grow, faults):
    (part,) = workspace.root.glob("cache/fingerprints-*/*.parquet")
    part.write_bytes(part.read_bytes()[:99])
    assert grow(workspace, 1).summary["rows"] == 68 and faults(workspace) == []


def test_a_receipt_that_is_cut_off_is_made_again(workspace, save_table, recipe_rows, faults):
    import_path(workspace, table := save_table(recipe_rows(range(3))))
    (receipt,) = workspace.root.glob("cache/imports/*.json")
    receipt.write_bytes(receipt.read_bytes()[:40])
    assert [fault.advice for fault in faults(workspace)] == ["Delete it."]
    assert import_path(workspace, table).changes == {"unchanged": 3} and faults(workspace) == []


def test_a_takedown_reaches_the_earlier_form_of_an_edited_row_without_an_id(
    workspace, save_table, recipe_rows, contents
):
    rows = [{**row, "id": None, "image": f"{row['id']}.jpg"} for row in recipe_rows(range(6))]
    save_table(recipe_rows(range(6)))
    for method in ("Stir zorblat in.", "Stir quuxwort in."):
        rows[0]["steps"] = method
        import_path(workspace, save_table(rows), ImportOptions(replace=True))
        (row,) = (row for row in RecipeTable(flow.build(workspace)).rows() if row["instructions"])
    forget(workspace, row["id"], flow.build)
    assert not (workspace.root / row["photo"]).exists()
    assert not [name for name, data in contents(workspace.root).items() if b"zorblat" in data or b"quuxwort" in data]
