import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]


def versions(lines, operator):
    requirements = (Requirement(line) for line in lines if not line.startswith("#"))
    return {
        canonicalize_name(each.name): [bound.version for bound in each.specifier if bound.operator == operator]
        for each in requirements
    }


def test_each_lower_bound_is_the_pinned_version_that_the_tests_run_on():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    bounds = versions(project["dependencies"] + project["optional-dependencies"]["celery"], ">=")
    pins = versions((ROOT / "constraints.txt").read_text().splitlines(), "==")
    assert bounds == {name: pins[name] for name in bounds}
