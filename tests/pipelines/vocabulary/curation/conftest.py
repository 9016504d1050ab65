import pytest

from tests.pantry import stock


@pytest.fixture
def workspace(workspace, tmp_path_factory):
    return stock(workspace, tmp_path_factory)
