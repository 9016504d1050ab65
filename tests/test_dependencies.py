import re
import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]


def test_each_dependency_has_a_lower_bound_and_a_locked_version_that_fits():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lines = (ROOT / "constraints.txt").read_text().splitlines()
    locked = [Requirement(line) for line in lines if not line.startswith("#")]
    for wanted in map(Requirement, project["dependencies"] + project["optional-dependencies"]["celery"]):
        pins = [pin.version for each in locked if each.name == canonicalize_name(wanted.name) for pin in each.specifier]
        assert pins and all(pin in wanted.specifier for pin in pins), f"{wanted}: run `make lock`"
        assert ">=" in {bound.operator for bound in wanted.specifier}, wanted


def test_no_pattern_repeats_a_group_possessively():
    """Before 3.11.5, as on Debian 12, Python matches those wrongly. `(?>(?:...)*)` means the same."""
    packages = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["mypy"]["packages"]
    files = (path for package in packages for path in (ROOT / package).rglob("*.py"))
    assert [path for path in files if re.search(r"(?<!\\)\)[*+?]\+", path.read_text("utf-8"))] == []
