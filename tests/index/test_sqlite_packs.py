"""A large collection's pack gives what its rows would, whatever happens to the file. Here 40 chunks are large."""

import random
import re
import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest

from leadline.core.errors import StoreError
from leadline.core.records import Collection, Phrase, Scope
from leadline.index.sqlite import SQLiteStore, cells, erasing, matching, packing, part, segments
from leadline.index.sqlite.database import Database
from tests.index.entries import entry, unit

SCOPE = Scope(("port",))
WORDS = ["tide", "quay", "crane", "ferry", "pilot", "buoy", "cargo", "anchor", "2.4", "港口", "keel", "mast"]


@pytest.fixture(autouse=True)
def small(monkeypatch):
    for module, name, value in (
        (packing, "FROM_CHUNKS", 40),
        (packing, "SLACK", 12),
        (packing, "SLACK_IN_A_SYNC", 60),
        (segments, "_SEGMENT_CHUNKS", 64),
        (erasing, "AT_ONCE_BYTES", 2**40),
    ):
        monkeypatch.setattr(module, name, value)


@pytest.fixture
def file(tmp_path):
    with closing(opened(tmp_path / "library.db")) as store:
        add(store, range(50))
    return tmp_path / "library.db"


def opened(file):
    store = SQLiteStore(file)
    store.save_collection(Collection(name="port", embedder="any"))
    return store


def vector(seed):
    return unit(*np.random.default_rng(seed).standard_normal(70))


def document(number, version=0):
    noise = random.Random(f"{number} {version}")
    texts = [" ".join(noise.choices(WORDS, range(12, 0, -1), k=noise.randint(1, 9))) + f" zq{number}x" for _ in "ab"]
    kind = "references" if number % 7 == 0 else "prose"
    made = entry(str(number), *texts, title=noise.choice(WORDS), metadata={"berth": number % 3}, kind=kind)
    return made.replace(vectors=np.stack([vector([number, version, at]) for at in range(2)]))


def add(store, numbers, version=0):
    with store.syncing("port"):
        store.write("port", [document(number, version) for number in numbers])


def count(file, table):
    with closing(sqlite3.connect(file)) as db:
        return db.execute(f"SELECT count(*) FROM {table}").fetchone()[0]


def answers(store):
    """What every kind of search gives, in every kind of scope."""
    found = []
    for scope, without in (
        (SCOPE, ()),
        (SCOPE.replace(where={"berth": 1}), ("references",)),
        (SCOPE.replace(where={"berth": {"$gt": 0}}, sources=("/docs",)), ()),
        (SCOPE.replace(sources=("/docs/3", "/docs/61")), ()),
        (SCOPE.replace(phrases=(Phrase("tide quay"),)), ()),
    ):
        hits = store.keyword("tide keel 港口 2.4", scope, 7, without)
        named = store.mentioning(["quay crane"], "mast", scope, 3, without) | store.about(WORDS, scope, 2, without)
        found += [hits, store.dense(vector(1), scope, 7, without), named, store.frequencies(WORDS, scope)]
        found += [store.keyword_scores("tide", ids := [hit.id for hit in hits], scope), store.passages(ids, SCOPE)]
    return found


def unpacked(file):
    """The answers of a copy without its pack."""
    copy = file.with_name("copy.db")
    with closing(sqlite3.connect(file)) as live, closing(sqlite3.connect(copy)) as db:
        live.backup(db)
        db.executescript("PRAGMA foreign_keys = ON; DELETE FROM packs")
    with closing(SQLiteStore(copy)) as store:
        return answers(store)


def test_a_reader_follows_whatever_another_store_writes(file):
    with closing(SQLiteStore(file)) as reader, closing(SQLiteStore(file)) as writer:
        for change in (
            lambda: None,
            lambda: add(writer, [61]),
            lambda: writer.remove_sources("port", ["/docs/3", "/docs/49", "/docs/61"]),
            lambda: writer.write("port", [document(4, version=1)]),
            lambda: add(writer, range(60, 70)),
            lambda: add(writer, range(70, 77)),
            lambda: add(writer, range(20, 140), version=2),
        ):
            change()
            assert answers(reader) == unpacked(file)
            assert count(file, "packs") == 1
        assert reader.faults() == []


def test_a_vector_that_comes_after_its_chunk_was_packed_is_found(tmp_path):
    with closing(opened(file := tmp_path / "library.db")) as store:
        store.write("port", [document(number).replace(unembedded={0: "a", 1: "b"}) for number in range(50)])
        assert (count(file, "packs"), store.dense(vector(1), SCOPE, 5)) == (1, [])
        keys = [each.key for each in store.backlog("port")]
        for some in keys[:5], keys[5:80], keys[80:]:
            store.backlog("port").fill(some, np.stack(list(map(vector, some))))
            assert store.dense(vector(some[-1]), SCOPE, 1)[0].score == pytest.approx(1)
            assert (answers(store), store.faults()) == (unpacked(file), [])
        assert (count(file, "cells") > 0, count(file, "loose")) == (True, 20)


def test_collections_with_and_without_a_pack_are_searched_together(file):
    with closing(SQLiteStore(file)) as store:
        store.save_collection(Collection(name="yard", embedder="any"))
        store.write("yard", [entry("one", "The mast of the zq3x.", vector=vector(999))])
        both = Scope(("port", "yard"))
        assert [hit.collection for hit in store.dense(vector(999), both, 2)] == ["yard", "port"]
        assert sorted(hit.collection for hit in store.keyword("zq3x", both, 5)) == ["port", "port", "yard"]
        assert len(store.keyword("zq3x", Scope(("yard",)), 5)) == 1


def test_nothing_stays_of_a_removed_document(file):
    with closing(sqlite3.connect(file)) as db:
        sql = "SELECT centroid, signs FROM cells WHERE instr(chunks, ?)"
        centroid, signs = db.execute(sql, (np.int64(7).tobytes(),)).fetchone()  # the first chunk of document 3
    traces = b"zq3x", centroid, signs, document(3).vectors[0].tobytes()
    assert all(trace in file.read_bytes() for trace in traces)
    with closing(SQLiteStore(file)) as store:
        with store.syncing("port"):
            store.remove_sources("port", ["/docs/3"])
        left = b"".join(each.read_bytes() for each in file.parent.glob("library.db*"))
        assert [trace for trace in traces if trace in left] == []
        assert (len(set(re.findall(rb"zq\d+x", left))), count(file, "packs"), store.faults()) == (49, 1, [])


def test_a_collection_that_shrinks_or_empties_loses_its_pack(file):
    with closing(SQLiteStore(file)) as store:
        with store.syncing("port"):
            store.remove_sources("port", [f"/docs/{number}" for number in range(40)])
        assert count(file, "segments") == count(file, "cells") == 0
        add(store, range(50))
        store.remove_sources("port", list(store.sources("port")))
        store.save_collection(Collection(name="port", embedder="another"))
        store.write("port", [entry("one", "Tides.")])
        assert len(store.dense(unit(1, 0, 0), SCOPE, 5)) == 1


def test_a_rebuild_may_change_the_size_of_the_vectors(file):
    with closing(SQLiteStore(file)) as store:
        store.dense(vector(1), SCOPE, 5)
        store.rebuild(Collection(name="port", embedder="another"), [entry(str(n), "Tides.") for n in range(50)])
        assert (len(store.dense(unit(1, 0, 0), SCOPE, 5)), count(file, "packs")) == (5, 1)


def test_a_process_that_is_killed_while_it_packs_changes_nothing(file):
    script = (
        "import os, sys; from leadline.index.sqlite import SQLiteStore, cells, packing\n"
        "packing.FROM_CHUNKS = packing.SLACK = 1; cells.update = lambda *_: os._exit(7)\n"
        "with (store := SQLiteStore(sys.argv[1])).syncing('port'): store.remove_sources('port', ['/docs/4'])"
    )
    with closing(SQLiteStore(file)) as store:
        add(store, [61])
        assert subprocess.run([sys.executable, "-c", script, file], check=False).returncode == 7
        assert (answers(store), store.faults(), count(file, "tombstones")) == (unpacked(file), [], 2)
        add(store, [])
        assert (answers(store), count(file, "tombstones")) == (unpacked(file), 0)


def test_a_backup_has_the_pack_and_is_read_where_nothing_can_be_written(file, monkeypatch):
    expected, copy = unpacked(file), file.with_name("backup.db")
    with closing(sqlite3.connect(file)) as live, closing(sqlite3.connect(copy)) as db:
        live.backup(db)
    monkeypatch.setattr(Database, "_connect", lambda _: sqlite3.connect(file / "no such folder" / "file"))
    with closing(SQLiteStore(copy)) as store:
        assert (answers(store), count(copy, "packs")) == (expected, 1)


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM postings WHERE term = 'tide'",
        "UPDATE postings SET pairs = x'ffff0100' WHERE term = 'tide'",
        "UPDATE segments SET lengths = x'00'",
        "PRAGMA foreign_keys = ON; DELETE FROM segments",
        "DELETE FROM cells WHERE id = 1",
        "UPDATE cells SET signs = 'text'",
    ],
)
def test_a_damaged_pack_is_found_and_a_rebuild_mends_it(file, sql):
    with closing(sqlite3.connect(file)) as db:
        db.executescript(sql)
    with closing(SQLiteStore(file)) as store:
        try:
            answers(store)
        except StoreError as error:
            assert "damaged" in str(error)
        assert ["in its pack." in fault for fault in store.faults()] == [True]
        store.rebuild(store.collections()[0], map(document, range(50)))
        assert (store.faults(), count(file, "packs")) == ([], 1)


def test_skipping_common_terms_changes_no_result(file, monkeypatch):
    noise = random.Random(0)
    asked = [(" ".join([f"zq{number}x", *noise.sample(WORDS, 4)]), noise.randint(1, 5)) for number in range(40)]
    scopes = SCOPE, SCOPE.replace(where={"berth": 1})

    def results(store):
        return [
            (store.keyword(query, scope, k), store.mentioning(["tide"], query, scope, k))
            for query, k in asked
            for scope in scopes
        ]

    with closing(SQLiteStore(file)) as store:
        one_by_one = results(store)
        monkeypatch.setattr(matching, "FEW", 0)
        monkeypatch.setattr(part, "FEW", 0)
        monkeypatch.setattr(matching, "_LONG", 0)
        assert results(store) == one_by_one


def test_a_scan_of_some_cells_finds_the_nearest_and_only_those_allowed(tmp_path, monkeypatch):
    monkeypatch.setattr(segments, "_SEGMENT_CHUNKS", 2**16)
    monkeypatch.setattr(cells, "_PROBES", 40)
    monkeypatch.setattr(cells, "_SCANNED_PER_WANTED", 4)
    vectors = np.stack([unit(*(vector(at % 30) + vector(100 + at))) for at in range(3000)])
    parts = [entry(str(n), *["tide"] * 100, metadata={"berth": n % 2, "quay": n % 10}) for n in range(30)]
    with closing(opened(tmp_path / "library.db")) as store:
        store.write("port", [each.replace(vectors=vectors[100 * n :][:100]) for n, each in enumerate(parts)])
        half, tenth = (vectors[np.arange(3000) // 100 % every == 1] for every in (2, 10))
        for where, allowed in ({}, vectors), ({"berth": 1}, half), ({"quay": 1}, tenth):
            for query in map(vector, range(10)):
                hits = store.dense(query, SCOPE.replace(where=where), 5)
                assert [hit.score for hit in hits] == pytest.approx(np.sort(allowed @ query)[:-6:-1], abs=1e-6)
