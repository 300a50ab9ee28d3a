import pytest

from leadline.index.sqlite import SQLiteStore


@pytest.fixture(params=["sqlite"])
def open_store(request, tmp_path):
    """Opens one empty store of each kind, as often as it is called. A new kind of store joins the contract here."""
    opened = []

    def open_store():
        opened.append({"sqlite": lambda: SQLiteStore(tmp_path / "library.db")}[request.param]())
        return opened[-1]

    yield open_store
    for store in opened:
        store.close()
