import re
import subprocess
import sys

import pytest
from typer.main import get_command

from dishlens.cli import app


def test_help_lists_each_command_once_under_its_task(cli):
    listed = cli("--help").stdout.partition("\nCommands:\n")[2]
    assert sorted(re.findall(r"(?m)^  (\S+)", listed)) == sorted(get_command(app).commands)
    assert re.search(r"Commands to collect recipes:\n  import ", listed)


@pytest.mark.parametrize("own", ["training.py", "pipelines/__init__.py"])
def test_a_users_module_that_hides_ours_is_named(tmp_path, own):
    (tmp_path / own).parent.mkdir(exist_ok=True)
    (tmp_path / own).write_text("raise SystemExit('It was run.')")
    result = subprocess.run([sys.executable, "-c", "import dishlens"], cwd=tmp_path, capture_output=True, text=True)
    assert f"{tmp_path / own} hides dishlens' own package" in result.stderr
