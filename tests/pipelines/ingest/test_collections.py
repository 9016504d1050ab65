"""Folders, zip files and the formats that hold one recipe, and how a user steers their reading."""

import gzip
import io
import json
import shlex
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipelines import flow
from pipelines.errors import DishlensError, GateError
from pipelines.ingest.importing import ImportOptions, import_path
from pipelines.ingest.tables import archives, limits, read_recipes
from pipelines.store import raw
from pipelines.store.workspace import Workspace

LINES = ["200 g flour", "2 leeks"]
PIE = {"name": "Pie", "recipeIngredient": LINES}
MARKDOWN = (
    "# Pie\n\n**Serves:** 4\n\n## Ingredients\n\n### Crust\n\n- 200 g *flour*\n- [ ] 2 leeks\n\n## Notes\n\n- Nice\n"
)
COOKLANG = (
    ">> servings: 4\n>> title: Pie\n\nMix @flour{200%g} in a #bowl. -- @sugar\n\nAdd @leeks{2}, and the @&flour{}.\n"
)
QUADS = r"""_:r <http://www.w3.org/1999/02/22-rdf-syntax-ns#type> <http://schema.org/Recipe> <https://a.test/pie> .
_:r <http://schema.org/name> "Pi\u0065"@en <https://a.test/pie> .
_:r <http://schema.org/recipeIngredient> "200 g flour" <https://a.test/pie> .
_:r <http://schema.org/recipeIngredient> "2 leeks" <https://a.test/pie> .
_:r <http://schema.org/author> _:p <https://a.test/pie> .
_:p <http://schema.org/name> "Ann" <https://a.test/pie> .
not a quad
_:q <http://schema.org/name> "No recipe" <https://a.test/about> .
"""
STEPS = [
    {"name": "Mix", "ingredients": [{"amount": 200, "unit": "g", "food": "flour"}]},
    {"name": "Rest", "ingredients": []},
]
FILES = {
    "pie.md": MARKDOWN,
    "front.md": "---\ntitle: Pie\ningredients:\n  - 200 g flour\n  - 2 leeks\n---\nBake.",
    "labels.md": "# Pie\n\nIngredients:\n\n200 g flour\n2 leeks\n\n**Method**\n\nBake.",
    "aside.md": "# Pie\n\n**Ingredients**\n\n- 200 g flour\n- 2 leeks\n\n**Equipment**\n\n- large pot",
    "parts.md": "# Pie\n## Ingredients\n- 200 g flour\n## For the top\n- 2 leeks\n\nHow to make it:\n\n- Bake.",
    "rules.md": "# Pie\n\n*dinner*\n\n---\n\n- *200 g* flour\n- *2* leeks\n\n---\n\nBake.\n- not this",
    "table.md": "# Pie\n## 用料\n| a | b |\n|---|---|\n| 200 g | flour |\n| 2 | leeks |\n",
    "pie.cook": COOKLANG,
    "part_0.gz": QUADS,
    "graph.json": json.dumps({"@graph": [{"@type": "WebSite", "name": "A"}, {"@type": "Recipe", **PIE}]}),
    "hits.json": json.dumps({"hits": [{"recipe": {"label": "Pie", "ingredientLines": LINES}, "_links": {}}]}),
    "steps.jsonl": json.dumps({"name": "Pie", "steps": [*STEPS, {"ingredients": ["2 leeks"]}]}),
    "wide.csv": "Title,Qty 1,Unit 1,Ingredient 1,Qty 2,Unit 2,Ingredient 2,Ingredient 3\nPie,200,g,flour,2,,leeks,",
}


def write(folder, files):
    for name, content in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        data = content if isinstance(content, bytes) else content.encode()
        path.write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    return folder


def zipped(files):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def stored(workspace):
    with raw.snapshot(workspace) as snapshot:
        return sorted(snapshot.recipes(), key=lambda recipe: recipe.title)


@pytest.fixture
def jpeg(picture):
    picture(1).save(file := io.BytesIO(), "JPEG")
    return file.getvalue()


@pytest.mark.parametrize("name", FILES)
def test_each_shape_gives_the_same_recipe(tmp_path, name):
    (recipe,) = read_recipes(write(tmp_path, {name: FILES[name]}) / name)
    assert (recipe.title, recipe.ingredient_lines) == ("Pie", LINES)
    assert recipe.servings == (4 if name.startswith("pie") else None)
    assert (recipe.author, recipe.url) == (("Ann", "https://a.test/pie") if name == "part_0.gz" else (None, None))


def test_a_zip_of_zips_is_read_and_a_damaged_recipe_costs_only_itself(workspace, tmp_path, jpeg):
    inner = {
        f"{name}.zip": zipped({"recipe.json": json.dumps({**PIE, "name": name}), "image.jpg": jpeg}) for name in "AB"
    }
    others = {"c/recipe.json": '{"name": "C", "recipeIngr', "meta.json": '{"version": 3}', "README.md": "# Hello"}
    counts = import_path(workspace, write(tmp_path, {"app.zip": zipped(inner | others)}) / "app.zip")
    assert (counts.source, counts.changes, counts.rejected) == (
        f"{tmp_path.name}/app",
        {"added": 2},
        {"malformed_row": 1},
    )
    assert all(recipe.photo for recipe in stored(workspace)) and not list(workspace.root.glob("tmp/*"))


def test_a_zip_writes_nothing_outside_the_workspace_and_has_limits(workspace, tmp_path, monkeypatch):
    table = json.dumps([PIE])
    path = write(tmp_path, {"a.zip": zipped({f"../../../../../{tmp_path.name}/out.json": table})}) / "a.zip"
    assert import_path(workspace, path).changes == {"added": 1}
    assert {each.name for each in tmp_path.iterdir()} == {"a.zip", "workspace"}
    monkeypatch.setattr(archives, "MAX_MEMBERS", 2)
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 2**20)
    for files, cause in (
        ({"a.csv": bytes(2**22)}, "unpacks to over 1 MiB"),
        ({"a.zip": zipped(dict.fromkeys("ab", table))}, "over 2 files"),
        ({"a.csv": "title\nPie"}, r"a\.zip/a\.csv has no ingredients column"),
    ):
        path.write_bytes(zipped(files))
        with pytest.raises(DishlensError, match=cause):
            import_path(workspace, path)


def test_shards_are_one_table_with_their_splits_but_versions_are_not(workspace, tmp_path):
    shards = {
        f"{name}-0000{at}.csv": f"title,ingredients\n{name}{at},1 egg" for name in ("train", "test") for at in "01"
    }
    import_path(workspace, write(tmp_path / "shards", shards))
    assert [(recipe.title, recipe.split) for recipe in stored(workspace)][1:3] == [
        ("test1", "test"),
        ("train0", "train"),
    ]
    with pytest.raises(DishlensError, match=r"test-00001\.csv line 2"):
        import_path(workspace, write(tmp_path / "shards", {"test-00001.csv": 'title,ingredients\n"A,1 egg\nB,"x"'}))
    with pytest.raises(DishlensError, match="several tables"):
        import_path(
            workspace, write(tmp_path / "two", dict.fromkeys(["book-v1.csv", "book-v2.csv"], "ingredients\negg"))
        )
    assert len(stored(workspace)) == 4


def test_shards_may_each_number_from_one(workspace, tmp_path):
    shards = {f"{name}.csv": f"id,title,ingredients,rating\n1.0,{name},1 egg,#DIV/0!" for name in ("train", "test")}
    for change in ("added", "unchanged"):
        assert import_path(workspace, write(tmp_path / "shards", shards)).changes == {change: 2}
    assert [(recipe.key[:1], recipe.rating) for recipe in stored(workspace)] == [("1", None)] * 2


def test_a_refusal_suggests_the_path_that_works_and_a_preview_stores_nothing(workspace, tmp_path, cli):
    parts = [{"kind": "dry", "wording": line} for line in LINES]
    rows = [
        {"meta": {"called": name, "wait": "1 hr"}, "things": parts, "how": ["Mix it.", "Bake it."]} for name in "AB"
    ]
    path = write(tmp_path, {"new.json": json.dumps({"result": rows})}) / "new.json"
    option = shlex.split(cli("import", path, status=1).stderr.split("`")[1])
    assert option == ["--column", "ingredients=things[].wording"]
    option += ["--column", "title=meta.called", "--column", "minutes=meta.wait", "--column", "instructions=how[-1]"]
    shown = cli("import", path, "--preview", *option).stdout
    assert all(text in shown for text in ("← things[].wording", "  - 2 leeks", "  1. Bake it.", "minutes: 60"))
    assert stored(workspace) == []
    assert "anything at `things[].txt`" in cli("import", path, "--column", "ingredients=things[].txt", status=1).stderr
    cli("import", path, *option)
    assert [(recipe.title, recipe.ingredient_lines) for recipe in stored(workspace)] == [("A", LINES), ("B", LINES)]


@pytest.mark.parametrize("line", ["<td>1 egg</td> x", "(1, 'egg', 'large', 2)", "1 egg 2克盐3克糖4克油5克葱"])
def test_the_gate_notices_lines_that_were_misread(workspace, recipe_rows, save_table, line):
    import_path(workspace, save_table(recipe_rows(range(10))))
    with raw.writing(workspace, "table/recipes") as source:
        for recipe in list(source.recipes())[:3]:
            source.put(type(recipe)(**{**vars(recipe), "ingredient_lines": [line, "1 leek"]}))
    with pytest.raises(GateError, match=r"lines of table/recipes.*30\.0%"):
        flow.build(workspace)


@settings(max_examples=150)
@given(st.sampled_from([*FILES, "a.zip"]), st.data())
def test_any_bytes_give_recipes_or_a_clear_refusal_and_rows_are_accounted_for(tmp_path_factory, name, data):
    whole = zipped({"a/pie.md": MARKDOWN, "b.cook": COOKLANG}) if name == "a.zip" else FILES[name].encode()
    start = data.draw(st.integers(0, len(whole)))
    junk = data.draw(
        st.binary(max_size=6) | st.sampled_from([b'"', b"[", b"{", b"\n", b"\\", b"null", b"---\n", b"[]"])
    )
    folder = write(
        tmp_path_factory.mktemp("any"), {name: whole[:start] + junk + whole[start + data.draw(st.integers(0, 20)) :]}
    )
    workspace = Workspace(folder / "workspace")
    try:
        counts = import_path(workspace, folder / name, ImportOptions("any"))
    except DishlensError as error:
        assert name in str(error)
        assert stored(workspace) == []
    else:
        with raw.snapshot(workspace) as snapshot:
            assert (snapshot.count(), len(snapshot.rejects())) == (counts.changes.total(), counts.rejected.total())
