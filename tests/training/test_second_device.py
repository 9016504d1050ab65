"""Every model and encoder on a simulated second device, where a tensor that was left on the CPU is an error."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from training.registry import ENCODERS, MODELS

NAMES = [*MODELS, *ENCODERS, "text-tower"]


@pytest.fixture(scope="module")
def errors():
    command = [sys.executable, "-m", "tests.training.device_checks", "simulated", *NAMES, "planted-fault"]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    found = {line["check"]: line["error"] for line in map(json.loads, done.stdout.splitlines())}
    assert "planted-fault" in found, done.stderr
    return found


@pytest.mark.parametrize("name", NAMES)
def test_it_is_trained_saved_loaded_and_answers_as_on_the_cpu(errors, name):
    assert errors[name] is None, errors[name]


def test_a_tensor_left_on_the_cpu_fails(errors):
    assert "Expected all tensors to be on the same device" in errors["planted-fault"]
