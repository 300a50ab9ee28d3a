"""Erasing what removed documents leave in the file's bytes.

The words of a removed or replaced document are erased by rewriting `library.db`, which needs as much free disk again. A
small library is rewritten at once, and a larger one once for many removals, at the latest when the command ends. If
that fails there is a warning, and the next change tries again. Backups, and what the drive keeps of deleted blocks, are
out of reach.
"""

import atexit
import logging
import threading

from leadline.core.errors import StoreError
from leadline.index.sqlite import packing
from leadline.index.sqlite.database import Database

AT_ONCE_BYTES = 32 * 2**20
"""A file up to this size is rewritten in a fraction of a second."""
_BYTES_PER_SECOND_OF_DELAY = 8 * 2**20
"""A larger one waits about ten times as long as rewriting it takes, so that many removals share the cost."""
_READERS_MILLISECONDS = 5000


# `secure_delete` zeroes the rows at once. Their words stay in FTS5's segments until those are merged, in the gaps of
# pages that were rebalanced until the file is vacuumed, and in the write-ahead log until it is truncated.
class Eraser:
    """The file itself notes that it has `residue`, so the next change makes up for a process that was killed."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._timer: threading.Timer | None = None
        self._lock = threading.RLock()

    def schedule(self) -> None:
        """Erase any residue: now in a small file, and in a large one after a while or at `flush`."""
        with self._lock:
            if self._timer or not self._has_residue():
                return
            size = self._database.path.stat().st_size
            if size <= AT_ONCE_BYTES:
                self._erase()
                return
            self._timer = threading.Timer(size / _BYTES_PER_SECOND_OF_DELAY, self.flush)
            self._timer.daemon = True
            self._timer.start()
            atexit.register(self.flush)

    def flush(self) -> None:
        """Do now what was put off."""
        with self._lock:
            if timer := self._timer:
                self._timer = None
                timer.cancel()
                atexit.unregister(self.flush)
                self._erase()

    def _has_residue(self) -> bool:
        with self._database.reading() as db:
            return bool(db.execute("SELECT 1 FROM properties WHERE name = 'residue'").fetchone())

    def _erase(self) -> None:
        """The removal itself has succeeded, so a failure here is only a warning."""
        try:
            with self._database.alone() as db:
                if not self._has_residue():  # Another process was quicker.
                    return
                db.execute("BEGIN IMMEDIATE")
                packing.purge(db)
                db.commit()
                for (collection,) in db.execute("SELECT id FROM collections").fetchall():
                    db.execute(f"INSERT INTO words_{collection} (words_{collection}) VALUES ('optimize')")
                db.execute("VACUUM")
                db.execute(f"PRAGMA busy_timeout = {_READERS_MILLISECONDS}")
                if db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                    raise StoreError("Another command is still reading it as it was.")
                db.execute("DELETE FROM properties WHERE name = 'residue'")
        except StoreError as error:
            logging.getLogger(__name__).warning(
                "Words of removed documents stay in the bytes of %s until the next add or remove. %s",
                self._database.path,
                error,
            )
