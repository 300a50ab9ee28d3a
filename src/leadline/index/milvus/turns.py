"""One request at a time to a Milvus Lite server, among all of a user's processes on this machine.

Milvus answers each request from one instant. Lite does not: it lists the rows, and later strikes off those that have
been deleted since, so a search that a write overtakes finds neither the old rows nor the new. Nor is it safe for two
writes at once. It runs in one Python process, so taking turns costs it no speed.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import platformdirs
from filelock import FileLock, Timeout

from leadline.core.errors import StoreError
from leadline.index.milvus.connection import Address, too_slow

_POLL_SECONDS = 0.002


class Turns:
    def __init__(self, address: Address) -> None:
        self._address = address
        self._threads = threading.RLock()
        # Not in the home folder, and not by host name: one server has many of both.
        self._folder = platformdirs.user_cache_path("leadline")
        self._next, self._now = (
            FileLock(self._folder / f"milvus-lite-{address.port}.{name}", thread_local=False)
            for name in ("next", "now")
        )

    @contextmanager
    def taken(self) -> Iterator[None]:
        """A thread that has its turn may take it again."""
        seconds = self._address.timeout
        with ExitStack() as held:
            if not self._threads.acquire(timeout=seconds):
                raise too_slow(self._address)
            held.callback(self._threads.release)
            try:
                # Whoever waits holds `next`, so a busy process cannot go twice in a row.
                if not self._now.is_locked:
                    with self._next.acquire(seconds, _POLL_SECONDS):
                        held.enter_context(self._now.acquire(seconds, _POLL_SECONDS))
            except Timeout:
                raise too_slow(self._address) from None
            except OSError as error:
                raise StoreError(f"Cannot write to {self._folder}: {error.strerror}. It must be writable.") from error
            yield
