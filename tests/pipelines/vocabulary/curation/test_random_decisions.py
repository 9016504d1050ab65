"""Whatever a curator decides, other names stay where they are, and undoing it all leads back."""

import random
from collections import Counter

import pytest

from ingredient_normalization.words.spelling import spelling_key
from pipelines.errors import DishlensError
from pipelines.store.workspace import Workspace
from pipelines.vocabulary.curation.undoing import undo_latest
from pipelines.vocabulary.curation.view import open_view
from pipelines.vocabulary.stage import build_vocabulary
from tests.pantry import add_recipes, decide

LINES = [
    *("6 prawns", "1 prawn", "shrimp", "2 aubergines", "1 aubergine", "eggplant", "brinjal", "courgette", "zucchini"),
    *("2 leeks", "1 leek", "flurbles", "1 flurble", "cinamon", "cinnamon", "8 white corn tortillas", "1 egg"),
    *("1 steamed egg", "fat free", "fat-free, plain precooked polenta", "salt and pepper", "zorvik honey", "honey"),
    *("粉", "菜", "30克奥尔良腌肉粉", "一半包菜", "番茄 1个", "西红柿", "土豆", "马铃薯"),
]
NEW_NAMES = ["guinea squash", "sea bug", "tear bulb", "洋芋头"]
ACTIONS = ["merge"] * 3 + ["split"] * 3 + ["rename"] * 2 + ["ignore", "keep", "parent", "meat", "undo"]


@pytest.fixture
def workspace(tmp_path):
    add_recipes(workspace := Workspace(tmp_path), [[line] for line in LINES])
    build_vocabulary(workspace)
    return workspace


def state(workspace):
    view = open_view(workspace)
    return {
        "lines": {line: view.vocabulary.normalize(line) for line in LINES},
        "entries": {name: view.entry_of(name) for name in view.version.owners},
        "ids": {name: entry.id for name, entry in view.entries.items()},
        "facts": view.overrides.stated_facts(),
    }


def names_at_stake(view, action, name, other):
    """An entry takes its aliases along, and an alias its other spellings."""
    named = [name, other] if action in ("keep", "rename") else [name]
    keys = set(map(spelling_key, named))
    at_stake = {each for each in view.version.owners if spelling_key(each) in keys}
    for each in named:
        if action == "rename" or view.overrides.meaning(each)[1] or view.overrides.step_of(each):
            at_stake |= set(view.members.get(view.entry_of(each), ()))
    return at_stake if action not in ("parent", "meat") else set()


@pytest.mark.parametrize("seed", range(2))
def test_a_decision_changes_only_its_own_names_and_undo_restores_names_and_ids(workspace, seed):
    chance, taken, states = random.Random(seed), Counter(), [state(workspace)]
    written = sorted(open_view(workspace).version.owners)
    for step in range(120):
        view, before = open_view(workspace), states[-1]
        action, known = chance.choice(ACTIONS), sorted({*written, *view.entries, *view.curated})
        if action == "undo" and len(states) > 1:
            undo_latest(workspace, None, "Bo", "")
            states.pop()
            assert state(workspace) == states[-1]
            continue
        name = chance.choice(known)
        kin = view.members.get(view.entry_of(name), [name])
        other = chance.choice(
            {"rename": NEW_NAMES + kin, "meat": ["yes", "no"]}.get(action, chance.choice([known, kin]))
        )
        try:
            recorded = action != "undo" and decide(workspace, action, name, other)
        except DishlensError:
            recorded = []
        if step % 60 == 30:
            build_vocabulary(workspace)
        after = state(workspace)
        if not recorded:
            assert after == before
            continue
        [decision] = recorded
        taken[decision.action] += 1
        states.append(after)
        at_stake = names_at_stake(view, decision.action, decision.name, decision.other)
        assert {n for n in written if before["entries"][n] != after["entries"][n]} <= at_stake, decision
        touched = {before["entries"][each] for each in at_stake}
        for line in LINES:
            assert set(before["lines"][line]) - touched <= set(after["lines"][line]), (decision, line)
        assert all(after["ids"].get(entry, number) == number for entry, number in before["ids"].items()), decision
        assert len(set(after["ids"].values())) == len(after["ids"])
        if decision.action == "rename" and decision.name in before["ids"]:
            assert after["ids"][decision.other] == before["ids"][decision.name]
    assert taken.keys() == set(ACTIONS) - {"undo"}
    while len(states) > 1:
        undo_latest(workspace, None, "Bo", "")
        states.pop()
        assert state(workspace) == states[-1]
    build_vocabulary(workspace)
    assert state(workspace) == states[0]
