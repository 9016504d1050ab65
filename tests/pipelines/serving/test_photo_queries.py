import json
import shutil
from pathlib import Path

import pytest
import timm
from PIL import Image
from safetensors.torch import save_file

from pipelines import flow
from pipelines.errors import DishlensError
from pipelines.ingest.importing import ImportOptions, import_path
from pipelines.models.promote import promote_best
from pipelines.models.train import train_model
from pipelines.serving.finder import RecipeFinder
from pipelines.serving.writer import TitleWriter
from pipelines.store.kinds import DatasetVersion, TrainedModel
from pipelines.store.recipes import GENERATED_SOURCE


@pytest.fixture
def promoted(workspace, dataset):
    promote_best(workspace, [train_model(workspace, dataset, name).key for name in ("cca", "nearest")])


@pytest.fixture
def unseen(tmp_path, write_table):
    """A table of a tomato, a spinach, a blueberry and a lemon soup."""
    return write_table(tmp_path / "unseen", ["train"] * 4, seed=7)


@pytest.fixture
def photos(unseen):
    return sorted((unseen / "images").iterdir())


def test_search_and_caption_from_the_command_line(cli, workspace, promoted, photos):
    lines = [json.loads(line) for line in cli("search", *photos[:2], "--top", 3, "--json").stdout.splitlines()]
    assert [line["photo"] for line in lines] == [str(photo) for photo in photos[:2]]
    assert [[result["title"].split()[0] for result in line["results"]] for line in lines] == [
        ["tomato"] * 3,
        ["spinach"] * 3,
    ]
    assert set(lines[0]["results"][0]) == {"id", "title", "score"}
    titled = json.loads(cli("caption", photos[3], "--json").stdout)
    assert titled["caption"].startswith("lemon soup")
    assert [line["dish"] for line in (lines[0], titled)] == [None, None]  # These models cannot tell.
    versions = [TrainedModel.current(workspace, task).key for task in ("retrieval", "captions")]
    assert [line["model_version"] for line in (lines[0], titled)] == versions


def test_train_and_evaluate_from_the_command_line(cli, dataset):
    assert "dishlens run" in cli("evaluate", status=1).stderr
    assert json.loads(cli("train", "common-3", "--json").stdout)["promoted"]
    assert "common-3" in cli("evaluate").stdout


def test_a_table_of_unseen_recipes_is_ranked_under_its_own_ids(workspace, promoted, unseen, photos):
    results = list(RecipeFinder(workspace, table=unseen / "recipes.jsonl").search(photos, top=9))
    assert [matches[0].id for matches in results] == [photo.stem for photo in photos]
    assert [len(matches) for matches in results] == [4] * 4


def test_a_model_outlives_its_vocabulary_settings_and_weights_file(workspace, promoted, unseen, photos, configure):
    before = {match.id: match.score for match in next(RecipeFinder(workspace).search(photos, 99))}
    vocabulary = DatasetVersion.require(workspace).inputs["vocabulary"]
    changed = configure("[vocabulary]\nmax_size = 15\n[train.models.cca]\ndimensions = 1", ("size = 64", "size = 96"))
    import_path(changed, unseen)
    assert flow.build(changed).inputs["vocabulary"] != vocabulary
    (workspace.root / "backbone.safetensors").unlink()
    after = {match.id: match.score for match in next(RecipeFinder(changed).search(photos, 99))}
    assert len(after) == len(before) + 4
    assert {key: after[key] for key in before} == pytest.approx(before, abs=1e-5)


@pytest.mark.parametrize(
    ("arguments", "status", "advice"),
    [
        (["search"], 1, "Run `dishlens run PATH`"),
        (["caption"], 1, "Run `dishlens run PATH`"),
        (["search", "--model", "san"], 1, "Run `dishlens train san`"),
        (["search", "--model", "nic"], 2, "Choose from cca"),
        (["caption", "--model", "sun"], 2, "no model `sun`"),
        (["search", "nowhere.jpg"], 1, "check the path"),
        (["caption", __file__], 1, "not a photo"),
    ],
)
def test_a_mistake_gets_one_line(cli, photos, arguments, status, advice):
    result = cli(*arguments, photos[0], status=status)
    (line,) = result.stderr.splitlines()
    assert advice in line
    assert not result.stdout


def test_a_table_without_ingredients_is_refused(workspace, promoted, tmp_path):
    (tmp_path / "titles.csv").write_text("id,title\n1,Soup\n")
    with pytest.raises(DishlensError, match="ingredient"):
        RecipeFinder(workspace, table=tmp_path / "titles.csv")


def test_an_unknown_variant_is_refused(workspace, promoted, photos):
    with pytest.raises(DishlensError, match="no variant"):
        next(TitleWriter(workspace, "nearest:best").caption(photos))


def test_a_table_is_read_with_its_named_column_and_encoding(cli, promoted, photos, tmp_path):
    table = tmp_path / "rezepte.csv"
    table.write_bytes("id,title,Inhalt\n1,Суп,2 g tomato\n2,Щи,2 g spinach\n".encode("koi8-r"))
    options = ["--column", "ingredients=Inhalt", "--encoding", "koi8-r"]
    found = json.loads(cli("search", photos[1], "--recipes", table, *options, "--json").stdout)
    assert [result["title"] for result in found["results"]] == ["Щи", "Суп"]
    assert "--recipes" in cli("search", photos[1], *options, status=2).stderr


def test_explain_writes_each_layer_for_each_photo(cli, workspace, dataset, promoted, photos, tmp_path):
    assert "dishlens train san-cosine" in cli("search", photos[0], "--explain", tmp_path / "maps", status=1).stderr
    train_model(workspace, dataset, "san-cosine")
    namesake = shutil.copy(photos[1], tmp_path / photos[0].name)
    result = cli("search", photos[0], namesake, "--explain", tmp_path / "maps", "--json")
    written = [Path(path) for line in result.stdout.splitlines() for path in json.loads(line)["attention"]]
    assert [path.name.removeprefix(photos[0].stem) for path in written] == [
        f"{number}-layer-{layer}.png" for number in ("", "-2") for layer in (1, 2)
    ]
    assert {Image.open(path).size for path in written} == {(96, 96)}
    assert "those of san-cosine" in result.stderr
    assert "is a file" in cli("search", photos[0], "--explain", namesake, status=2).stderr


def test_a_model_of_another_vocabulary_explains_the_same_recipe(workspace, dataset, photos, configure):
    train_model(workspace, dataset, "san-cosine")
    own = RecipeFinder(workspace, "san-cosine")
    (match,) = next(own.search(photos[:1], 1))
    changed = configure("[vocabulary]\nmax_size = 15")
    train_model(changed, flow.build(changed).key, "cca")
    assert RecipeFinder(changed, "cca").explain(photos[0], match.id) == own.explain(photos[0], match.id)


@pytest.mark.parametrize("settings", [("", ""), ('weights = "backbone.safetensors"', "")])
def test_a_lost_encoder_is_never_refilled_with_other_weights(workspace, promoted, photos, configure, settings):
    before = next(RecipeFinder(workspace).search(photos, 3))
    shutil.rmtree(workspace.root / "encoders")
    assert next(RecipeFinder(workspace).search(photos, 3)) == before
    shutil.rmtree(workspace.root / "encoders")
    save_file(timm.create_model("test_resnet").state_dict(), workspace.root / "backbone.safetensors")
    with pytest.raises(DishlensError, match="weights that the model was trained on"):
        next(RecipeFinder(configure(replacing=settings)).search(photos, 3))


def test_a_table_whose_titles_were_not_found_says_so(workspace, promoted, tmp_path, caplog):
    (tmp_path / "mine.csv").write_text("Gericht,ingredients\nSuppe,2 g tomato\nTang,2 g kelp\n")
    with caplog.at_level("WARNING", "pipelines"):
        RecipeFinder(workspace, table=tmp_path / "mine.csv")
    assert "--column title=NAME" in caplog.text
    assert "1 of the 2 recipes" in caplog.text


def test_figures_on_generated_recipes_are_labelled(cli, workspace, dataset, unseen, photos):
    assert "generated" not in cli("train", "common-3").stderr
    import_path(workspace, unseen, ImportOptions(GENERATED_SOURCE))
    flow.build(workspace)
    for command in (["train", "common-3"], ["evaluate"], ["caption", photos[0]]):
        assert "say nothing about real food" in cli(*command).stderr
