"""The stores' contract, on a real Milvus server process."""

import pytest

from leadline.index.memo import one_search
from leadline.index.milvus import cache, outline
from leadline.index.milvus.store import MilvusStore
from leadline.index.milvus.tables import Server
from tests.index.test_contract import *  # noqa: F403
from tests.live.milvus import wait_for_cache

pytestmark = pytest.mark.live


@pytest.fixture(params=["as Milvus Lite", "as Milvus", "cached", "too large to cache"])
def open_store(request, open_milvus, monkeypatch):
    """Milvus Lite also understands the filters that a full Milvus is sent, so both kinds are run."""
    if request.param == "as Milvus":
        monkeypatch.setattr(Server, "is_lite", False)
    if request.param == "cached":
        monkeypatch.setattr(MilvusStore, "_look", look_until_cached)
    if request.param == "too large to cache":
        monkeypatch.setattr(MilvusStore, "_look", look_until_cached)
        monkeypatch.setattr(cache, "MOST_BYTES", 0)
        monkeypatch.setattr(outline, "requests", lambda manifest: 1)
    return open_milvus


def look_until_cached(store, *arguments, look=MilvusStore._look):
    """One search makes the collection due, the next has it loaded, and the third reads it from memory."""
    for _ in range(3):
        wait_for_cache()
        with one_search():
            found = look(store, *arguments)
    return found
