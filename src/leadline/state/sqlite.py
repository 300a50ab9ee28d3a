"""`state.db`: all that is particular to SQLite and to one machine, such as its transactions, locks and erasure."""

import logging
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

from filelock import FileLock, Timeout
from sqlalchemy import Connection, Executable, NullPool, QueuePool, Row, Table, create_engine, select
from sqlalchemy.exc import DBAPIError

from leadline.core.errors import StoreError, unwritable
from leadline.state import schema
from leadline.state.schema import properties

FILE = "state.db"
_BUSY_SECONDS = 60
_CANNOT_WRITE = (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_FULL)
_RESIDUE = properties.c.name == "residue"


class SQLiteDatabase:
    """A `Database`. Other processes may use the same file. The first write creates the file."""

    def __init__(self, home: Path) -> None:
        self.path = home / FILE
        self._locks = home / "locks"
        self._engine = create_engine("sqlite://", creator=self._connect, poolclass=QueuePool, max_overflow=-1)
        self._ready = False

    def prepare(self) -> None:
        """Create or upgrade the tables, and finish an erasure that was cut short."""
        if self._ready:
            return
        with self._explaining():
            self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
            with suppress(FileExistsError):  # SQLite would let everyone read it. Its side files take this one's mode.
                self.path.touch(0o600, exist_ok=False)
            with self._engine.connect() as db:
                if not schema.is_current(db):
                    with self._lock("state"):  # SQLite does not wait its turn to change the journal mode.
                        db.exec_driver_sql("PRAGMA journal_mode = WAL")
                        db.exec_driver_sql("BEGIN IMMEDIATE")
                        schema.upgrade(db)
                        db.commit()
        self._ready = True
        self._erase()

    def read(self, query: Executable, **values: Any) -> Sequence[Row[Any]]:
        """A query's rows. It needs no right or room to write."""
        if not os.path.exists(self.path):  # noqa: PTH110 - it never raises
            return []
        with self._explaining():
            try:
                self.prepare()
            except StoreError as error:
                if _code(error.__cause__) not in _CANNOT_WRITE or not self._is_at_rest():
                    raise
                return self._read_as_it_lies(query, values)
            with self._engine.connect() as db:
                return db.execute(query, values).all()

    def insert(self, table: Table, **row: Any) -> None:
        """It commits within one call to SQLite. A transaction would hold the lock while it waits for the GIL."""
        self.prepare()
        with self._explaining(), self._engine.connect() as db:
            db.execute(table.insert(), row)

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        self.prepare()
        with self._explaining(), self._engine.begin() as db:
            db.exec_driver_sql("BEGIN IMMEDIATE")
            yield db

    @contextmanager
    def erasing(self) -> Iterator[Connection]:
        self.prepare()
        # The lock keeps an erasure that is under way from clearing this one's note.
        with self._explaining(), self._lock("state"), self.writing() as db:
            yield db
            db.execute(properties.delete().where(_RESIDUE))
            db.execute(properties.insert().values(name="residue", value=1))
        self._erase()

    def flush(self) -> None:
        with self._explaining(), self._engine.connect() as db:
            if db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
                raise StoreError(f"Another program is still reading {self.path} as it was.")

    @contextmanager
    def claim(self, name: str, seconds: float = 0) -> Iterator[bool]:
        with self._explaining():
            lock = self._lock(name)
            with suppress(Timeout):
                lock.acquire(timeout=seconds)
        try:
            yield lock.is_locked
        finally:
            lock.release()

    def forget(self, name: str) -> None:
        with suppress(OSError):
            (self._locks / f"{name}.lock").unlink()

    def close(self) -> None:
        self._engine.dispose()
        self._ready = False

    def _lock(self, name: str) -> FileLock:
        self._locks.mkdir(0o700, parents=True, exist_ok=True)
        return FileLock(self._locks / f"{name}.lock", mode=0o600, thread_local=False)

    def _connect(self) -> sqlite3.Connection:
        db = sqlite3.connect(self.path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False)
        try:
            # With WAL and NORMAL, no commit waits for the disk, and a power cut can lose the last ones but no more.
            db.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA synchronous = NORMAL")
        except BaseException:
            db.close()
            raise
        return db

    def _erase(self) -> None:
        """`secure_delete` misses the write-ahead log, and copies that were left where pages were rebalanced."""
        try:
            with self._explaining(), self._engine.connect() as db:
                if db.execute(select(properties).where(_RESIDUE)).first():
                    with self._lock("state"):
                        db.exec_driver_sql("VACUUM")
                        self.flush()
                        db.execute(properties.delete().where(_RESIDUE))
        except StoreError as error:
            logging.getLogger(__name__).warning("Removed text stays in the file's bytes until its next use. %s", error)

    def _is_at_rest(self) -> bool:
        """Whether the file holds all of the data, and its write-ahead log nothing."""
        log = Path(f"{self.path}-wal")
        return not (log.exists() and log.stat().st_size)

    def _read_as_it_lies(self, query: Executable, values: dict[str, Any]) -> Sequence[Row[Any]]:
        """Read without the side files that readers share with writers, where those cannot be made."""
        uri = f"file:{quote(os.fsencode(self.path), safe='')}?immutable=1"
        engine = create_engine("sqlite://", creator=lambda: sqlite3.connect(uri, uri=True), poolclass=NullPool)
        with engine.connect() as db:
            schema.is_current(db)  # It refuses a newer one.
            return db.execute(query, values).all()

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise unwritable(self.path.parent, error) from error
        except DBAPIError as error:  # Its own message quotes the statement's values, which are private.
            if _code(error.orig) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                cure = "Restore it from a backup, or move it away to go on without the saved runs and the users."
            elif _code(error.orig) == sqlite3.SQLITE_BUSY:
                cure = "Close the other program that has it open."
            else:
                cure = "The home folder must be a folder that you can write to, on a local disk with room on it."
            raise StoreError(f"Cannot use {self.path}: {error.orig}. {cure}") from error.orig


def _code(error: BaseException | None) -> int:
    """SQLite's primary result code."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
