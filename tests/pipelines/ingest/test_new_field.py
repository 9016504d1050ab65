"""A field that is declared with the raw recipe needs only a reader that finds it."""

from dataclasses import dataclass, replace

import pytest

from crawlers import schema_org
from pipelines.ingest.crawling import merging
from pipelines.ingest.importing import import_path
from pipelines.ingest.tables import recipes
from pipelines.store import raw
from pipelines.store.recipes import RawRecipe
from tests.crawlers.sites import recipe_page


@dataclass(frozen=True)
class WithRegion(RawRecipe):
    region: str | None = None


@pytest.fixture
def declare_region(monkeypatch):
    def declare():
        for module in (raw, recipes, merging):
            monkeypatch.setattr(module, "RawRecipe", WithRegion)

    return declare


def stored(workspace):
    with raw.snapshot(workspace) as snapshot:
        return [(recipe.region, recipe.digest) for recipe in snapshot.recipes()]


def test_a_tables_column_fills_it_and_other_rows_keep_their_digests(
    workspace, save_table, recipe_rows, declare_region, monkeypatch
):
    table = save_table([*recipe_rows([0], area="Tuscany"), *recipe_rows([1], area="N/A")])
    import_path(workspace, table)
    with raw.snapshot(workspace) as snapshot:
        digests = [recipe.digest for recipe in snapshot.recipes()]
    declare_region()
    assert stored(workspace) == [(None, digest) for digest in digests]

    monkeypatch.setattr("pipelines.ingest.tables.importer.RawRecipe", WithRegion)
    monkeypatch.setitem(recipes.USUAL_NAMES, "region", "region, area")
    assert import_path(workspace, table).changes == {"updated": 1, "unchanged": 1}
    assert [region for region, _ in stored(workspace)] == ["Tuscany", None]


def test_a_pages_markup_fills_it(workspace, tmp_path, declare_region, monkeypatch):
    declare_region()
    read = schema_org._from_node
    monkeypatch.setattr(
        schema_org, "_from_node", lambda node, *rest: replace(read(node, *rest), details={"region": node["area"]})
    )
    (tmp_path / "page.html").write_text(recipe_page(1, area="Tuscany"))
    import_path(workspace, tmp_path / "page.html")
    assert [region for region, _ in stored(workspace)] == ["Tuscany"]
