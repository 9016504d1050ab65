"""Each folder here is named after a released commit, and make.py filled it. Never edit one to make a test pass."""

import json
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pytest

from tests.releases import questions, surface

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob(f"*/{questions.ARCHIVE}"))
ROUNDING = {"abs": 0.02, "rel": 0.02}  # Processors with bfloat16 give slightly other scores.


@pytest.fixture(scope="module")
def process():
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        yield executor


@pytest.fixture(params=RELEASES, ids=lambda release: release.name)
def then_and_now(request, question, process, tmp_path):
    release = request.param
    then = json.loads((release / "answers.json").read_text("utf-8"))[question.__name__]
    return then, process.submit(questions.ask, question, release, tmp_path).result()


def leaves(value, path=""):
    """An answer's values by their paths, with each list's length. A later answer may have more keys."""
    if isinstance(value, list):
        value = {"length": len(value), **dict(enumerate(value))}
    if not isinstance(value, dict):
        return {path: value}
    return {name: leaf for key, item in value.items() for name, leaf in leaves(item, f"{path}/{key}").items()}


def asked_by(module):
    slow = [pytest.param(question, marks=pytest.mark.slow) for question in module.SLOW_QUESTIONS]
    return pytest.mark.parametrize("question", [*module.QUESTIONS, *slow])


def test_the_first_release_is_among_those_tried():
    assert "56c70f1" in [release.name for release in RELEASES]


@asked_by(questions)
def test_a_released_workspace(then_and_now):
    then, now = map(leaves, then_and_now)
    expected = {path: pytest.approx(old, **ROUNDING) if isinstance(old, float) else old for path, old in then.items()}
    assert {path: now[path] for path in then if path in now} == expected


@asked_by(surface)
def test_no_released_name_is_gone(then_and_now):
    then, now = then_and_now
    assert then
    assert sorted(set(then) - set(now)) == []
