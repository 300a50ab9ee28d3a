import secrets
from contextlib import closing

import pytest

from leadline.index.milvus.connection import Address, connect
from leadline.index.milvus.store import MilvusStore
from tests.live.milvus import Milvus

SLOWEST = ("test_ollama", "test_ray", "test_milvus", "test_opensearch", "test_openapi", "test_workers")


def pytest_collection_modifyitems(items):
    """A slow file that began last would leave the other cores idle."""
    items.sort(key=lambda item: item.path.stem not in SLOWEST)


@pytest.fixture(scope="session")
def milvus(tmp_path_factory):
    with Milvus(tmp_path_factory.mktemp("milvus")) as server:
        yield server


@pytest.fixture
def milvus_url(milvus):
    """The address of a new, empty database."""
    name = f"test_{secrets.token_hex(4)}"
    with closing(connect(Address.parse(milvus.url))) as client:
        client.create_database(name)
    return f"{milvus.url}/{name}"


@pytest.fixture
def open_milvus(milvus_url, tmp_path):
    """Opens a store on that database, as often as it is called. Each `machine` has a folder of its own."""
    opened = []

    def open_milvus(machine="here"):
        opened.append(MilvusStore(Address.parse(milvus_url), tmp_path / machine))
        return opened[-1]

    yield open_milvus
    for store in opened:
        store.close()
