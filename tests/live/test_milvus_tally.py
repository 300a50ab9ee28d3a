"""The counts that writers keep in Milvus: right after any change, and cheap to follow."""

import random
from contextlib import closing

import pytest

from leadline.core.records import Collection, Scope
from leadline.index.memo import one_search
from leadline.index.milvus import cache, tally
from leadline.index.milvus.catalogue import Catalogue
from leadline.index.milvus.connection import Address
from leadline.index.milvus.tables import Server
from leadline.index.sqlite import SQLiteStore
from tests.index.entries import entry
from tests.live.milvus import requests_sent

pytestmark = pytest.mark.live
SCOPE = Scope(("c",))
WORDS = [f"quay{n}" for n in range(200)]


@pytest.fixture
def sent():
    with requests_sent() as sent:
        yield sent


@pytest.fixture
def machines(sent, open_milvus, monkeypatch):
    """One that searches and one that writes, with parts so small that there are several."""
    monkeypatch.setattr(tally, "_SMALL", 0)
    monkeypatch.setattr(cache, "MOST_BYTES", 0)
    reader, writer = open_milvus(), open_milvus("there")
    writer.save_collection(Collection(name="c", embedder="any"))
    writer.write("c", [entry("all", " ".join(WORDS))])
    return reader, writer


@pytest.fixture
def catalogue(milvus_url):
    with closing(Server(Address.parse(milvus_url))) as server:
        yield Catalogue(server)


def counted(store, sent, word="quay1"):
    """A word's count, and whether Milvus had to search for it."""
    sent.clear()
    with one_search():
        return store.frequencies([word], SCOPE)[0][word], "Search" in sent


def test_the_counts_are_those_of_sqlite_after_every_change(machines, catalogue, sent, tmp_path):
    def counts(store):
        subjects = store.about(WORDS, SCOPE, 0, ["code"])
        return store.frequencies(WORDS, SCOPE), {key: found.total for key, found in subjects.items()}

    (reader, writer), chance, parts = machines, random.Random(0), []
    with closing(SQLiteStore(tmp_path / "library.db")) as sqlite:
        sqlite.save_collection(Collection(name="c", embedder="any"))
        sqlite.write("c", [entry("all", " ".join(WORDS))])
        for step in range(24):
            name, title, kind = str(chance.randrange(8)), chance.choice(WORDS[:3]), chance.choice(["prose", "code"])
            texts = [" ".join(chance.choices(WORDS, k=4)) for _ in range(chance.randint(1, 3))]
            for store in (writer, sqlite):
                if step % 4 == 3:
                    store.remove_sources("c", [f"/docs/{name}"])
                else:
                    store.write("c", [entry(name, *texts, title=title, kind=kind)])
            assert counts(reader) == counts(sqlite)
            manifest = catalogue.required("c")
            parts.append(manifest.records(catalogue.server).count("tally"))
            assert parts[-1] == len(manifest.tally)
    assert 2 < max(parts) <= 5
    assert "Search" not in sent
    writer.remove_sources("c", writer.sources("c"))
    assert catalogue.required("c").records(catalogue.server).count("tally") == 0


def test_after_a_small_write_only_its_own_part_is_read(machines, sent, monkeypatch):
    reader, writer = machines
    assert counted(reader, sent) == (1, False)
    writer.write("c", [entry("one", "quay1")])
    monkeypatch.setattr(tally, "_KEYS_PER_SEARCH", 10)
    assert (counted(reader, sent), sent) == ((2, False), ["Query", "Query"])
    assert (counted(reader, sent, "quay2"), sent) == ((1, False), ["Query"])


def test_a_large_tally_is_not_read_for_the_first_searches(machines, sent, monkeypatch):
    monkeypatch.setattr(tally, "_KEYS_PER_SEARCH", 80)
    assert [counted(machines[0], sent, word) for word in WORDS[:3]] == [(1, True), (1, True), (1, False)]


def test_a_search_whose_parts_have_been_merged_away_has_milvus_count(machines, sent):
    reader, writer = machines
    with one_search():
        reader.collections()
        writer.write("c", [entry("again", " ".join(WORDS))])
        assert counted(reader, sent) == (2, True)
    assert counted(reader, sent) == (2, False)


def test_a_collection_of_the_second_format_is_counted_by_milvus_until_its_next_sync(machines, catalogue, sent):
    reader, writer = machines
    manifest = catalogue.required("c")
    manifest.records(catalogue.server).keep_only("tally", ())
    catalogue.save(manifest.replace(format=2, tally=None))
    assert counted(reader, sent) == (1, True)
    with writer.syncing("c"):
        pass
    assert counted(reader, sent) == (1, False)
    assert catalogue.required("c").length == manifest.length


def test_a_tally_that_has_lost_a_part_is_made_again(machines, catalogue, sent):
    reader, writer = machines
    catalogue.required("c").records(catalogue.server).keep_only("tally", ())
    assert counted(reader, sent) == (1, True)
    writer.write("c", [entry("again", " ".join(WORDS))])
    assert counted(reader, sent) == (2, True)
    writer.write("c", [entry("one", "quay1")])
    assert counted(reader, sent) == (3, False)


def test_a_sync_leaves_no_hash_of_a_removed_word(machines, catalogue):
    _, writer = machines
    writer.write("c", [entry("secret", "x7041"), entry("more", " ".join(f"pier{n}" for n in range(20)))])
    with writer.syncing("c"):
        writer.remove_sources("c", ["/docs/secret"])
        assert len(catalogue.required("c").tally) == 3
    stored = catalogue.required("c").records(catalogue.server).find("tally", bytes)
    [part] = [tally.Part.decode(data) for _, data in stored]
    assert part.counts.min() > 0
    assert tally.Tally([part]).holding("terms", ["x7041", "quay1"]) == {"x7041": 0, "quay1": 1}
