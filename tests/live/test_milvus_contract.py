"""The stores' contract, on a real Milvus server process."""

import pytest

from leadline.index.milvus.tables import Server
from tests.index.test_contract import *  # noqa: F403

pytestmark = pytest.mark.live


@pytest.fixture(params=["as Milvus Lite", "as Milvus"])
def open_store(request, open_milvus, monkeypatch):
    """Milvus Lite also understands the filters that a full Milvus is sent, so both kinds are run."""
    if request.param == "as Milvus":
        monkeypatch.setattr(Server, "is_lite", False)
    return open_milvus
