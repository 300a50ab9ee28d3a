"""The file's format version, and the steps from each format to the next."""

import sqlite3
from bisect import bisect_right
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import msgspec

from leadline.core.errors import StoreError, too_new
from leadline.core.records import Block, Document, Heading, Page
from leadline.core.tables import clip
from leadline.index.facets import facets
from leadline.index.old_tables import with_grids

APPLICATION_ID = int.from_bytes(b"Lead")


class DamageError(sqlite3.DatabaseError):
    """Damage that SQLite itself did not raise. It is explained in the same way."""

    sqlite_errorcode = sqlite3.SQLITE_CORRUPT


def _create_tables(db: sqlite3.Connection) -> None:
    # `executescript` would commit first, and a file must get all of its tables or none.
    for statement in (Path(__file__).parent / "schema.sql").read_text(encoding="utf-8").split(";\n"):
        db.execute(statement)


def _to_format_2(db: sqlite3.Connection) -> None:
    # The listing's order. SQLite folds the case of ASCII letters alone, so what Python folded is stored.
    db.create_function("casefold", 1, str.casefold)
    for column in ("source", "title"):
        db.execute(f"ALTER TABLE documents ADD COLUMN folded_{column} TEXT NOT NULL DEFAULT ''")
    db.execute("UPDATE documents SET folded_source = casefold(source), folded_title = casefold(title)")
    db.execute("CREATE INDEX documents_in_order ON documents (collection, folded_source, source, name, folded_title)")
    # The note that `erasing` looks for.
    note = "INSERT OR IGNORE INTO properties VALUES ('residue', '')"
    for table in ("documents", "collections"):
        db.execute(f"CREATE TRIGGER {table}_leave_residue AFTER DELETE ON {table} BEGIN {note}; END")
    if db.execute("SELECT 1 FROM properties").fetchone():  # It has been in use, and nothing was ever erased.
        db.execute(note)
    _add_grids(db)
    _add_backlog(db)
    # A list is now found by each of its members too.
    for row, metadata in db.execute("SELECT id, metadata FROM documents WHERE instr(CAST(metadata AS TEXT), '[')"):
        digests = facets(msgspec.json.decode(metadata))
        db.executemany("INSERT OR IGNORE INTO facets VALUES (?, ?)", [(digest, row) for digest in digests])


def _add_backlog(db: sqlite3.Connection) -> None:
    db.execute(
        "CREATE TABLE unembedded (chunk INTEGER PRIMARY KEY REFERENCES chunks ON DELETE CASCADE, "
        "collection INTEGER NOT NULL, text TEXT NOT NULL)"
    )
    db.execute("CREATE INDEX unembedded_by_collection ON unembedded (collection)")
    db.execute("ALTER TABLE collections ADD COLUMN unembedded INTEGER NOT NULL DEFAULT 0")
    for event, row, step in ("insert", "new", 1), ("delete", "old", -1):
        count = f"UPDATE collections SET unembedded = unembedded + {step} WHERE id = {row}.collection"
        db.execute(f"CREATE TRIGGER unembedded_count_{event} AFTER {event} ON unembedded BEGIN {count}; END")


def _add_grids(db: sqlite3.Connection) -> None:
    db.execute("ALTER TABLE chunks ADD COLUMN grid BLOB")
    for (row,) in db.execute("SELECT DISTINCT document FROM chunks WHERE kind = 'table'").fetchall():
        layout, text = db.execute("SELECT layout, text FROM texts WHERE document = ?", (row,)).fetchone()
        pages, headings, blocks = msgspec.json.decode(layout, type=tuple[list[Page], list[Heading], tuple[Block, ...]])
        blocks = with_grids(Document(id="", source="", title="", text=text, blocks=blocks)).blocks
        layout = msgspec.json.encode((pages, headings, blocks))
        db.execute("UPDATE texts SET layout = ? WHERE document = ?", (layout, row))
        tables = {block.start: block.table for block in blocks if block.table}
        starts = sorted(tables)
        chunks = db.execute("""SELECT id, start, "end" FROM chunks WHERE document = ? AND kind = 'table'""", (row,))
        for chunk, start, end in chunks.fetchall() if tables else ():
            grid = clip(tables[starts[bisect_right(starts, start) - 1]], start, end)
            db.execute("UPDATE chunks SET grid = ? WHERE id = ?", (msgspec.json.encode(grid), chunk))


MIGRATIONS: list[Callable[[sqlite3.Connection], None]] = [_create_tables, _to_format_2]
"""Step N takes a file from format N to N + 1. To change the format, append a step; never edit a released one.

All the steps that a file needs run in one transaction, with foreign keys off, so a step may build a table anew.
"""


def check_sqlite() -> None:
    """Refuse a build of SQLite that lacks what the library is made of."""
    try:
        with closing(sqlite3.connect(":memory:")) as db:
            db.execute("CREATE VIRTUAL TABLE words USING fts5(terms)")
            db.execute("CREATE TABLE names (name UNIQUE)")
            db.execute("INSERT INTO names SELECT value FROM json_each('[]') WHERE 1 ON CONFLICT DO NOTHING")
    except sqlite3.OperationalError as error:
        raise StoreError(
            f"This Python's SQLite {sqlite3.sqlite_version} will not do ({error}). Leadline needs 3.24 or later, with "
            "FTS5 and JSON. Use a Python from python.org, conda-forge or uv."
        ) from error


def version(db: sqlite3.Connection, path: Path) -> int:
    """A file's format, which is 0 for a new one. A newer Leadline's file is refused, and so is another program's."""
    application, found, has_tables = db.execute(
        "SELECT *, EXISTS (SELECT 1 FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if has_tables and application != APPLICATION_ID:
        raise StoreError(f"{path} is another program's database. Move it away, or use another home folder.")
    if found > len(MIGRATIONS):
        raise StoreError(f"{too_new(path, found, len(MIGRATIONS))} Or use another home folder.")
    return int(found)


def migrate(db: sqlite3.Connection, path: Path) -> None:
    """Bring a file up to date, or change nothing. The connection is of no use afterwards: its foreign keys are off."""
    check_sqlite()
    db.execute("PRAGMA page_size = 8192")  # five vectors of 384 fill a page; two leave a quarter of 4096 empty
    db.execute("PRAGMA journal_mode = WAL")
    db.execute("PRAGMA foreign_keys = OFF")  # or dropping a table would empty those that refer to it
    db.execute("BEGIN IMMEDIATE")
    for step in MIGRATIONS[version(db, path) :]:
        step(db)
    if stray := db.execute("PRAGMA foreign_key_check").fetchone():
        raise StoreError(
            f"Cannot upgrade {path}: rows of {stray[0]} would lose theirs in {stray[2]}. The file is unchanged, and "
            "the Leadline that wrote it still opens it."
        )
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
    db.commit()
