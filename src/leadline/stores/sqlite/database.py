"""The SQLite file: its connections, its transactions and its format version."""

import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from leadline.errors import StoreError

APPLICATION_ID = int.from_bytes(b"Lead")
_BUSY_SECONDS = 60


def _create_tables(db: sqlite3.Connection) -> None:
    # `executescript` would commit first, and a file must get all of its tables or none.
    for statement in (Path(__file__).parent / "schema.sql").read_text(encoding="utf-8").split(";\n"):
        db.execute(statement)


MIGRATIONS: list[Callable[[sqlite3.Connection], None]] = [_create_tables]
"""Step N takes a file from format N to N + 1. To change the format, append a step; never edit one."""


class Database:
    """Lends connections to any thread. A reader sees one state of the file and waits for nobody; writers take turns."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._idle: list[sqlite3.Connection] = []
        self._pool_lock = threading.Lock()
        self._closed = False
        # SQLite's own lock gives up after a while, and a writer may have to wait for a whole rebuild.
        self._writer = FileLock(f"{path}.lock")
        try:
            self._bring_up_to_date()
        except BaseException:
            self.close()
            raise

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """A transaction that sees the file as it was at its first statement."""
        with self._connection() as db:
            db.execute("BEGIN")
            yield db

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """A transaction that commits if its block ends normally, and otherwise changes nothing."""
        with self._connection() as db, self._writer:
            try:
                db.execute("BEGIN IMMEDIATE")
                yield db
                db.commit()
            finally:
                db.rollback()

    def close(self) -> None:
        """Close the idle connections now, and those in use as they come back."""
        with self._pool_lock:
            self._closed = True
            while self._idle:
                self._idle.pop().close()

    def _bring_up_to_date(self) -> None:
        with self.reading() as db:
            if self._format(db) == len(MIGRATIONS):
                return
        with self._connection() as db, self._writer:
            db.execute("PRAGMA page_size = 8192")  # five vectors of 384 fill a page; two leave a quarter of 4096 empty
            db.execute("PRAGMA journal_mode = WAL")
        with self.writing() as db:
            for migrate in MIGRATIONS[self._format(db) :]:
                migrate(db)
            db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")

    def _format(self, db: sqlite3.Connection) -> int:
        application, version, tables = db.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if tables and application != APPLICATION_ID:
            raise StoreError(f"{self.path} is another program's database. Move it away, or use another home folder.")
        if version > len(MIGRATIONS):
            raise StoreError(
                f"{self.path} was written by a newer Leadline (format {version}; this one reads up to "
                f"{len(MIGRATIONS)}). Upgrade Leadline, or use another home folder."
            )
        return int(version)

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._pool_lock:
                if self._closed:
                    raise StoreError(f"The library {self.path} has been closed.")
                db = self._idle.pop() if self._idle else self._connect()
            try:
                yield db
            finally:
                with self._pool_lock:
                    if self._closed:
                        db.close()
                    else:
                        db.rollback()
                        self._idle.append(db)
        except (sqlite3.Error, OSError) as error:
            raise self._explained(error) from error
        except UnicodeEncodeError as error:
            raise StoreError(f"The library cannot hold {error.object[:80]!r}, which is not valid Unicode.") from error

    def _connect(self) -> sqlite3.Connection:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        db = sqlite3.connect(self.path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False)
        try:
            db.execute("PRAGMA foreign_keys = ON")
            db.execute("PRAGMA synchronous = NORMAL")  # with WAL, a power cut can lose the last commits but no more
            db.execute("PRAGMA cache_size = -16000")
            db.execute("PRAGMA journal_size_limit = 67108864")
        except sqlite3.Error:
            db.close()
            raise
        return db

    def _explained(self, error: Exception) -> StoreError:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            return StoreError(
                f"The library {self.path} is damaged ({error}). Restore it from a backup, or move it away and add "
                "your documents again."
            )
        if code == sqlite3.SQLITE_FULL:
            cure = " Free some disk space and try again."
        elif code == sqlite3.SQLITE_BUSY:
            cure = " Close the other program that has it open."
        elif code in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY) or isinstance(error, OSError):
            cure = " The home folder must be a folder that you can write to."
        else:
            cure = ""
        return StoreError(f"Cannot use the library {self.path}: {error}.{cure}")
