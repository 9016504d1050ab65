import pytest

from pipelines.store import raw
from tests.crawlers.sites import Site


@pytest.fixture
def site():
    with Site() as server:
        yield server


@pytest.fixture
def other_site():
    with Site() as server:
        yield server


@pytest.fixture
def recipes(workspace):
    """Read the workspace's raw recipes, by key."""

    def read():
        with raw.snapshot(workspace) as snapshot:
            found = list(snapshot.recipes())
        assert len({recipe.key for recipe in found}) == len(found)
        return {recipe.key: recipe for recipe in found}

    return read


@pytest.fixture
def configure(workspace):
    def write(text):
        (workspace.root / "dishlens.toml").write_text(text, encoding="utf-8")
        vars(workspace).pop("settings", None)

    return write
