"""A write that lands in the middle of a read. The server runs in this process, so that a test can hold it there."""

from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from itertools import count

import pytest

from leadline.core.records import Collection, Scope
from leadline.index.milvus import tables
from leadline.index.milvus.connection import Address
from leadline.index.milvus.reader import Reader
from leadline.index.milvus.store import MilvusStore
from tests.index.entries import entry, unit

pytestmark = pytest.mark.live
SCOPE = Scope(("c",))
LONG = {"notes": "x" * tables.LONGEST}
"""Metadata that puts a hit in the ledger, which takes a second request to read."""


@pytest.fixture
def stores(tmp_path):
    """A reader and a writer that share only the server, as two processes would."""
    from milvus_lite.adapter.grpc.server import start_server_in_thread

    server, database, port = start_server_in_thread(str(tmp_path / "data"), "127.0.0.1")
    address = Address.parse(f"milvus://127.0.0.1:{port}")
    with (
        closing(MilvusStore(address, tmp_path / "a")) as reader,
        closing(MilvusStore(address, tmp_path / "b")) as writer,
    ):
        writer.save_collection(Collection(name="c", embedder="any"))
        yield reader, writer
    server.stop(None).wait()
    database.close()


@pytest.fixture
def overtake(monkeypatch):
    """Starts `write` at a method's `nth` call, and holds that call until the write is done or plainly kept out."""
    with ThreadPoolExecutor(1) as thread:
        writes = []

        def overtake(owner, name, nth, write):
            method, calls = getattr(owner, name), count(1)

            def held(*arguments, **options):
                if next(calls) == nth:
                    writes.append(thread.submit(write))
                    wait(writes, timeout=1.5)
                return method(*arguments, **options)

            monkeypatch.setattr(owner, name, held)
            return writes

        yield overtake


def version(number, **fields):
    return [entry("one", f"fare {number}", f"tide {number}", **fields)]


def test_a_search_that_has_listed_the_old_chunks_keeps_them_while_they_are_replaced(stores, overtake):
    from milvus_lite.storage.memtable import MemTable

    reader, writer = stores
    writer.write("c", version(1))
    writes = overtake(MemTable, "delete_index_snapshot", 1, lambda: writer.write("c", version(2)))
    hits = reader.dense(unit(1, 0, 0), SCOPE, 5)
    writes[0].result()
    assert [hit.text for hit in hits] == ["fare 1", "tide 1"]
    assert [hit.text for hit in reader.dense(unit(1, 0, 0), SCOPE, 5)] == ["fare 2", "tide 2"]


def test_a_document_that_takes_several_pages_to_read_is_read_in_one_version(stores, overtake, monkeypatch):
    from pymilvus.client.iterator.query_iterator import QueryIterator

    reader, writer = stores
    monkeypatch.setattr(tables, "SNAPSHOT_PAGE", 1)
    writer.write("c", version(1))
    writes = overtake(QueryIterator, "next", 2, lambda: writer.write("c", version(2)))
    hits = reader.chunks("/docs/one", SCOPE)
    writes[0].result()
    assert [hit.text for hit in hits] == ["fare 1", "tide 1"]


def test_a_read_is_done_again_each_time_that_the_text_of_its_chunks_is_replaced(stores, monkeypatch):
    reader, writer = stores
    writer.write("c", version(1, metadata=LONG))
    later, text = [4, 3, 2], Reader.text

    def overtaken(*arguments):
        if later:
            writer.write("c", version(later.pop(), metadata=LONG))
        return text(*arguments)

    monkeypatch.setattr(Reader, "text", overtaken)
    assert [hit.text for hit in reader.keyword("fare tide", SCOPE, 5)] == ["fare 4", "tide 4"]
