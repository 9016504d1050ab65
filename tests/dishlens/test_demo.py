import json
from pathlib import Path

import pytest

from dishlens.demo import list_demo_source
from dishlens.demo.recipes import generate_recipe
from dishlens.demo.site import RECIPES
from pipelines.settings import load_settings
from pipelines.store import raw
from pipelines.store.recipes import RawRecipe
from pipelines.vocabulary.stage import build_vocabulary, load_review


def test_misspelt_names_leave_both_merges_and_work_for_the_curator(workspace):
    with raw.writing(workspace, "site") as source:
        for recipe in map(generate_recipe, range(1, RECIPES + 1)):
            source.put(RawRecipe("site", str(recipe.number), "", recipe.title, recipe.lines))
    review = load_review(build_vocabulary(workspace).path)
    merged = {alias.name: entry.name for entry in review.entries for alias in entry.aliases if alias.how == "typo"}
    assert merged.items() >= {("mushrom", "mushroom"), ("spinnach", "spinach")}
    assert len(review.queue) >= 2


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_the_sites_new_port_replaces_the_old_and_other_settings_stay(workspace, ending):
    path = workspace.root / "dishlens.toml"
    path.write_text("seed = 7")
    list_demo_source(workspace, "http://127.0.0.1:1/")
    path.write_text(path.read_text() + "limit = 5\n[features]\nsize = 64", newline=ending)
    list_demo_source(workspace, "http://127.0.0.1:2/")
    settings = load_settings(workspace.root)
    [source] = settings.sources.values()
    assert (settings.seed, settings.features.size, source.limit, source.base_url) == (7, 64, 5, "http://127.0.0.1:2/")


def test_generated_recipes_are_not_mixed_into_real_ones(workspace, cli):
    (workspace.root / "dishlens.toml").write_text('[sources.mine]\npath = "recipes.csv"\n')
    assert "has sources of its own" in cli("demo", status=1).stderr
    assert not (workspace.root / "airflow").exists()


@pytest.mark.slow
def test_the_demo_learns_and_redoes_nothing_after_a_move(workspace, cli, tmp_path):
    first = json.loads((result := cli("demo", "--json")).stdout)
    assert "  train: nic\n" in result.stderr
    metrics = json.loads(Path(first["metrics"]).read_text())
    assert min(metrics["retrieval"][name]["mrr"] for name in ("cca", "san-cosine")) > 0.5  # Chance is about 0.12.
    assert metrics["captions"]["nic"]["cider_d"] > 2 * metrics["captions"]["common-trigram"]["cider_d"]
    assert "generated" in Path(first["report"]).read_text().lower()

    moved = workspace.root.rename(tmp_path / "菜谱 100% moved")
    second = json.loads(cli("demo", "--json", "--workspace", moved).stdout)
    assert second == {name: path.replace(str(workspace.root), str(moved)) for name, path in first.items()}
    assert not workspace.root.exists()
