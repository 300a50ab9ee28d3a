"""One writer at a time for each collection, across machines, on a server that has no locks.

A writer files a claim and then reads all claims. If two do so at once, at least one sees the other and steps back. The
holder renews its claim, and one that stays unchanged for `EXPIRY_SECONDS` is taken for dead. No clocks are compared.
"""

import random
import secrets
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from leadline.core.errors import StoreError, unwritable
from leadline.index.milvus.catalogue import TABLE, Catalogue
from leadline.index.milvus.filters import literal
from leadline.index.milvus.key_value import Item, KeyValueTable, digest
from leadline.index.milvus.tables import Table

RENEW_SECONDS = 5.0
EXPIRY_SECONDS = 30.0
"""Seconds after which a writer that has died or is cut off loses its turn."""


class Lease:
    """A context manager. The holder also locks a file in `folder`, which tells this machine at once if it has died."""

    def __init__(self, catalogue: Catalogue, collection: str, folder: Path) -> None:
        self._catalogue = catalogue
        self._collection = collection
        self._folder = folder
        self._claims = KeyValueTable(Table(catalogue.server, TABLE, exact=True))
        self._id = secrets.token_hex(16)
        self._alive = FileLock(self._file(self._id), thread_local=False)
        self._renewals = 0
        self._renewed = 0.0
        self._renewing = threading.Lock()
        self._over = threading.Event()

    def __enter__(self) -> Self:
        self._catalogue.create()
        try:
            self._alive.acquire()
            self._file(self._id).with_suffix(".claim").touch()
        except OSError as error:
            raise unwritable(self._folder, error) from error
        try:
            self._wait_for_turn()
        except BaseException:
            self.__exit__()
            raise
        threading.Thread(target=self._keep, name="leadline-lease", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._over.set()
        try:
            with self._renewing, suppress(StoreError):  # Then the file stays, to say that the claim is void.
                self._withdraw(self._id)
                self._alive.release()
                self._remove_files(self._id)
        finally:
            self._alive.release()

    def confirm(self) -> None:
        """Raise if another writer has taken over, as it may while this machine sleeps."""
        if abs(time.time() - self._renewed) > 2 * RENEW_SECONDS:
            self._renew()

    def _wait_for_turn(self) -> None:
        first_seen: dict[tuple[str, int], float] = {}
        while True:
            if not self._rivals(first_seen):
                self._file_claim()
                if not self._rivals(first_seen):
                    return
                self._withdraw(self._id)
            time.sleep(random.uniform(0.1, 0.6))

    def _rivals(self, first_seen: dict[tuple[str, int], float]) -> bool:
        """Whether anyone alive has a claim. Those of the dead are removed."""
        asked, alive = time.monotonic(), False
        claims = dict(self._claims.find("claim", int, digest(self._collection)))
        claims.pop(self._id, None)
        for claim, renewals in claims.items():
            silence = asked - first_seen.setdefault((claim, renewals), time.monotonic())
            if silence > EXPIRY_SECONDS or self._died_here(claim):
                self._withdraw(claim)
                self._remove_files(claim)
            else:
                alive = True
        return alive

    def _died_here(self, claim: str) -> bool:
        if not (claim.isalnum() and self._file(claim).with_suffix(".claim").exists()):
            return False
        with suppress(Timeout), FileLock(self._file(claim), blocking=False):
            return True
        return False

    def _keep(self) -> None:
        while not self._over.wait(RENEW_SECONDS):
            with suppress(StoreError):  # `confirm` raises it to the writer, if it lasts.
                self._renew()

    def _renew(self) -> None:
        with self._renewing:
            if self._over.is_set() or not self._claims.get("claim", [self._id], int):
                raise StoreError(
                    f"Another process took over the collection {self._collection!r} while this one was out of touch. "
                    "Run the command again."
                )
            self._file_claim()

    def _file_claim(self) -> None:
        began = time.time()
        self._renewals += 1
        self._claims.put([Item("claim", self._id, self._renewals, digest(self._collection))])
        self._renewed = began

    def _withdraw(self, claim: str) -> None:
        self._claims.table.delete(f"id in {literal([f'claim-{claim}'])}")

    def _file(self, claim: str) -> Path:
        return self._folder / f"{claim}.lock"

    def _remove_files(self, claim: str) -> None:
        for file in (self._file(claim), self._file(claim).with_suffix(".claim")) if claim.isalnum() else ():
            with suppress(OSError):
                file.unlink()
