"""What is particular to the SQLite file. The contract covers the rest."""

import os
import random
import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest

from leadline.core.errors import NotFoundError, StoreError
from leadline.core.records import Collection, Scope
from leadline.index.sqlite import SQLiteStore, formats
from leadline.index.sqlite.database import Database
from tests.index.entries import entry, unit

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


@pytest.mark.parametrize("change", ["documents SET metadata = '{'", "chunks SET headings = 7", "chunks SET kind = ''"])
def test_a_garbled_value_is_called_damage(file, change):
    run_sql(file, f"UPDATE {change}")
    with pytest.raises(StoreError, match=r"library\.db is damaged"), closing(SQLiteStore(file)) as store:
        store.chunks("/docs/one", SCOPE)


def test_a_home_that_is_a_file_is_explained(file):
    with pytest.raises(StoreError, match="must be a folder"):
        SQLiteStore(file / "library.db")


def test_an_older_file_is_migrated_once_and_a_failed_migration_changes_nothing(file, monkeypatch):
    def add_table(db):
        db.execute("CREATE TABLE later (x)")

    known = formats.MIGRATIONS
    monkeypatch.setattr(formats, "MIGRATIONS", [*known, add_table, lambda db: db.execute("nonsense")])
    with pytest.raises(StoreError):
        SQLiteStore(file)
    monkeypatch.setattr(formats, "MIGRATIONS", [*known, add_table])
    assert fares(file) == fares(file) == ["The fare is 10 euros."]
    run_sql(file, "SELECT * FROM later")


def test_a_migration_can_build_a_table_anew_and_cannot_strand_rows(file, monkeypatch):
    def anew(db, rows="1"):
        (sql,) = db.execute("SELECT sql FROM sqlite_master WHERE name = 'documents'").fetchone()
        db.execute(sql.replace("documents", "later", 1))
        db.execute(f"INSERT INTO later SELECT * FROM documents WHERE {rows}")
        db.execute("DROP TABLE documents")
        db.execute("ALTER TABLE later RENAME TO documents")

    known = formats.MIGRATIONS
    monkeypatch.setattr(formats, "MIGRATIONS", [*known, lambda db: anew(db, rows="0")])
    with pytest.raises(StoreError, match="file is unchanged"):
        SQLiteStore(file)
    monkeypatch.setattr(formats, "MIGRATIONS", [*known, anew])
    assert fares(file) == ["The fare is 10 euros."]


def test_a_process_that_dies_within_a_migration_leaves_the_old_format(file):
    script = (
        "import os, sys; from leadline.index.sqlite import SQLiteStore, formats\n"
        "formats.MIGRATIONS += [lambda db: db.execute('DELETE FROM chunks'), lambda db: os._exit(7)]\n"
        "SQLiteStore(sys.argv[1])"
    )
    assert subprocess.run([sys.executable, "-c", script, file], check=False).returncode == 7
    assert fares(file) == ["The fare is 10 euros."]


def test_an_open_store_writes_nothing_once_a_newer_leadline_has_upgraded_the_file(file):
    with closing(SQLiteStore(file)) as store:
        run_sql(file, "PRAGMA user_version = 99")
        with pytest.raises(StoreError, match="newer Leadline"):
            store.write("port", [entry("two", "Tides.")])


@pytest.mark.parametrize(
    ("sql", "part"),
    [
        ("UPDATE collections SET chunks = 2", "counts"),
        ("UPDATE chunks SET text = 'Another.'", "chunks"),
        ("DELETE FROM words_1", "keyword index"),
        ("UPDATE words_1 SET terms = 'fare'", "keyword index"),
        ("DELETE FROM vectors", "vectors"),
        ("UPDATE vectors SET vector = x'ffffffffffffffffffffffff'", "vectors"),
    ],
)
def test_tables_that_disagree_are_found_and_a_rebuild_mends_them(file, sql, part):
    with closing(SQLiteStore(file)) as store:
        assert store.faults() == []
        run_sql(file, sql)
        assert [f"in its {part}." in fault for fault in store.faults()] == [True]
        store.rebuild(store.collections()[0], [entry(each.id, each.text) for each, _ in store.documents("port")])
        assert store.faults() == []


def test_damage_to_any_page_raises_nothing_but_a_store_error(file):
    whole, noise, refused = file.read_bytes(), random.Random(0), 0
    for end in range(8192, len(whole) + 1, 8192):
        for junk in (bytes(64), noise.randbytes(64)):  # A page's rows lie at its end.
            file.write_bytes(whole[: end - 64] + junk + whole[end:])
            for use in (
                lambda store: store.keyword("fare", SCOPE, 5),
                lambda store: store.dense(unit(1, 0, 0), SCOPE, 5),
                lambda store: list(store.documents("port")),
                SQLiteStore.faults,
            ):
                try:
                    with closing(SQLiteStore(file)) as store, np.errstate(all="ignore"):
                        use(store)
                except (StoreError, NotFoundError):
                    refused += 1
    assert refused


def test_where_nothing_can_be_written_the_file_is_read_as_it_lies_unless_it_changes(file, monkeypatch):
    def refuse(_):
        sqlite3.connect(file / "no such folder" / "file")

    monkeypatch.setattr(Database, "_connect", refuse)
    assert fares(file) == ["The fare is 10 euros."]
    with closing(Database(file)) as database, pytest.raises(StoreError, match="Try again"), database.reading():
        os.utime(file, (1e9, 1e9))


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
        "import os, sys; from leadline.core.records import Collection; from leadline.index.sqlite import SQLiteStore\n"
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
