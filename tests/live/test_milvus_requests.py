"""How many requests a search sends to Milvus, and that what it keeps in memory instead is never out of date."""

from pathlib import Path

import pytest

from leadline import Leadline
from leadline.core.records import Collection, Scope
from leadline.index.memo import one_search
from leadline.index.milvus import cache
from leadline.index.milvus.key_value import KeyValueTable
from tests.index.entries import entry
from tests.live.milvus import requests_sent, wait_for_cache

pytestmark = pytest.mark.live
HARBOUR = Path(__file__).parents[2] / "examples" / "harbour"
QUESTION = "Where was the designer of the Skerrow Light born?"


@pytest.fixture
def sent():
    with requests_sent() as sent:
        yield sent


def test_a_search_of_a_cached_collection_sends_few_requests_and_finds_the_same(milvus_url, sent, home, monkeypatch):
    def search(flow):
        sent.clear()
        result = client.search(QUESTION, flow=flow)
        assert not result.degraded
        return [(hit.id, hit.score, hit.relevance, hit.via) for hit in result.hits], result.answers

    with Leadline(home, store=milvus_url) as client:
        client.add(HARBOUR)
        with monkeypatch.context() as patch:
            patch.setattr(cache, "MOST_BYTES", 0)
            expected = {flow: search(flow) for flow in ("hybrid", "deep")}
        assert 10 < len(sent) <= 25
    with Leadline(home, store=milvus_url) as client:
        for other in ("ferry fares in the harbour", "the Skerrow Light"):
            client.search(other)
        wait_for_cache()
        for flow in expected:
            assert search(flow) == expected[flow]
            assert len(sent) <= 3


@pytest.fixture
def machines(open_milvus, sent):
    """One that has searched once, so that its next search loads the collection, and one that writes."""
    reader, writer = open_milvus(), open_milvus("there")
    writer.save_collection(Collection(name="c", embedder="any"))
    writer.write("c", [entry("one", "Fare 10."), entry("two", "Fare 5.")])
    fares(reader)
    return reader, writer


def fares(store):
    with one_search():
        hits = store.keyword("fare", Scope(("c",)), 5)
        assert [store.text(hit) for hit in hits] == [hit.text for hit in hits]
    wait_for_cache()
    return sorted(hit.text for hit in hits)


def test_the_next_search_sees_what_another_machine_has_changed(machines, sent):
    reader, writer = machines
    changes = [
        (lambda: writer.write("c", [entry("one", "Fare 20.")]), ["Fare 20.", "Fare 5."]),
        (lambda: writer.remove_sources("c", ["/docs/two"]), ["Fare 20."]),
        (lambda: writer.rebuild(Collection(name="c", embedder="new"), [entry("one", "Fare 30.")]), ["Fare 30."]),
        (lambda: writer.drop_collection("c"), []),
    ]
    for change, expected in changes:
        before = fares(reader)
        sent.clear()
        assert (fares(reader), sent) == (before, ["Query"])
        change()
        assert fares(reader) == expected


def test_a_collection_that_changes_while_it_is_loaded_is_not_cached_half_changed(machines, monkeypatch):
    reader, writer = machines
    find = KeyValueTable.find

    def overtaken(table, sort, *arguments):
        if sort == "text":
            writer.write("c", [entry("one", "Fare 20.")])
        return find(table, sort, *arguments)

    monkeypatch.setattr(KeyValueTable, "find", overtaken)
    with one_search():
        reader.collections()
        wait_for_cache()
        assert fares(reader) == ["Fare 20.", "Fare 5."]


def test_a_collection_that_is_larger_than_it_seemed_is_searched_on_the_server(machines, sent, monkeypatch):
    reader, writer = machines
    monkeypatch.setattr(cache, "MOST_BYTES", 20_000)
    writer.write("c", [entry("one", "Fare 20.", metadata={"notes": "x" * 20_000})])
    for _ in range(3):
        sent.clear()
        assert fares(reader) == ["Fare 20.", "Fare 5."]
    assert "Search" in sent
