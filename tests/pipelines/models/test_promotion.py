import json
import subprocess
import sys

import pytest
import torch

from pipelines import flow
from pipelines.errors import DishlensError, UsageError
from pipelines.ingest.importing import import_path
from pipelines.models.files import load_model
from pipelines.models.promote import overview, promote, promote_best, rollback
from pipelines.models.train import train_model
from pipelines.store import artifacts
from pipelines.store.kinds import DatasetVersion, TrainedModel, ValidationScores
from pipelines.store.tables import read_table
from pipelines.store.takedowns import mark, record_takedown
from training.registry import MODELS
from training.warm_start import carry_over

WORSE = "[train.models.cca]\ndimensions = 1"
PROMOTE_AGAIN = """
import sys
from pathlib import Path
from pipelines.models.promote import promote_best
from pipelines.store.workspace import Workspace

print(promote_best(Workspace(Path(sys.argv[1])), sys.argv[2:])["retrieval"].key, "torch" in sys.modules)
"""


def in_use(workspace, task="retrieval"):
    return TrainedModel.current(workspace, task)


def test_a_worse_model_of_a_new_dataset_is_not_promoted(served, grow, configure):
    old, dataset = in_use(served), grow(served, 1)
    worse = train_model(configure(WORSE), dataset.key, "cca")
    assert promote_best(served, [worse.key]) == {"retrieval": old} == {"retrieval": in_use(served)}

    [afresh] = (each for each in ValidationScores.history(served) if each.inputs["model"] != worse.key)
    assert afresh.inputs == {"dataset": dataset.key, "model": old.key}
    assert worse.summary["validation"]["mrr"] < afresh.summary["mrr"] != old.summary["validation"]["mrr"]
    again = subprocess.run([sys.executable, "-c", PROMOTE_AGAIN, served.root, worse.key], capture_output=True)
    assert again.stdout.decode() == f"{old.key} False\n", again.stderr


def test_a_worse_model_is_not_promoted_where_both_have_learned_from_a_takedown(served, configure):
    old = in_use(served)
    worse, clean = (
        train_model(configure(WORSE + more), old.inputs["dataset"], "cca") for more in ("", "\nrecipe_ridge = 9")
    )
    record_takedown(served, [mark("learner", old.key), mark("learner", worse.key)])
    assert promote_best(served, [worse.key]) == {"retrieval": old}
    assert promote_best(served, [worse.key, clean.key]) == {"retrieval": clean}


def test_a_model_that_is_just_as_good_is_promoted_and_rolled_back(served, grow):
    before = artifacts.current_keys(served, "retrieval", "captions")
    dataset = grow(served, 1, ["test", "test"])
    flow.retrain(served, dataset.key, ["nearest"])
    assert in_use(served, "captions").inputs["dataset"] == dataset.key
    assert artifacts.current_keys(served, "retrieval", "captions") != before

    assert [model.key for model in rollback(served)] == [before[1]]
    flow.retrain(served, dataset.key, ["nearest"])
    assert artifacts.current_keys(served, "retrieval", "captions") == before
    with pytest.raises(DishlensError, match="no earlier model"):
        rollback(served)


def test_a_choice_by_hand_lasts_until_a_new_model_beats_it(served, grow, configure, command, monkeypatch):
    monkeypatch.setenv("LOGNAME", "ada")
    best, dataset = in_use(served), DatasetVersion.current(served)
    worse = train_model(configure(WORSE), dataset.key, "cca")
    promote(served, worse.key[:8], "It is smaller.")
    assert promote_best(served, [best.key]) == {"retrieval": worse}
    last = json.loads(command("promote", "--json").stdout)["history"][-1]
    assert (last["version"], last["action"], last["who"]) == (worse.key, "promote", "ada")
    assert "promote by ada: It is smaller." in command("promote").stdout

    new = train_model(configure(), grow(served, 1).key, "cca")
    assert promote_best(served, [new.key]) == {"retrieval": new}
    assert [*rollback(served), *rollback(served, "retrieval")] == [worse, best]


def test_the_commands_switch_what_caption_uses(served, command):
    photo, version = next(served.root.glob("photos/*/*")), in_use(served, "captions").key
    first = command("caption", photo).stdout
    assert "common-3" in command("promote", "common-3").stdout
    assert command("caption", photo).stdout != first == command("caption", photo, "--model", version[:8]).stdout
    assert "nearest is not a model that ranks" in command("search", photo, "--model", version, status=2).stderr
    assert "nearest" in command("rollback", "--reason", "It ignores the photo.").stdout
    assert command("caption", photo).stdout == first


def test_a_wrong_choice_changes_nothing(served):
    before = overview(served)
    for wrong in ("sun", "", "../datasets"):
        with pytest.raises(UsageError, match="no model"):
            promote(served, wrong)
    with pytest.raises(DishlensError, match="not been trained"):
        promote(served, "nic")
    with pytest.raises(UsageError, match="no task"):
        rollback(served, "cca")
    assert overview(served) == before


def build(name, **layout):
    entry = MODELS[name]
    return entry.load()(entry.defaults, {"pooled": 4, "grid": 4, **layout})


@pytest.mark.parametrize(("name", "layer"), [("san", "W_R"), ("san-cosine", "W_R"), ("devise", "recipe_path")])
def test_an_ingredient_keeps_its_weights_at_its_new_bit(name, layer):
    old, new = build(name, ingredients=4), build(name, ingredients=4)  # As wide as the photo's features
    fresh = new.get_submodule(layer).weight.clone()
    assert carry_over(old, new, [10, 11, 12, 13], [12, 99, 10, 11])
    was, now = old.get_submodule(layer).weight, new.get_submodule(layer).weight
    assert torch.equal(now[:, [0, 2, 3]], was[:, [2, 0, 1]]) and torch.equal(now[:, 1], fresh[:, 1])
    others = [key for key, _ in new.named_parameters() if key != f"{layer}.weight"]
    assert all(torch.equal(old.get_parameter(key), new.get_parameter(key)) for key in others)


def test_a_word_keeps_its_weights_and_other_sizes_start_cold():
    old, new = build("nic", words=["pie", "soup"]), build("nic", words=["cake", "soup", "pie"])
    assert carry_over(old, new, [], [])
    for key in ("embedding.weight", "output.weight", "output.bias"):
        assert torch.equal(new.get_parameter(key)[[0, 1, 3, 4]], old.get_parameter(key)[[0, 1, 3, 2]])
    wider = build("nic", words=["pie"], pooled=5)
    fresh = wider.embedding.weight.clone()
    assert not carry_over(old, wider, [], [])
    assert torch.equal(wider.embedding.weight, fresh)


def test_retraining_starts_from_the_last_model_once(workspace, dataset, configure, save_table, recipe_rows):
    warm = "[train]\nwarm_start = true\n[train.models.devise]\nepochs = 2\n"
    first = train_model(configure(warm), dataset, "devise")
    import_path(workspace, save_table(recipe_rows(range(30), foods="leek pea oat", split="train")))
    new_key = flow.build(workspace).key
    frozen = configure(warm + "learning_rate = 1e-12")
    second = train_model(frozen, new_key, "devise")
    assert (first.summary["started_from"], second.summary["started_from"]) == (None, first.key)
    assert train_model(frozen, new_key, "devise").created == second.created

    def tomato(model):
        bit = read_table(model.path / "vocabulary" / "vocabulary.parquet")["name"].to_pylist().index("tomato")
        return bit, load_model(model, "cpu").recipe_path.weight[:, bit]

    (old_bit, old_weights), (new_bit, new_weights) = tomato(first), tomato(second)
    assert old_bit != new_bit and torch.allclose(old_weights, new_weights)
