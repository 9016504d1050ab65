import json
import shutil

import pytest
from PIL import Image

import dishlens
from pipelines import flow
from pipelines.dataset.schema import RecipeTable
from pipelines.errors import DishlensError, UsageError
from pipelines.models.promote import promote
from pipelines.models.train import train_model
from pipelines.serving.bundle import write_bundle
from pipelines.store.kinds import DatasetVersion, SearchIndex, TrainedModel
from pipelines.store.workspace import Workspace
from tests.pipelines.jobs import Job, Trouble


def answers(root, photo, table):
    return (
        dishlens.search(photo, workspace=root),
        dishlens.search(photo, workspace=root, recipes=table),
        dishlens.caption(photo, workspace=root),
        dishlens.find("spinach soup", without=["rice"], workspace=root),
        dishlens.ingredients(photo, workspace=root),
    )


@pytest.fixture
def pretrained(configure, dataset, siglip, tmp_path):
    """The workspace, with `dual` and `titler` on an encoder whose own folder is gone."""
    encoder = shutil.copytree(siglip, tmp_path / "secret" / "encoder")
    table = f'photo_encoder = "{encoder}"\ntext_encoder = "{encoder}"\nphoto_size = 32\n'
    workspace = configure(f"[train.models.dual]\n{table}[train.models.titler]\n{table}")
    flow.retrain(workspace, dataset, ["dual", "titler"])
    shutil.rmtree(encoder)
    return workspace


def test_a_moved_bundle_answers_as_its_workspace_did_and_is_never_written(
    pretrained, write_table, tmp_path, contents, faults
):
    table = write_table(tmp_path / "new", ["test"] * 8, seed=5) / "recipes.jsonl"
    photo = table.parent / "images" / "dish-5-1.png"
    expected = answers(pretrained.root, photo, table)
    models = write_bundle(pretrained, tmp_path / "bundle")
    shutil.rmtree(pretrained.root)
    moved = (tmp_path / "bundle").rename(tmp_path / "moved")
    before = contents(moved)

    assert answers(moved, photo, table) == expected
    assert faults(Workspace(moved)) == []
    assert contents(moved) == before
    folders = {path.name for path in moved.iterdir() if path.is_dir()}
    assert folders == {"current", "datasets", "encoders", "indexes", "models", "photos"}
    card = (moved / "README.md").read_text("utf-8")
    assert all(model.key in card for model in models.values())
    assert "Among 12 recipes, the right one is first for" in card
    assert "secret" not in card


def test_a_model_is_indexed_before_it_serves_and_again_for_a_new_dataset(
    pretrained, grow, monkeypatch, picture, tmp_path
):
    dual, first = TrainedModel.current(pretrained, "retrieval"), DatasetVersion.require(pretrained)
    shutil.rmtree(pretrained.root / SearchIndex.folder)
    promote(pretrained, train_model(pretrained, first.key, "cca").key, None)
    assert SearchIndex.history(pretrained) == []
    promote(pretrained, dual.key, None)
    second = grow(pretrained, 1)
    flow.STAGES["index"].run(pretrained)
    assert [index.inputs["gallery"] for index in SearchIndex.history(pretrained)] == [first.key, second.key]
    monkeypatch.setattr("training.model.Retriever.build_index", None)
    picture(1).save(tmp_path / "dinner.png")
    assert len(dishlens.search(tmp_path / "dinner.png", workspace=pretrained.root)) == 5


def test_the_papers_models_are_bundled_in_their_own_vocabulary_without_photo_metadata(
    served, save_table, recipe_rows, command, picture, tmp_path
):
    table = save_table(recipe_rows([900], foods="saffron quince barley"))
    (image,) = table.glob("**/*.[jp][pn]g")
    exif = Image.Exif()
    exif[0x010F] = "a telltale camera"
    picture(900, (1200, 900)).save(image, "JPEG", exif=exif, comment="a telltale camera")
    command("import", table)
    command("build")
    expected = dishlens.search(image, workspace=served.root)

    result = json.loads(command("bundle", tmp_path / "bundle", "--json").stdout)

    bundle = Workspace(tmp_path / "bundle")
    dataset = DatasetVersion.require(bundle)
    assert result["path"] == str(bundle.root)
    assert dishlens.search(image, workspace=bundle.root) == expected
    assert dataset.inputs["vocabulary"] == TrainedModel.current(bundle, "retrieval").summary["vocabulary"]
    photos = [bundle.root / photo for photo in RecipeTable(dataset).photo]
    assert max(Image.open(photo).width for photo in photos) == 480
    assert not any(b"telltale" in photo.read_bytes() for photo in photos)


def test_commands_that_would_change_a_bundle_are_refused(served, write_table, tmp_path, contents):
    write_bundle(served, folder := tmp_path / "bundle")
    before, table = contents(folder), write_table(tmp_path / "new", ["train"], seed=5)
    for words in (
        ["import", table],
        ["crawl", "http://127.0.0.1:9/"],
        ["run"],
        ["train", "pls"],
        ["promote", "cca"],
        ["vocab", "ignore", "rice"],
        ["forget", "dish-0-0"],
        ["gc", "--delete"],
        ["airflow", "version"],
    ):
        assert "is a bundle" in Job(folder, *words).finish(1).stderr, words
    assert contents(folder) == before


def test_a_killed_bundle_leaves_no_folder_and_a_rerun_finishes(served, command, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    Job(served.root, "bundle", outside / "bundle", trouble=Trouble("kill", "bundle", 40), watched=outside).finish(-9)
    assert not (outside / "bundle").exists()
    command("bundle", outside / "bundle")
    assert [path.name for path in outside.iterdir()] == ["bundle"]


def test_a_bundle_needs_a_promoted_model_and_an_empty_folder(workspace, dataset, tmp_path):
    with pytest.raises(DishlensError, match="No model has been promoted"):
        write_bundle(workspace, tmp_path / "bundle")
    assert not (tmp_path / "bundle").exists()
    (mine := tmp_path / "mine").mkdir()
    (mine / "notes.txt").write_text("keep")
    with pytest.raises(UsageError, match="not an empty folder"):
        write_bundle(workspace, mine)
