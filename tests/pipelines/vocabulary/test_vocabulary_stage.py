import json
import shutil

import pyarrow.parquet as pq
import pytest

from pipelines.errors import DishlensError
from pipelines.store import raw
from pipelines.store.recipes import RawRecipe
from pipelines.vocabulary.stage import build_vocabulary, load_vocabulary


def add(workspace, source, *recipes):
    with raw.writing(workspace, source) as stored:
        for number, lines in enumerate(recipes):
            stored.put(RawRecipe(source, str(number), f"row {number}", "Dish", lines))


def curate(workspace, file, text, encoding="utf-8"):
    path = workspace.root / "curation" / file
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding=encoding)


def ids(artifact):
    return {row["name"]: row["id"] for row in pq.read_table(artifact.path / "vocabulary.parquet").to_pylist()}


def test_is_rebuilt_only_for_what_changes_its_result(workspace):
    add(workspace, "a", ["2 leeks", "1 zorblat"])
    first = build_vocabulary(workspace)
    curate(workspace, "decisions.txt", "# nothing yet\n")
    assert build_vocabulary(workspace) == first
    curate(workspace, "en/foods/ours.txt", "leek = zorblat\n")
    assert ids(build_vocabulary(workspace)) == {"leek": 0}


def test_ids_last_and_a_models_copy_outlives_curation(workspace, tmp_path):
    add(workspace, "a", ["2 leeks", "番茄"], ["leek"])
    first = build_vocabulary(workspace)
    shutil.copytree(first.path, tmp_path / "model")
    add(workspace, "b", ["salt"], ["salt"], ["salt"])
    curate(workspace, "decisions.txt", 'rename "西红柿" to "洋柿子"\r\nignore "leek"\r\n', "utf-16")
    assert ids(first) == {"leek": 0, "西红柿": 1}
    assert ids(build_vocabulary(workspace)) == {"salt": 2, "洋柿子": 1}
    shutil.rmtree(workspace.root)
    assert load_vocabulary(tmp_path / "model").names(["3 leeks", "番茄两个"]) == ["leek", "西红柿"]


@pytest.mark.parametrize(
    ("file", "text", "problem"),
    [
        ("decisions.txt", 'ignore "a"\nmerge "a" into "b"', r"curation/decisions\.txt, line 2"),
        ("en/foods/ours.txt", "a = b\nc = b", r"curation/en/foods/ours\.txt, line 2"),
        ("en/brand.txt", "acme", r"no word list .* en/brands\.txt"),
    ],
)
def test_a_mistake_names_its_file(workspace, file, text, problem):
    add(workspace, "a", ["leek"])
    curate(workspace, file, text)
    with pytest.raises(DishlensError, match=problem):
        build_vocabulary(workspace)


def test_commands(cli, workspace, tmp_path):
    assert "dishlens vocab build" in cli("vocab", "list", status=1).stderr
    assert "dishlens import" in cli("vocab", "build", status=1).stderr
    answers = [json.loads(row) for row in cli("normalize", stdin="2 leeks, sliced\n\n姜片").stdout.splitlines()]
    assert answers == [
        {"line": "2 leeks, sliced", "names": ["leek"], "attributes": ["sliced"]},
        {"line": "", "names": [], "attributes": []},
        {"line": "姜片", "names": ["姜"], "attributes": ["片"]},
    ]
    add(workspace, "a", ["2 leeks", "1 leek", "3 cups"])
    summary = json.loads(cli("vocab", "build", "--json").stdout)
    assert (summary["size"], summary["raw_names"], summary["coverage"]) == (1, 2, pytest.approx(2 / 3))
    assert json.loads(cli("vocab", "list", "--json").stdout) == {"id": 0, "name": "leek", "recipes": 1}
    (tmp_path / "lines.txt").write_text("两勺生抽\r\n适量白胡椒粉\r\n", encoding="gb18030")
    rows = cli("normalize", tmp_path / "lines.txt").stdout.splitlines()
    assert [json.loads(row)["names"] for row in rows] == [["生抽"], ["白胡椒粉"]]
