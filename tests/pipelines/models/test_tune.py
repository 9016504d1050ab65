import json

import pytest

from pipelines import flow
from pipelines.errors import DishlensError, UsageError
from pipelines.models import catalog, tune
from pipelines.models.lookup import find_model
from pipelines.models.train import train_model
from pipelines.store.kinds import TrainedModel, TuningResult
from training import random_search as search
from training.registry import MODELS


def drawn(workspace, name):
    return [trial["settings"] for trial in tune.plan_trials(workspace, name)]


def test_a_plan_is_the_present_settings_and_twenty_draws(workspace):
    plan = tune.plan_trials(workspace, "nic")
    assert plan[0] == {"model": "nic", "settings": {}}
    assert len(plan) == 21
    assert json.loads(json.dumps(plan)) == plan == tune.plan_trials(workspace, "nic")


@pytest.mark.parametrize("preset", ["cpu", "paper"])
@pytest.mark.parametrize("name", ["cca", "pls", "devise", "san", "san-cosine", "mrnn", "nic"])
def test_every_draw_is_a_valid_setting(configure, name, preset):
    workspace = configure(replacing=("cpu", preset))
    options = [catalog.options_with(workspace, name, settings) for settings in drawn(workspace, name)]
    assert len(set(options)) > 3


def test_more_draws_keep_the_first_and_another_seed_changes_them(configure):
    few = drawn(configure("[tune]\ndraws = 3"), "san")
    assert drawn(configure(), "san")[:4] == few
    assert drawn(configure(replacing=("preset", "seed = 1\npreset")), "san")[1] != few[1]


def test_the_users_settings_and_the_published_sizes_are_not_drawn(configure):
    settings = drawn(configure("[train.models.san]\ndropout = 0.1", ("cpu", "paper")), "san")[1]
    assert "learning_rate" in settings
    assert not {"dropout", "dimensions", "margin"} & settings.keys()


def test_a_model_without_settings_cannot_be_tuned(workspace):
    with pytest.raises(UsageError, match="no setting to search"):
        tune.plan_trials(workspace, "nearest")


def test_a_decoder_is_chosen_by_perplexity_and_trained_with_the_winner(dataset, configure):
    workspace = configure("[tune]\ndraws = 3\n[train.models.nic]\nepochs = 2\nhidden_size = 16")
    found = tune.choose_winner(workspace, dataset, "nic").summary
    perplexities = [trial["validation"]["perplexity"] for trial in found["trials"]]
    assert len(set(perplexities)) == 4
    assert not TrainedModel.history(workspace)
    assert train_model(workspace, dataset, "nic").summary["perplexity"]["val"] == pytest.approx(min(perplexities))


def test_the_winner_yields_to_the_users_settings(dataset, configure, monkeypatch):
    monkeypatch.setattr(tune, "_try", lambda _, job, __: {"merit": -job.options.learning_rate, "validation": {}})
    workspace = configure()
    rate = tune.choose_winner(workspace, dataset, "san").summary["winner"]["settings"]["learning_rate"]
    default = MODELS["san"].defaults.learning_rate
    assert catalog.options_of(workspace, "san").learning_rate == rate < default
    for more, expected in [
        ("[train.models.san]\nlearning_rate = 0.5", 0.5),
        ("[tune]\nuse_winners = false", default),
        ('[train.models.san]\noptimizer = "sgd"', default),
    ]:
        assert catalog.options_of(configure(more), "san").learning_rate == expected
    assert catalog.options_of(configure(replacing=("cpu", "paper")), "san").learning_rate == 1


def test_a_killed_search_runs_only_the_missing_trials(dataset, configure, monkeypatch):
    workspace, tried, really_try = configure("[tune]\ndraws = 3"), [], tune._try

    def try_twice(*arguments):
        tried.append(arguments[1].options)
        if len(tried) == 3:
            raise KeyboardInterrupt
        return really_try(*arguments)

    monkeypatch.setattr(tune, "_try", try_twice)
    with pytest.raises(KeyboardInterrupt):
        tune.choose_winner(workspace, dataset, "cca")
    first = tune.choose_winner(workspace, dataset, "cca")
    assert tune.choose_winner(workspace, dataset, "cca") == first
    assert (len(tried), len(set(tried))) == (5, 4)


def test_a_collapsed_trial_loses_and_only_all_collapsing_is_an_error(dataset, configure, monkeypatch):
    monkeypatch.setitem(search.RANGES, "learning_rate", search.among(1e6))
    found = tune.choose_winner(configure("[tune]\ndraws = 1"), dataset, "mrnn").summary
    assert found["winner"]["settings"] == {}
    assert "collapsed" in found["trials"][1]["failure"]
    with pytest.raises(DishlensError, match=r"Every trial of mrnn failed.*collapsed"):
        tune.choose_winner(configure("[tune]\ndraws = 1\n[train.models.mrnn]\nlearning_rate = 1e6"), dataset, "mrnn")


def test_a_run_tunes_the_models_that_the_settings_name(dataset, configure):
    workspace = configure('[tune]\ndraws = 2\nmodels = ["cca", "nic"]')
    flow.retrain(workspace, dataset, ["cca", "pls"])
    (found,) = TuningResult.history(workspace)
    assert find_model(workspace, dataset, "cca").summary["validation"] == found.summary["winner"]["validation"]


def test_tune_from_the_command_line(cli, dataset, configure):
    configure("[tune]\ndraws = 2")
    result = json.loads(cli("tune", "cca", "--json").stdout)
    assert result["validation"]["mrr"] == max(trial["validation"]["mrr"] for trial in result["trials"])
    assert result["promoted"]
