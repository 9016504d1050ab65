import shutil

import pytest
import torch
import transformers
from parsel import Selector

from pipelines import flow
from pipelines.errors import DishlensError
from pipelines.features import texts as text_features
from pipelines.models import catalog
from pipelines.models.evaluate import evaluate
from pipelines.models.feature_plan import extract_features
from pipelines.models.lookup import find_model
from pipelines.models.train import train_model
from pipelines.serving.finder import RecipeFinder
from pipelines.serving.writer import TitleWriter
from pipelines.store.files import read_json
from pipelines.store.kinds import SearchIndex
from pipelines.store.workspace import Workspace
from tests.training.stand_ins import SIZES
from training.options import TextEncoderSpec


def tables(photos, texts, more="photo_size = 32"):
    table = f'photo_encoder = "{photos}"\ntext_encoder = "{texts}"\n{more}\n'
    return f"[train.models.dual]\n{table}[train.models.titler]\n{table}"


def stored_rows(workspace):
    return sum(len(items.read_text().split()) for items in workspace.root.glob("features/*/*/items.txt"))


def test_both_models_are_trained_scored_and_used(configure, dataset, siglip, write_table, tmp_path, monkeypatch):
    workspace = configure(tables(siglip, siglip))
    keys = [train_model(workspace, dataset, name).key for name in ("dual", "titler")]
    metrics = read_json(evaluate(workspace, dataset, keys).path / "metrics.json")
    assert set(metrics["retrieval"]) == {"dual", "dual:no-titles"}
    assert metrics["captions"]["titler"]["cider_d"] > metrics["captions"]["titler:shuffled"]["cider_d"]
    assert len(read_json(workspace.root / "models" / keys[1] / "model.json")["layout"]["titles"]) == 40  # Train only

    table = write_table(tmp_path / "new", ["test"] * 8, seed=5) / "recipes.jsonl"
    photo = table.parent / "images" / "dish-5-1.png"
    assert "spinach" in next(TitleWriter(workspace, "titler").caption([photo]))
    first = next(RecipeFinder(workspace, "dual", table).search([photo], 2))
    assert {match.id for match in first} == {"dish-5-1", "dish-5-5"}

    with monkeypatch.context() as patch:
        patch.setattr("training.retrieval.head.Head.forward", None)  # The stored index must do.
        assert next(RecipeFinder(workspace, "dual", table).search([photo], 2)) == first
    RecipeFinder(workspace, "dual:no-titles", table)
    table.write_text(table.read_text().replace("spinach soup", "green soup"))
    RecipeFinder(workspace, "dual", table)
    assert len(SearchIndex.history(workspace)) == 3


@pytest.mark.parametrize("pairs", [0, 10])
def test_only_the_chosen_training_photos_are_encoded(configure, dataset, siglip, pairs):
    workspace = configure(tables(siglip, siglip, f"photo_size = 32\npairs = {pairs}"))
    extract_features(workspace, dataset, ["dual", "titler"])
    assert stored_rows(workspace) == 24 + pairs
    (photo_store,) = (workspace.root / "features").iterdir()
    shards = set(photo_store.iterdir())
    assert train_model(workspace, dataset, "dual").summary["pairs"]["train"] == pairs
    assert train_model(workspace, dataset, "titler").summary["pairs"]["train"] == pairs
    assert set(photo_store.iterdir()) == shards


def test_the_shortcuts_have_vectors_of_their_own_and_one_text_serves_both_models(configure, dataset, siglip):
    train_model(configure(tables(siglip, siglip)), dataset, "dual")
    workspace = configure(tables(siglip, siglip, 'photo_size = 32\nint8 = true\ntexts = ["title"]'))
    before = set(workspace.root.glob("features/*"))
    train_model(workspace, dataset, "titler")
    assert len(set(workspace.root.glob("features/*")) - before) == 2
    train_model(workspace, dataset, "dual")
    rows = stored_rows(workspace)
    RecipeFinder(workspace, "dual")
    assert stored_rows(workspace) - rows <= 12  # The test split's titles


def test_each_text_is_encoded_once(workspace, siglip):
    first = text_features.embed_texts(workspace, TextEncoderSpec(name=str(siglip)), ["pea", "lamb", "pea"])
    second = text_features.embed_texts(workspace, TextEncoderSpec(name=str(siglip)), ["lamb", "mint"])
    assert stored_rows(workspace) == 3
    assert (first[0] == first[2]).all() and (first[1] == second[0]).all() and (first[0] != first[1]).any()


def test_a_wrong_encoder_is_named(configure, dataset, siglip, tmp_path):
    with pytest.raises(DishlensError, match=r"Cannot get .*text_encoder"):
        train_model(configure(tables(siglip, tmp_path)), dataset, "dual")
    with pytest.raises(DishlensError, match="raise `pairs`"):
        catalog.options_of(configure(tables(siglip, tmp_path, "pairs = 0")), "dual")


def test_new_weights_in_an_encoders_folder_mean_new_features(configure, dataset, siglip, tmp_path):
    folder = shutil.copytree(siglip, tmp_path / "mine")
    workspace = configure(tables(folder, folder))
    train_model(workspace, dataset, "dual")
    rows = stored_rows(workspace)
    torch.manual_seed(1)
    transformers.SiglipModel(transformers.AutoConfig.from_pretrained(folder)).save_pretrained(folder)
    train_model(workspace, dataset, "dual")
    assert stored_rows(workspace) == 2 * rows

    shutil.rmtree(folder)
    photo = next(workspace.root.glob("photos/*/*"))
    assert len(next(RecipeFinder(workspace, "dual").search([photo], 3))) == 3


def test_an_encoders_folder_moves_with_the_workspace(workspace, configure, dataset, siglip, tmp_path):
    shutil.copytree(siglip, workspace.root / "mine")
    model = train_model(configure(tables("mine", "mine")), dataset, "titler")
    assert find_model(Workspace(workspace.root.rename(tmp_path / "moved")), dataset, "titler").key == model.key


def test_clip_is_refused_for_texts_and_at_a_size_that_it_cannot_read(configure, dataset, siglip, tmp_path):
    """Its towers meet only after projections, so their own outputs would give scores that mean nothing."""
    clip = shutil.copytree(siglip, tmp_path / "clip")
    text = {**SIZES, "vocab_size": 27, "pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
    config = transformers.CLIPConfig(text_config=text, vision_config={**SIZES, "image_size": 32, "patch_size": 8})
    transformers.CLIPModel(config).save_pretrained(clip)
    with pytest.raises(DishlensError, match=r"only SigLIP.*text_encoder"):
        train_model(configure(tables(clip, clip)), dataset, "dual")
    with pytest.raises(DishlensError, match="cannot encode photos of 64 px"):
        train_model(configure(tables(clip, siglip, "photo_size = 64")), dataset, "dual")


def test_dual_needs_no_ingredient_vector(configure, dataset, siglip, tmp_path, caplog):
    workspace = configure(tables(siglip, siglip))
    train_model(workspace, dataset, "dual")
    (tmp_path / "new.csv").write_text("id,title,ingredients\n1,Kelp,2 g kelp\n")
    with caplog.at_level("WARNING", "pipelines"):
        RecipeFinder(workspace, "dual", tmp_path / "new.csv")
    assert not caplog.text


def test_the_report_says_what_the_figures_rest_on(configure, dataset, siglip):
    workspace = configure(tables(siglip, siglip) + '[train.models."devise++"]\nepochs = 1')
    notes = []
    for names in (["cca", "nearest"], ["devise++", "dual", "titler"]):
        page = flow.retrain(workspace, dataset, names).outputs(workspace)["report"].read_text("utf-8")
        notes.append(" ".join(Selector(page).css(".note ::text").getall()))
    assert [text.count("may have seen these photos") for text in notes] == [0, 2]
    assert [text.count("cropped automatically") for text in notes] == [0, 1]


@pytest.mark.slow
def test_the_light_pair_learns_to_agree(configure, dataset):
    workspace = configure(tables("facebook/dinov2-small", "sentence-transformers/all-MiniLM-L6-v2", "photo_size = 56"))
    keys = [train_model(workspace, dataset, name).key for name in ("dual", "titler")]
    metrics = read_json(evaluate(workspace, dataset, keys).path / "metrics.json")
    assert metrics["retrieval"]["dual"]["mrr"] > 1.5 * metrics["retrieval"]["dual"]["chance"]["mrr"]
    assert metrics["captions"]["titler"]["cider_d"] > metrics["captions"]["titler:shuffled"]["cider_d"]
