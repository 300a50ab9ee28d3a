"""The SQLite file: its connections, its transactions, and what its errors mean."""

import os
import shutil
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

import msgspec
from filelock import FileLock

from leadline.core.errors import StoreError, unwritable
from leadline.index.sqlite import formats

_BUSY_SECONDS = 60
_FULL_BYTES = 2**20
"""SQLite reports a full disk in several ways. With less than this free, any failure to write is put down to that."""
_CANNOT_WRITE = (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_FULL)


class Database:
    """Lends connections to any thread. A reader sees one state of the file and waits for nobody; writers take turns."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._idle: list[sqlite3.Connection] = []
        self._pool_lock = threading.Lock()
        self._closed = False
        # SQLite's own lock gives up after a while, and a writer may have to wait for a whole rebuild.
        self._writer = FileLock(f"{path}.lock", mode=0o600)
        try:
            with self.reading() as db:
                self.was_migrated = formats.version(db, path) < len(formats.MIGRATIONS)
            if self.was_migrated:
                with self.alone() as db:
                    formats.migrate(db, path)
        except BaseException:
            self.close()
            raise

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """A transaction that sees the file as it was at its first statement. It needs no right or room to write."""
        with self._explaining():
            try:
                db = self._borrow()
            except sqlite3.OperationalError as error:
                if _code(error) not in _CANNOT_WRITE or not self._is_at_rest():
                    raise
                with self._as_it_lies() as db:
                    yield db
                return
            try:
                db.execute("BEGIN")
                yield db
            finally:
                self._give_back(db)

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """A transaction that commits if its block ends normally, and otherwise changes nothing."""
        with self._explaining(), self._writer:
            db = self._borrow()
            try:
                db.execute("BEGIN IMMEDIATE")
                formats.version(db, self.path)  # A newer Leadline may have upgraded it since this process opened it.
                yield db
                db.commit()
            finally:
                self._give_back(db)

    @contextmanager
    def alone(self) -> Iterator[sqlite3.Connection]:
        """A writer's turn on a connection of its own, for what cannot be done within a transaction."""
        with self._explaining(), self._writer, closing(self._connect()) as db:
            formats.version(db, self.path)
            yield db

    def close(self) -> None:
        """Close the idle connections now, and those in use as they come back."""
        with self._pool_lock:
            self._closed = True
            while self._idle:
                self._idle.pop().close()

    def _borrow(self) -> sqlite3.Connection:
        with self._pool_lock:
            if self._closed:
                raise StoreError(f"The library {self.path} has been closed.")
            return self._idle.pop() if self._idle else self._connect()

    def _give_back(self, db: sqlite3.Connection) -> None:
        db.rollback()
        with self._pool_lock:
            if self._closed:
                db.close()
            else:
                self._idle.append(db)

    def _connect(self) -> sqlite3.Connection:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with suppress(OSError):  # SQLite would let everyone read a new file. Its side files take this one's mode.
            self.path.touch(0o600, exist_ok=False)
        db = sqlite3.connect(self.path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False)
        try:
            db.execute("PRAGMA foreign_keys = ON")
            db.execute("PRAGMA synchronous = NORMAL")  # with WAL, a power cut can lose the last commits but no more
            db.execute("PRAGMA secure_delete = ON")
            db.execute("PRAGMA cache_size = -16000")
            db.execute("PRAGMA journal_size_limit = 67108864")
        except BaseException:
            db.close()
            raise
        return db

    def _is_at_rest(self) -> bool:
        """Whether the file holds all of the library, and its write-ahead log nothing."""
        log = Path(f"{self.path}-wal")
        return self.path.is_file() and not (log.exists() and log.stat().st_size)

    @contextmanager
    def _as_it_lies(self) -> Iterator[sqlite3.Connection]:
        """Read without the side files that readers share with writers, where those cannot be made.

        Nothing then keeps another user from changing the file meanwhile, so that is looked for afterwards.
        """
        before = self.path.stat()
        try:
            uri = f"file:{quote(os.fsencode(self.path), safe='')}?immutable=1"
            with closing(sqlite3.connect(uri, uri=True, check_same_thread=False)) as db:
                yield db
        finally:
            after = self.path.stat()
            if (before.st_size, before.st_mtime_ns) != (after.st_size, after.st_mtime_ns):
                raise StoreError(f"The library {self.path} was changed while it was being read. Try again.")

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise unwritable(self.path.parent, error) from error
        except (sqlite3.Error, msgspec.DecodeError, UnicodeDecodeError) as error:
            raise self._explained(error) from error
        except UnicodeEncodeError as error:
            raise StoreError(f"The library cannot hold {error.object[:80]!r}, which is not valid Unicode.") from error

    def _explained(self, error: Exception) -> StoreError:
        code = _code(error)
        # What SQLite takes for whole may still not be the JSON or the UTF-8 that was written.
        garbled = isinstance(error, ValueError) or str(error).startswith(("Could not decode", "malformed JSON"))
        if garbled or code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            return StoreError(
                f"The library {self.path} is damaged ({'unreadable text' if garbled else error}). Restore it from a "
                "backup, or move it away and add your documents again."
            )
        if code == sqlite3.SQLITE_FULL or (code in _CANNOT_WRITE and self._disk_is_full()):
            return StoreError(
                f"Cannot use the library {self.path}: the disk is full. Free some disk space and try again. Nothing "
                "that was stored is lost.",
                code="disk_full",
            )
        if code == sqlite3.SQLITE_BUSY:
            cure = "Close the other program that has it open."
        elif code in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY):
            cure = "The home folder must be a folder that you can write to, with all in it; --home names another."
        elif code == sqlite3.SQLITE_IOERR:
            cure = "Check the disk and your quota on it. The home folder must not be on a network drive."
        else:
            cure = "`leadline doctor` checks it."
        return StoreError(f"Cannot use the library {self.path}: {error}. {cure}")

    def _disk_is_full(self) -> bool:
        with suppress(OSError):
            return shutil.disk_usage(self.path.parent).free < _FULL_BYTES
        return False


def _code(error: Exception) -> int:
    """SQLite's primary result code."""
    return (getattr(error, "sqlite_errorcode", None) or 0) & 0xFF
