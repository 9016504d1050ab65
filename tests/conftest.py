import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from pipelines.workspace import Workspace

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")

REAL_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def real_data():
    """The folder of real recipes and pages, which is not part of the repository."""
    if not REAL_DATA.is_dir():
        pytest.skip("the real data is not in ../shared/data")
    return REAL_DATA


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "workspace")


@pytest.fixture
def cli(workspace):
    """Run the real command on the test's workspace. It must end with `status`, and without a traceback."""

    def run(*arguments, status=0, stdin=None):
        result = subprocess.run(
            [sys.executable, "-m", "dishlens", *map(str, arguments)],
            env={**os.environ, "DISHLENS_WORKSPACE": str(workspace.root)},
            input=stdin or "",
            capture_output=True,
            encoding="utf-8",
        )
        assert result.returncode == status, result.stderr
        assert "Traceback" not in result.stderr, result.stderr
        return result

    return run
