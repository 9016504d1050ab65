import shutil
import subprocess
import sys

import pytest
from parsel import Selector

from pipelines import flow
from pipelines.errors import DishlensError, UsageError
from pipelines.ingest.importing import import_path
from pipelines.models.catalog import chosen_models
from pipelines.models.checkpoints import CheckpointFile
from pipelines.models.evaluate import evaluate
from pipelines.models.lookup import find_model
from pipelines.models.promote import promote_best
from pipelines.models.train import train_model
from pipelines.store.files import read_json
from pipelines.store.kinds import Evaluation, ModelScores, TrainedModel
from pipelines.store.workspace import Workspace
from training.registry import MODELS

ALL_STAGES = """
import sys
from pathlib import Path
from pipelines.models import evaluate, feature_plan, promote, train
from pipelines.store.workspace import Workspace

workspace, dataset, names = Workspace(Path(sys.argv[1])), sys.argv[2], ["cca", "nearest"]
feature_plan.extract_features(workspace, dataset, names)
keys = [train.train_model(workspace, dataset, name).key for name in names]
evaluate.evaluate(workspace, dataset, keys)
promote.promote_best(workspace, keys)
print("torch" in sys.modules)
"""


def trained(workspace, dataset, *names):
    return [train_model(workspace, dataset, name).key for name in names]


def test_every_published_model_is_trained_saved_loaded_and_scored(workspace, dataset):
    names = [name for name, entry in MODELS.items() if entry.defaults.__module__ == "training.options"]
    evaluation = evaluate(workspace, dataset, trained(workspace, dataset, *names))
    metrics = read_json(evaluation.path / "metrics.json")
    assert {*names, "nic:shuffled"} <= {*metrics["retrieval"], *metrics["captions"]}
    cca = metrics["retrieval"]["cca"]
    assert (cca["queries"], cca["gallery"]) == (12, 12)
    assert cca["mrr"] > 1.5 * cca["chance"]["mrr"]
    assert metrics["captions"]["nearest"]["cider_d"] > metrics["captions"]["nearest:shuffled"]["cider_d"]
    assert set(metrics["captions"]["nic"]["perplexity"]) == {"train", "val"}

    examples = read_json(evaluation.path / "examples.json")["examples"]
    assert len(examples) == 12
    for example in examples:
        assert example["captions"]["nic"]
        for answer in example["retrieval"].values():
            if answer["rank"] <= 5:
                assert answer["top"][answer["rank"] - 1]["id"] == example["id"]
    assert Evaluation.current(workspace) == evaluation
    assert not list(workspace.root.glob("checkpoints/*"))


def test_with_nothing_to_do_torch_is_not_loaded(workspace, dataset):
    evaluate(workspace, dataset, trained(workspace, dataset, "cca", "nearest"))
    again = subprocess.run([sys.executable, "-c", ALL_STAGES, workspace.root, dataset], capture_output=True, text=True)
    assert again.stdout == "False\n", again.stderr


def test_a_changed_setting_redoes_only_its_model(workspace, dataset, configure):
    before = trained(workspace, dataset, "cca", "pls")
    evaluate(workspace, dataset, before)
    changed = configure("[train.models.cca]\ndimensions = 2")
    assert find_model(changed, dataset, "cca") is None
    after = trained(changed, dataset, "cca", "pls")
    evaluate(changed, dataset, after)
    assert after[0] != before[0] and after[1] == before[1]
    assert sorted(each.summary["name"] for each in ModelScores.history(workspace)) == ["cca", "cca", "pls"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("[train.models.san]\nlayer = 2", "unknown key `train.models.san.layer`"),
        ("[train.models.sun]\nlayers = 2", "unknown key `train.models.sun`"),
        ('[train.models."devise++"]\nepochs = 0', "`train.models.devise++.epochs`"),
        ('[train]\ndefault_models = ["sun"]', "no model `sun`"),
    ],
)
def test_a_wrong_setting_is_named(configure, settings, message):
    with pytest.raises(DishlensError) as error:
        _ = configure(settings).settings
    assert message in str(error.value)


def test_models_are_chosen_by_name(workspace):
    assert chosen_models(workspace, ["NIC", " cca", "nic"]) == ["nic", "cca"]
    assert {"san", "san-cosine", "cca", "nic"} < set(chosen_models(workspace))
    with pytest.raises(UsageError, match="choose from"):
        chosen_models(workspace, ["sun"])


def test_an_interrupted_run_resumes_to_the_same_model(workspace, dataset, monkeypatch, caplog):
    whole = train_model(workspace, dataset, "devise")
    files = whole.manifest["files"]
    shutil.rmtree(whole.path)
    save = CheckpointFile.save

    def save_and_stop(self, state):
        save(self, state)
        raise KeyboardInterrupt

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(CheckpointFile, "save", save_and_stop)
        train_model(workspace, dataset, "devise")
    with caplog.at_level("INFO", "training"):
        assert train_model(workspace, dataset, "devise").manifest["files"] == files
    assert "resumes after epoch 1" in caplog.text


def test_a_collapsed_run_fails_and_leaves_no_model(dataset, configure):
    workspace = configure('[train.models.san]\noptimizer = "sgd"\nlearning_rate = 1000\nweight_decay = 0')
    with pytest.raises(DishlensError, match="collapsed"):
        train_model(workspace, dataset, "san")
    assert find_model(workspace, dataset, "san") is None


def test_the_best_on_validation_data_is_promoted_and_stays(workspace, dataset):
    models = [train_model(workspace, dataset, name) for name in ("cca", "san", "pls")]
    worst, _, best = sorted(models, key=lambda model: model.summary["validation"]["mrr"])
    assert promote_best(workspace, [worst.key]) == {"retrieval": worst}
    promote_best(workspace, [model.key for model in models] + trained(workspace, dataset, "nearest", "common-3"))
    promote_best(workspace, [worst.key])
    in_use = TrainedModel.current(workspace, "retrieval")
    assert in_use.summary["validation"] == best.summary["validation"] != worst.summary["validation"]
    assert TrainedModel.current(workspace, "captions").summary["name"] == "nearest"


@pytest.fixture
def tiny(built, tmp_path, write_table):
    def build(splits):
        workspace = Workspace(tmp_path / "tiny")
        for name in ("dishlens.toml", "backbone.safetensors"):
            shutil.copy(built / name, workspace.root)
        import_path(workspace, write_table(tmp_path / "table", splits))
        return workspace, flow.build(workspace).key

    return build


def test_training_needs_no_validation_or_test_split(tiny):
    workspace, dataset = tiny(["train"] * 8)
    keys = trained(workspace, dataset, "san-cosine", "cca", "nic", "common-3")
    assert evaluate(workspace, dataset, keys).summary == {"retrieval": [], "captions": []}
    assert [model.summary["name"] for model in promote_best(workspace, keys).values()] == ["san-cosine", "nic"]


def test_without_validation_data_the_report_marks_the_promoted_models(tiny):
    workspace, dataset = tiny(["train"] * 8 + ["test"] * 4)
    report = flow.retrain(workspace, dataset, ["pls", "san", "cca", "devise", "mrnn", "nearest", "nic"])
    page = Selector(report.outputs(workspace)["report"].read_text("utf-8"))
    promoted = [TrainedModel.current(workspace, task).summary["name"] for task in ("retrieval", "captions")]
    assert page.css("tr.best th::text").getall() == promoted == ["cca", "nearest"]
    assert "best on validation data" not in page.get()


def test_one_training_pair_is_too_few(tiny):
    workspace, dataset = tiny(["train", "test", "test"])
    with pytest.raises(DishlensError, match="at least 2 recipes"):
        train_model(workspace, dataset, "cca")
