"""The `Store` interface over one SQLite file."""

import hashlib
import os
import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import msgspec
import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from leadline.core.errors import unwritable
from leadline.core.records import Collection, Document, Hit, Kind, Scope
from leadline.index.base import Backlog, Entry, Finished, SourceState
from leadline.index.listing import Listing, Selection
from leadline.index.sqlite import backlog, integrity, packing, rows, writing
from leadline.index.sqlite.database import Database
from leadline.index.sqlite.erasing import Eraser
from leadline.index.sqlite.snapshot import Snapshot
from leadline.index.sqlite.view import View
from leadline.index.views import ViewedStore

T = TypeVar("T")


class SQLiteStore(ViewedStore[View]):
    """Opens the file, or creates it. Any number of threads and processes may use it at once."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._database = Database(Path(path))
        self._snapshots: dict[str, Snapshot] = {}
        self._refreshing = threading.Lock()
        with self._database.reading() as db:
            current = writing.terms_are_current(db)
        if not current:
            with self._database.writing() as db:
                writing.renew_terms(db)
        self._eraser = Eraser(self._database)
        if self._database.was_migrated:
            for collection in self.collections():
                self._pack(collection.name)
            self._eraser.schedule()

    # The catalogue

    def collections(self) -> list[Collection]:
        with self._database.reading() as db:
            found = db.execute("SELECT * FROM collections ORDER BY name")
            found.row_factory = lambda cursor, row: dict(sqlite3.Row(cursor, row))
            return msgspec.convert(found.fetchall(), list[Collection], strict=False)  # SQLite has no booleans.

    def save_collection(self, collection: Collection) -> None:
        with self._database.writing() as db:
            self._save(db, collection)

    def drop_collection(self, name: str) -> None:
        with self._database.writing() as db:
            stored = rows.required_collection(db, name)
            writing.drop_words(db, stored)
            db.execute("DELETE FROM documents WHERE collection = ?", (stored.id,))
            db.execute("DELETE FROM collections WHERE id = ?", (stored.id,))
        self._snapshots.pop(name, None)

    def listing(self, collection: str, selection: Selection) -> Listing:
        with self._database.reading() as db:
            return rows.listing(db, rows.required_collection(db, collection).id, selection)

    def document(self, collection: str, source: str, document_id: str) -> Document | None:
        with self._database.reading() as db:
            found = db.execute(
                "SELECT name, source, title, text, layout, metadata FROM documents JOIN texts ON document = id "
                "WHERE collection = ? AND source = ? AND name = ?",
                (rows.required_collection(db, collection).id, source, document_id),
            ).fetchone()
            return rows.document(*found) if found else None

    # Writing

    @contextmanager
    def syncing(self, collection: str) -> Iterator[None]:
        name = hashlib.sha256(ascii(collection).encode()).hexdigest()[:16]
        lock = FileLock(self._database.path.parent / "locks" / f"{name}.lock", thread_local=False)
        try:
            lock.acquire()
        except OSError as error:
            raise unwritable(self._database.path.parent, error) from error
        try:
            yield
            self._pack(collection)
        finally:
            lock.release()
            self._eraser.schedule()  # A sync that was cut short may have removed documents too.

    def sources(self, collection: str) -> dict[str, SourceState]:
        with self._database.reading() as db:
            if not (stored := rows.find_collection(db, collection)):
                return {}
            return rows.sources(db, stored.id)

    def fingerprints(self, collection: str, source: str) -> dict[str, str]:
        with self._database.reading() as db:
            if not (stored := rows.find_collection(db, collection)):
                return {}
            sql = "SELECT name, fingerprint FROM documents WHERE collection = ? AND source = ?"
            return dict(db.execute(sql, (stored.id, source)).fetchall())

    def write(self, collection: str, entries: Sequence[Entry]) -> None:
        with self._database.writing() as db:
            writing.renew_terms(db)
            stored = rows.required_collection(db, collection)
            writing.put(db, stored, entries)
            sources = {(stored.id, entry.document.source) for entry in entries}
            db.executemany("DELETE FROM stamps WHERE collection = ? AND source = ?", sources)
            packing.keep_up(db, collection, syncing=True)

    def backlog(self, collection: str) -> Backlog | None:
        with self._database.reading() as db:
            return backlog.SQLiteBacklog(self._database, collection) if backlog.is_kept(db) else None

    def finish_sources(self, collection: str, sources: Mapping[str, Finished]) -> int:
        with self._database.writing() as db:
            stored, stale = rows.required_collection(db, collection), list[int]()
            for source, (record, keep) in sources.items():
                db.execute("INSERT OR REPLACE INTO stamps VALUES (?, ?, ?)", (stored.id, source, record))
                if keep is not None:
                    sql, kept = "SELECT id, name FROM documents WHERE collection = ? AND source = ?", set(keep)
                    stale += (row for row, name in db.execute(sql, (stored.id, source)) if name not in kept)
            return writing.delete(db, stored, stale)

    def remove_sources(self, collection: str, sources: Iterable[str]) -> int:
        with self._database.writing() as db:
            stored = rows.required_collection(db, collection)
            these = "WHERE collection = ? AND source IN (SELECT value FROM json_each(?))"
            parameters = (stored.id, rows.listed(sources))
            db.execute(f"DELETE FROM stamps {these}", parameters)
            held = db.execute(f"SELECT id FROM documents {these}", parameters)
            return writing.delete(db, stored, [row for (row,) in held])

    def documents(self, collection: str) -> Iterator[tuple[Document, str]]:
        # One transaction throughout: the caller may be replacing these documents as it reads them.
        with self._database.reading() as db:
            found = db.execute(
                "SELECT documents.name, source, title, text, layout, metadata, fingerprint FROM documents "
                "CROSS JOIN texts ON document = documents.id WHERE +collection = ? ORDER BY documents.id",
                (rows.required_collection(db, collection).id,),
            )
            try:
                for *fields, fingerprint in found:
                    yield rows.document(*fields), fingerprint
            finally:
                found.close()

    def rebuild(self, collection: Collection, entries: Iterable[Entry]) -> None:
        with self._database.writing() as db:
            writing.empty(db, rows.required_collection(db, collection.name))
            writing.renew_terms(db)
            self._save(db, collection)
            writing.put(db, rows.required_collection(db, collection.name), entries)
            packing.keep_up(db, collection.name)

    # Searching

    def vectors(self, ids: Sequence[str], scope: Scope) -> dict[str, NDArray[np.float32]]:
        with self._database.reading() as db:
            return rows.vectors(db, ids, scope)

    def chunks(self, source: str, scope: Scope, document_id: str | None = None) -> list[Hit]:
        with self._database.reading() as db:
            return rows.chunks(db, source, document_id, scope)

    def text(self, hit: Hit) -> str | None:
        with self._database.reading() as db:
            found = db.execute(
                "SELECT texts.text FROM chunks JOIN texts USING (document) WHERE passage = ?", (hit.id,)
            ).fetchone()
        return found[0] if found else None

    def faults(self) -> list[str]:
        """Read the whole file, and say where its tables disagree. Damage to the file itself is a `StoreError`."""
        with self._database.reading() as db:
            return list(integrity.faults(db))

    def close(self) -> None:
        self._eraser.flush()
        self._database.close()
        self._snapshots.clear()

    def _save(self, db: sqlite3.Connection, collection: Collection) -> None:
        db.execute(
            "INSERT INTO collections (name, description, embedder, ad_hoc) VALUES (?, ?, ?, ?) "
            "ON CONFLICT (name) DO UPDATE SET description = excluded.description, ad_hoc = excluded.ad_hoc, "
            "embedder = CASE WHEN chunks THEN embedder ELSE excluded.embedder END, "
            "dimensions = CASE WHEN chunks THEN dimensions ELSE 0 END",
            (collection.name, collection.description, collection.embedder, collection.ad_hoc),
        )
        writing.create_words(db, rows.required_collection(db, collection.name))

    def _pack(self, name: str) -> None:
        """A sync that changed little does not wait for a writer's turn."""
        with self._database.reading() as db:
            is_due = (stored := rows.find_collection(db, name)) and packing.is_due(db, stored)
        if is_due:
            with self._database.writing() as db:
                packing.keep_up(db, name)

    def _look(self, read: Callable[[View], T], scope: Scope, without: Sequence[Kind] = ()) -> T:
        """A collection that has just been dropped counts as empty."""
        with self._database.reading() as db:
            snapshots = [self._snapshot(db, name) for name in dict.fromkeys(scope.collections)]
            return read(View(db, [found for found in snapshots if found and found.parts], scope, without))

    def _snapshot(self, db: sqlite3.Connection, name: str) -> Snapshot | None:
        if not (stored := rows.find_collection(db, name)):
            self._snapshots.pop(name, None)
            return None
        with self._refreshing:
            known = self._snapshots.get(name)
            if not known or known.collection != stored:
                known = self._snapshots[name] = Snapshot(db, stored, known)
            return known
