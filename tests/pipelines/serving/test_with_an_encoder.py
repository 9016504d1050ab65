"""What only a model on an image-text encoder can answer. The encoder is random, so its vectors are stood in for."""

import shutil

import numpy as np
import pytest

from pipelines.errors import DishlensError
from pipelines.features.texts import TOWER
from pipelines.models.food_prompts import PROMPTS
from pipelines.models.train import train_model
from pipelines.serving.finder import RecipeFinder
from pipelines.serving.writer import TitleWriter
from pipelines.store.kinds import DatasetVersion, EncoderWeights, TrainedModel
from pipelines.store.workspace import Workspace
from tests.training.stand_ins import write_siglip
from training.encoders.towers import PhotoTower, TextTower


@pytest.fixture(scope="module")
def with_encoder_once(trained_once, tmp_path_factory):
    root = shutil.copytree(trained_once, tmp_path_factory.mktemp("encoder") / "workspace")
    siglip = write_siglip(tmp_path_factory.mktemp("siglip"))
    table = f'photo_encoder = "{siglip}"\ntext_encoder = "{siglip}"\nphoto_size = 32\n'
    with (root / "dishlens.toml").open("a") as settings:
        settings.write(f"[train.models.dual]\n{table}[train.models.titler]\n{table}candidates = 3\n")
    workspace = Workspace(root)
    for name in ("dual", "titler"):
        train_model(workspace, DatasetVersion.require(workspace).key, name)
    RecipeFinder(workspace, "dual")
    return root


@pytest.fixture
def ready(with_encoder_once, workspace):
    """`cca` and `nearest` are promoted; `dual` and `titler` are trained."""
    shutil.copytree(with_encoder_once, workspace.root, dirs_exist_ok=True)
    return workspace


@pytest.fixture
def photos(ready, write_table, tmp_path):
    """A red photo and a green one."""
    return sorted((write_table(tmp_path / "new", ["test"] * 2, seed=7) / "images").iterdir())


def models(workspace):
    return [model for model in TrainedModel.history(workspace) if (model.path / PROMPTS).exists()]


def test_every_model_says_whether_a_photo_shows_food(ready, photos):
    red, green = RecipeFinder(ready, "dual").encode(photos).arrays["embedding"]
    for model in models(ready):
        np.savez(model.path / PROMPTS, food=red[None], other=green[None])
    for name in ("dual", "cca"):
        assert [matches[0].dish for matches in RecipeFinder(ready, name).search(photos, 1)] == [True, False]
    assert TitleWriter(ready).shows_food([photo.read_bytes() for photo in photos]) == [True, False]


def test_a_model_stored_without_prompts_gives_the_same_answer_while_it_has_its_text_encoder(ready, photos):
    stored = RecipeFinder(ready).shows_food(photos)
    for model in models(ready):
        (model.path / PROMPTS).unlink()
    assert RecipeFinder(ready).shows_food(photos) == stored != [None, None]
    (tower,) = (each for each in EncoderWeights.history(ready) if each.settings.get("kind") == TOWER)
    shutil.rmtree(tower.path)
    assert RecipeFinder(ready).shows_food(photos) == [None, None]
    with pytest.raises(DishlensError, match="is missing"):
        RecipeFinder(ready, "dual").find("soup")


def test_a_photo_is_encoded_once_for_all_questions_until_it_changes(ready, photos, monkeypatch):
    finder, writer = RecipeFinder(ready, "dual"), TitleWriter(ready, "titler")
    before = list(finder.search(photos, 3))
    with monkeypatch.context() as patch:
        patch.setattr(PhotoTower, "forward", None)
        assert all(writer.caption(photos)) and all(finder.ingredients(photos)) and None not in writer.shows_food(photos)
    shutil.copy(photos[1], photos[0])
    changed, copied, first = (
        {each.id: each.score for each in found} for found in (next(finder.search(photos, 3)), *before[1::-1])
    )
    assert changed == pytest.approx(copied, abs=1e-4) and changed != pytest.approx(
        first, abs=1e-4
    )  # Batches round apart.


def test_a_query_needs_no_stored_features_and_writes_nothing(ready, photos, contents):
    for folder in ("features", "raw"):
        shutil.rmtree(ready.root / folder)
    before = contents(ready.root)
    finder = RecipeFinder(ready, "dual")
    assert finder.find("green soup", with_=["spinach"])[0].title.startswith("spinach")
    assert next(finder.ingredients(photos)) and next(TitleWriter(ready, "titler").caption(photos))
    assert contents(ready.root) == before


def test_words_that_no_recipe_has_are_found_by_their_vector(ready, monkeypatch):
    finder = RecipeFinder(ready, "dual")
    monkeypatch.setattr(TextTower, "encode", lambda self, texts: finder.index[7:8, :-1].numpy())
    (match,) = finder.find("汤", top=1)
    assert match.id == finder.recipes.column("id")[7]
    like = finder.find(like=match.id, top=99)
    assert len(like) == 63 and like[0].title.split()[0] == match.title.split()[0]
