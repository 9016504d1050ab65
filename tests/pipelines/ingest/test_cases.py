"""The inputs in ../shared/cases, which once failed."""

import json

import pytest

from pipelines.ingest.crawling.extract import extract
from pipelines.ingest.importing import ImportOptions, import_path
from pipelines.ingest.preview import preview
from pipelines.store import raw
from tests.conftest import REAL_DATA

CASES = sorted(REAL_DATA.parent.glob("cases/*/expected.json"))


def plain(title, lines, photo):
    return " ".join(title.split()).casefold(), [" ".join(line.split()).casefold() for line in lines], photo


@pytest.mark.skipif(not CASES, reason="the cases are not in ../shared/cases")
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.parent.name)
def test_a_case_gives_its_recipes(case, workspace):
    expected = json.loads(case.read_text("utf-8"))
    path, photo = case.parent / expected["path"], "has_photo" if expected["command"] == "import" else "image_url"
    if expected["command"] == "extract":
        found = [(each["title"], each["ingredients"], each["image_url"]) for each in extract(path, expected["url"])]
    else:
        shown = preview(workspace, path, ImportOptions()).recipes
        assert not list(workspace.root.glob("raw/*")) + list(workspace.root.glob("tmp/*"))
        assert not import_path(workspace, path).rejected
        with raw.snapshot(workspace) as snapshot:
            found = [(each.title, each.ingredient_lines, bool(each.photo)) for each in snapshot.recipes()]
            assert len(set(snapshot.photos())) == len(snapshot.photos())
        assert shown and all(each["ingredient_lines"] in [lines for _, lines, _ in found] for each in shown)
        assert set(import_path(workspace, path).changes) == {"unchanged"}
    due = (plain(each["title"], each["ingredient_lines"], each[photo]) for each in expected["recipes"])
    assert sorted(plain(*each) for each in found) == sorted(due)
