"""Waiting for an outside service no longer than its timeout, and sparing the next calls that wait.

A service that stays silent costs one search its connection's `timeout`, and is then left alone for three times as long.
One that answers with an error is tried again by the next search.
"""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from leadline.core.errors import SourceError, SourceTimeoutError, timed_out

T = TypeVar("T")

OPEN_TIMEOUTS = 3
"""A service that timed out is left alone for this many timeouts, or one `ask` would wait for it dozens of times."""


def in_background(work: Callable[[], T]) -> Future[T]:
    """Start work on a daemon thread. An executor's threads would hold up the exit while a server hangs."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, name="leadline", daemon=True).start()
    return future


class CircuitBreaker:
    """Opens when a call is late. Client libraries time each read from a socket, which a slow reply can outlast."""

    def __init__(self, connection: str, seconds: float) -> None:
        self._seconds = seconds
        self._open_until = 0.0
        self._fault = self._late = str(timed_out(connection, seconds))

    def call(self, work: Callable[[], T]) -> T:
        if (began := time.monotonic()) < self._open_until:
            raise SourceTimeoutError(self._fault)
        future = in_background(work)
        error = future.exception() if wait([future], self._seconds).done else SourceTimeoutError()
        # A client that retries a refused connection may give up just before the time is over.
        if isinstance(error, SourceError) and time.monotonic() - began > self._seconds / 2:
            self._fault = self._late if isinstance(error, SourceTimeoutError) else str(error)
            self._open_until = time.monotonic() + OPEN_TIMEOUTS * self._seconds
            raise SourceTimeoutError(self._fault)
        return future.result()
