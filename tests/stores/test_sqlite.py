"""What is particular to the SQLite file. The contract covers the rest."""

import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from leadline.errors import StoreError
from leadline.records import Collection, Scope
from leadline.stores.sqlite import SQLiteStore, database
from tests.stores.entries import entry, unit

SCOPE = Scope(("port",))


@pytest.fixture
def file(tmp_path):
    file = tmp_path / "not yet there" / "library.db"
    with closing(SQLiteStore(file)) as store:
        store.save_collection(Collection(name="port", embedder="any"))
        store.write("port", [entry("one", "The fare is 10 euros.", title="Hesk")])
    return file


def run_sql(file, script):
    with closing(sqlite3.connect(file)) as db:
        db.executescript(script)


def fares(file):
    with closing(SQLiteStore(file)) as store:
        return [hit.text for hit in store.keyword("fare", SCOPE, 5)]


def test_a_file_of_a_newer_format_is_refused_and_left_alone(file):
    run_sql(file, "PRAGMA user_version = 99")
    before = file.read_bytes()
    with pytest.raises(StoreError, match=r"newer Leadline \(format 99.*Upgrade"):
        SQLiteStore(file)
    assert file.read_bytes() == before


def test_another_program_s_database_is_refused(tmp_path):
    run_sql(tmp_path / "library.db", "CREATE TABLE books (title)")
    with pytest.raises(StoreError, match="another program"):
        SQLiteStore(tmp_path / "library.db")


@pytest.mark.parametrize("damage", [lambda whole: b"not a database " * 100, lambda whole: whole[: len(whole) // 2]])
def test_a_damaged_file_is_named_with_the_cure(file, damage):
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(StoreError, match=r"library\.db is damaged.*backup"):
        fares(file)


def test_a_home_that_is_a_file_is_explained(file):
    with pytest.raises(StoreError, match="must be a folder"):
        SQLiteStore(file / "library.db")


def test_an_older_file_is_migrated_once_and_a_failed_migration_changes_nothing(file, monkeypatch):
    def add_table(db):
        db.execute("CREATE TABLE later (x)")

    known = database.MIGRATIONS
    monkeypatch.setattr(database, "MIGRATIONS", [*known, add_table, lambda db: db.execute("nonsense")])
    with pytest.raises(StoreError):
        SQLiteStore(file)
    monkeypatch.setattr(database, "MIGRATIONS", [*known, add_table])
    assert fares(file) == fares(file) == ["The fare is 10 euros."]
    run_sql(file, "SELECT * FROM later")


def test_terms_made_by_another_tokeniser_are_made_again(file):
    run_sql(file, "UPDATE properties SET value = 'old'; UPDATE words_1 SET terms = 'stale'; DELETE FROM subjects")
    assert fares(file) == ["The fare is 10 euros."]
    with closing(SQLiteStore(file)) as store:
        assert store.keyword("stale", SCOPE, 5) == []
        assert "hesk" in store.about(["hesk"], SCOPE, 5)


def test_a_failed_write_changes_nothing(file):
    with closing(SQLiteStore(file)) as store, pytest.raises(StoreError):
        store.write("port", [entry("one", "The fare is 20 euros."), entry("two", "Tides.", vector=(1, 0))])
    assert fares(file) == ["The fare is 10 euros."]


def test_a_process_that_dies_within_a_write_leaves_the_old_document_and_no_lock(file):
    script = (
        "import os, sys; from leadline.records import Collection; from leadline.stores.sqlite import SQLiteStore\n"
        "SQLiteStore(sys.argv[1]).rebuild(Collection(name='port', embedder='new'), (os._exit(7) for _ in 'x'))"
    )
    assert subprocess.run([sys.executable, "-c", script, file], check=False).returncode == 7
    assert fares(file) == ["The fare is 10 euros."]
    with closing(SQLiteStore(file)) as store:
        assert store.remove_sources("port", ["/docs/one"]) == 1
        assert store.dense(unit(1, 0, 0), SCOPE, 5) == []


def test_bm25_agrees_with_fts5_s_own_but_for_the_weight_of_a_term(file):
    texts = ["tide " * (n % 3 + 1) + "quay " * n for n in range(5)] + ["crane"] * 20
    with closing(SQLiteStore(file)) as store, closing(sqlite3.connect(":memory:")) as db:
        store.remove_sources("port", ["/docs/one"])
        store.write("port", [entry(str(n), text) for n, text in enumerate(texts)])
        ours = [hit.score for hit in store.keyword("tide", SCOPE, 10)]
        db.execute("CREATE VIRTUAL TABLE t USING fts5(text)")
        db.executemany("INSERT INTO t VALUES (?)", [(text,) for text in texts])
        theirs = [score for (score,) in db.execute("SELECT -rank FROM t('tide') ORDER BY rank")]
    assert [score / ours[0] for score in ours] == pytest.approx([score / theirs[0] for score in theirs], rel=1e-5)


def test_a_closed_store_says_so(file):
    store = SQLiteStore(file)
    store.close()
    with pytest.raises(StoreError, match="closed"):
        store.collections()
