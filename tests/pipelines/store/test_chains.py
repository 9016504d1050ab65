import shutil

import pyarrow.parquet as pq
import pytest

from pipelines import flow
from pipelines.dataset import exclusions
from pipelines.dataset.schema import RecipeTable
from pipelines.errors import DishlensError
from pipelines.ingest.importing import import_path
from pipelines.store.files import read_json, write_json
from pipelines.store.kinds import DatasetVersion
from pipelines.store.takedowns import record_takedown
from pipelines.upkeep.health import find_problems

LEDGERS = ["takedowns", "promotions", "vocabulary-ids", "splits"]


def last_part(workspace, name):
    return max((workspace.root / "ledgers" / name).iterdir())


def change(part):
    if part.suffix == ".json":
        write_json(part, {"marks": read_json(part)["marks"][1:]})
    else:
        pq.write_table(pq.read_table(part).slice(1), part)


@pytest.mark.parametrize("harm", [change, lambda part: part.unlink(), lambda part: shutil.rmtree(part.parent)])
@pytest.mark.parametrize("name", LEDGERS)
def test_a_changed_or_lost_part_is_seen(served, faults, name, harm):
    record_takedown(served, ["a", "b"])
    harm(part := last_part(served, name))
    assert part in [fault.path for fault in faults(served)]
    assert [problem.kind for problem in find_problems(served)] == ["damaged"]


def test_ledgers_without_a_chain_get_one_at_the_next_build(served, faults):
    record_takedown(served, ["a"])
    shutil.rmtree(served.root / "chains")
    assert faults(served) == []
    flow.build(served)
    for name in LEDGERS:
        change(last_part(served, name))
    assert {fault.path.parent.name for fault in faults(served)} >= set(LEDGERS)


def test_a_link_that_was_taken_out_breaks_the_chain(workspace, faults):
    for mark in "abc":
        record_takedown(workspace, [mark])
    first, *others = read_json(chain := workspace.root / "chains" / "takedowns.json")["links"]
    (workspace.root / "ledgers" / "takedowns" / first["part"]).unlink()
    write_json(chain, {"links": others})
    assert [fault.path for fault in faults(workspace)] == [chain]


def test_nothing_is_collected_while_a_takedown_is_lost(workspace, save_table, recipe_rows):
    record_takedown(workspace, ["a"])
    last_part(workspace, "takedowns").unlink()
    with pytest.raises(DishlensError, match=r"is missing\. Restore it"):
        import_path(workspace, table := save_table(recipe_rows(range(3))))
    (workspace.root / "chains" / "takedowns.json").unlink()
    assert import_path(workspace, table).changes == {"added": 3}


def test_nothing_is_published_while_an_exclusion_is_lost(served):
    exclusions.exclude(served, [next(RecipeTable(DatasetVersion.require(served)).id)], "A bad photo.")
    without = flow.build(served)
    last_part(served, "exclusions").unlink()
    with pytest.raises(DishlensError, match="is missing"):
        flow.build(served)
    assert DatasetVersion.current(served) == without


def test_changed_splits_stop_the_build(served, grow):
    before = list(RecipeTable(DatasetVersion.require(served)).split)
    change(last_part(served, "splits"))
    with pytest.raises(DishlensError, match="has changed since it was written"):
        grow(served, 1)
    assert list(RecipeTable(DatasetVersion.require(served)).split) == before
