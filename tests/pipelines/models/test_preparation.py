import json
import logging
import shutil

import pytest

from pipelines.errors import DishlensError
from pipelines.models import catalog, preparation
from pipelines.models.preparation import prepare_models
from pipelines.models.train import train_model
from pipelines.store.kinds import EncoderWeights, TrainedModel

PRETRAINED = {"dual", "titler"}


def on_encoder(folder, more=""):
    table = f'photo_encoder = "{folder}"\ntext_encoder = "{folder}"\nphoto_size = 32\n{more}\n'
    return f"[train.models.dual]\n{table}[train.models.titler]\n{table}"


@pytest.fixture
def unobtainable(siglip, tmp_path):
    """Settings that name an encoder without its weights."""
    return on_encoder(shutil.copytree(siglip, tmp_path / "encoder", ignore=shutil.ignore_patterns("*.safetensors")))


@pytest.mark.parametrize(
    ("settings", "included"),
    [
        ("", PRETRAINED),
        ('[train]\ndefault_models = ["cca"]', set()),
        ('[sources.generated-demo]\nurl = "https://generated.invalid/"', set()),
        ('[train]\ndefault_models = ["dual"]\n[sources.generated-demo]\nurl = "https://generated.invalid/"', {"dual"}),
    ],
)
def test_the_best_models_are_defaults_on_a_cpu_but_not_in_the_demo(workspace, settings, included):
    (workspace.root / "dishlens.toml").write_text(settings)
    assert PRETRAINED & set(catalog.chosen_models(workspace)) == included


def test_a_demo_workspace_with_real_recipes_is_no_demo(configure, dataset):
    assert (
        set(catalog.chosen_models(configure('[sources.generated-demo]\nurl = "https://generated.invalid/"')))
        > PRETRAINED
    )


def test_stored_weights_serve_other_shortcuts_without_a_fetch(configure, dataset, siglip, monkeypatch):
    prepare_models(configure(on_encoder(siglip)), dataset, ["dual"])
    monkeypatch.setattr("training.encoders.pretrained._save_tower", None)
    workspace = configure(on_encoder(siglip, 'merge_tokens = ["photos", "texts"]'))
    assert prepare_models(workspace, dataset, ["dual"]) == ["dual"]
    assert len(EncoderWeights.history(workspace)) == 4


def test_the_cost_is_told_before_anything_is_fetched(configure, dataset, monkeypatch, caplog):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(preparation, "ensure_encoder", interrupt)
    with caplog.at_level(logging.INFO, "pipelines"), pytest.raises(KeyboardInterrupt):
        prepare_models(configure(), dataset)
    (told,) = caplog.messages
    assert "For dual and titler, this will download google/siglip2-base-patch16-224 (1.5 GB" in told
    assert "encode 64 recipes, which takes up to 1 min" in told
    assert "`dishlens run --models cca,san,san-cosine,common-3," in told


def test_work_that_is_done_costs_nothing(configure, dataset, siglip, caplog):
    workspace = configure(on_encoder(siglip))
    train_model(workspace, dataset, "dual")
    caplog.clear()
    with caplog.at_level(logging.INFO, "pipelines"):
        assert prepare_models(workspace, dataset, ["dual"]) == ["dual"]
    assert caplog.messages == []


def test_without_the_encoder_a_run_finishes_with_the_papers_models(configure, dataset, unobtainable, command):
    quick = "".join(f"[train.models.{name}]\nepochs = 1\n" for name in ("san", "san-cosine", "nic"))
    workspace = configure(unobtainable + quick)
    job = command("run", "--json")
    assert job.stderr.count("Going on without dual and titler") == 1
    assert json.loads(job.stdout)["report"]
    trained = {model.summary["name"] for model in TrainedModel.history(workspace)}
    assert trained == set(catalog.chosen_models(workspace)) - PRETRAINED


def test_a_model_that_was_asked_for_is_never_left_out(configure, dataset, unobtainable):
    with pytest.raises(DishlensError, match="Cannot get"):
        prepare_models(configure(unobtainable), dataset, ["cca", "dual"])
    with pytest.raises(DishlensError, match="Cannot get"):
        prepare_models(configure(f'[train]\ndefault_models = ["cca", "dual"]\n{unobtainable}'), dataset)
