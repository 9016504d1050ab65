import pytest

from tests.crawlers.sites import Site


@pytest.fixture
def site():
    with Site() as server:
        yield server
        server.shutdown()
