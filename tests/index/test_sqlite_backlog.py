"""Chunks that are stored before their vectors."""

import numpy as np
import pytest

from leadline.core.errors import StoreError
from leadline.core.records import Collection, Scope
from tests.index.entries import entry, unit

SCOPE = Scope(("port",))


@pytest.fixture
def store(open_store):
    store = open_store()
    store.save_collection(Collection(name="port", embedder="any"))
    one = entry("one", "Tides turn.", "Fares rise.").replace(unembedded={1: "One\nFares rise."})
    store.write("port", [one, entry("two", "Fares fall.").replace(unembedded={0: "Fares fall."})])
    return store


def test_a_chunk_is_found_by_its_words_before_it_has_a_vector(store):
    ids = [hit.id for hit in store.keyword("fares", SCOPE, 5)]
    assert (len(ids), store.vectors(ids, SCOPE), store.faults()) == (2, {}, [])
    assert [(each.chunks, each.unembedded) for each in store.collections()] == [(3, 2)]
    backlog = store.backlog("port")
    assert [each[1:] for each in backlog] == [("/docs/one", "One\nFares rise."), ("/docs/two", "Fares fall.")]
    assert backlog.characters() == 26


def test_a_chunk_gains_its_vector_once(store):
    backlog = store.backlog("port")
    first, second = backlog
    for vector in unit(0, 1, 0), unit(0, 0, 1):
        backlog.fill([first.key], vector[None])
    [hit] = store.keyword("rise", SCOPE, 5)
    np.testing.assert_array_equal(store.vectors([hit.id], SCOPE)[hit.id], unit(0, 1, 0))
    assert (list(backlog), store.collections()[0].unembedded, store.faults()) == ([second], 1, [])


def test_a_vector_of_another_size_is_refused(store):
    backlog = store.backlog("port")
    with pytest.raises(StoreError, match="holds vectors of 3"):
        backlog.fill([next(iter(backlog)).key], unit(0, 1)[None])


def test_a_chunk_that_is_removed_or_replaced_waits_no_longer(store):
    backlog = store.backlog("port")
    keys = [each.key for each in backlog]
    store.remove_sources("port", ["/docs/one"])
    store.write("port", [entry("two", "Fares stay.")])
    assert (list(backlog), store.collections()[0].unembedded) == ([], 0)
    backlog.fill(keys, np.stack([unit(0, 1, 0)] * 2))
    assert store.faults() == []
