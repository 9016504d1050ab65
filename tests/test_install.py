"""Fresh installs of the last commit, each in a new environment outside the checkout."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]

pytestmark = pytest.mark.slow


@pytest.fixture
def shell(tmp_path):
    """Runs a command in an empty folder, which is removed afterwards, as an environment takes gigabytes."""
    variables = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "DISHLENS_WORKSPACE")}

    def run(*command):
        result = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr + result.stdout[-5000:]
        return result.stdout

    yield run
    shutil.rmtree(tmp_path)


def test_the_readmes_first_command_prints_a_report(shell):
    shell("git", "clone", ROOT, ".")
    command = re.search(r"^make demo", (ROOT / "README.md").read_text("utf-8"), re.MULTILINE)[0]
    report = shell(*command.split()).splitlines()[-1].removeprefix("Report:").strip()
    assert "Generated data" in Path(report).read_text("utf-8")


@pytest.mark.parametrize("form", ["wheel", "git"])
def test_the_demo_runs_from_an_installed_package(shell, tmp_path, form):
    package = f"git+{ROOT.as_uri()}"
    shell(sys.executable, "-m", "venv", "environment")
    if form == "wheel":
        shell("environment/bin/pip", "wheel", "--no-deps", package)
        [package] = tmp_path.glob("*.whl")
    shell("environment/bin/pip", "install", "--no-compile", package)
    outputs = json.loads(shell("environment/bin/dishlens", "demo", "--json"))
    assert json.loads(Path(outputs["metrics"]).read_text())["retrieval"]["cca"]["mrr"] > 0.5


@pytest.mark.parametrize(
    ("python", "versions"),
    [("3.11.2", ["--resolution", "lowest-direct"]), ("3.14", ["-c", "constraints.txt"])],
    ids=["oldest", "newest"],
)
def test_the_tests_pass_on_the_oldest_and_the_newest_that_we_claim(shell, python, versions):
    """uv takes that Python from the machine, or downloads it."""
    uv = [sys.executable, "-m", "uv"]
    shell("git", "clone", ROOT, ".")
    shell(*uv, "venv", "--python", python, ".venv")
    shell(*uv, "pip", "compile", "pyproject.toml", "--extra", "celery", "--python", ".venv", *versions, "-o", "chosen")
    shell(*uv, "pip", "install", "--python", ".venv", "-r", "chosen", "-e", ".[dev]")
    shell(".venv/bin/python", "-m", "pytest", "--numprocesses", "2", "--dist", "loadfile")
