import pytest

from tests.research import harbour
from tests.server.serving import serving

library, server = harbour.library, harbour.server


@pytest.fixture
def http(library):
    with serving() as client:
        yield client
