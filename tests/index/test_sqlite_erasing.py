"""What is removed from the library leaves its files too."""

import random
import re
import sqlite3
import threading
from contextlib import closing

import pytest

from leadline.core.records import Collection, Scope
from leadline.index.sqlite import SQLiteStore, erasing, formats
from leadline.index.sqlite.writing import index_version
from tests.index.entries import entry


@pytest.fixture
def store(tmp_path):
    with closing(SQLiteStore(tmp_path / "library.db")) as store:
        store.save_collection(Collection(name="port", embedder="any"))
        store.write("port", [marked(1), marked(2)])
        yield store


def marked(number, name=None):
    """A document with a mark in its title, subjects, words and metadata. FTS5 stores only how a word ends."""
    noise = random.Random(number)

    def word():
        return "".join(noise.choices("abcdefgh", k=6)) + f"zq{number}x"

    texts = [f"{word().title()} is {word()}. {'Tides turn. ' * noise.randint(1, 70)}" for _ in range(3)]
    return entry(name or f"zq{number}x", *texts, title=word(), metadata={"by": word()})


def marks(folder):
    return {int(mark) for file in folder.glob("library.db*") for mark in re.findall(rb"zq(\d+)x", file.read_bytes())}


def remove(store, *numbers):
    with store.syncing("port"):
        store.remove_sources("port", [f"/docs/zq{number}x" for number in numbers])


def test_nothing_stays_of_removed_documents_however_the_pages_were_shuffled(store, tmp_path):
    kept, noise = set(range(400)), random.Random(0)
    store.write("port", [marked(number) for number in kept])
    while kept:
        gone = noise.sample(sorted(kept), 80)
        remove(store, *gone)
        kept -= set(gone)
        assert marks(tmp_path) == kept
    assert store.faults() == []


def test_nothing_stays_of_a_replaced_document_or_a_dropped_collection(store, tmp_path):
    with store.syncing("port"):
        store.write("port", [marked(3, "notes"), marked(4, "notes")])
    assert marks(tmp_path) == {1, 2, 4}
    assert len(store.keyword("tides", Scope(("port",)), 20)) == 9
    with store.syncing("port"):
        store.drop_collection("port")
    assert marks(tmp_path) == set()


def test_a_large_file_is_rewritten_once_for_many_removals(store, tmp_path, monkeypatch):
    monkeypatch.setattr(erasing, "AT_ONCE_BYTES", 0)
    monkeypatch.setattr(erasing, "_BYTES_PER_SECOND_OF_DELAY", 1)
    remove(store, 1)
    remove(store, 2)
    assert marks(tmp_path) == {1, 2}
    store.close()
    assert marks(tmp_path) == set()


def test_a_large_file_that_stays_open_is_rewritten_after_a_while(store, tmp_path, monkeypatch):
    done, erase = threading.Event(), erasing.Eraser._erase
    monkeypatch.setattr(erasing, "AT_ONCE_BYTES", 0)
    monkeypatch.setattr(erasing.Eraser, "_erase", lambda self: (erase(self), done.set()))
    remove(store, 1)
    assert done.wait(60)
    assert marks(tmp_path) == {2}


def test_what_a_reader_holds_up_is_reported_and_erased_with_the_next_change(store, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(erasing, "_READERS_MILLISECONDS", 0)
    with closing(store.documents("port")) as reading:
        next(reading)
        remove(store, 1)
    assert "until the next add or remove" in caplog.text
    remove(store)
    assert marks(tmp_path) == {2}


def test_a_file_that_a_newer_leadline_has_upgraded_meanwhile_is_not_rewritten(store, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(erasing, "AT_ONCE_BYTES", 0)
    monkeypatch.setattr(erasing, "_BYTES_PER_SECOND_OF_DELAY", 1)
    remove(store, 1)
    with closing(sqlite3.connect(tmp_path / "library.db")) as db:
        db.execute("PRAGMA user_version = 99")
        store.close()
        assert db.execute("SELECT 1 FROM properties WHERE name = 'residue'").fetchone()
    assert "newer Leadline" in caplog.text


def test_a_sync_that_is_interrupted_still_erases_what_it_removed(store, tmp_path):
    with pytest.raises(KeyboardInterrupt), store.syncing("port"):
        store.remove_sources("port", ["/docs/zq1x"])
        raise KeyboardInterrupt
    store.close()
    assert marks(tmp_path) == {2}


def test_what_the_first_format_left_is_erased_on_upgrading(tmp_path):
    with closing(sqlite3.connect(tmp_path / "library.db")) as db:
        formats.MIGRATIONS[0](db)
        db.executescript(f"""
            PRAGMA secure_delete = OFF; PRAGMA application_id = {formats.APPLICATION_ID}; PRAGMA user_version = 1;
            INSERT INTO properties VALUES ('terms', '{index_version()}');
            INSERT INTO collections VALUES (1, 'port', '', 'any', 0, 0, 0, 0, 0);
            CREATE VIRTUAL TABLE words_1 USING fts5(terms);
            INSERT INTO words_1 VALUES ('zq1x'); DELETE FROM words_1;
        """)
    assert marks(tmp_path) == {1}
    with closing(SQLiteStore(tmp_path / "library.db")):
        assert marks(tmp_path) == set()
