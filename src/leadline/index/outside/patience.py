"""Waiting for an outside service no longer than its timeout, and telling the search what had to be left out."""

import contextvars
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import TypeVar

from leadline.core.errors import SourceError, SourceTimeoutError

T = TypeVar("T")

REST = 3
"""A service that timed out is left alone for this many timeouts, or one `ask` would wait for it dozens of times."""

_troubles: contextvars.ContextVar[list[str] | None] = contextvars.ContextVar("troubles", default=None)


@contextmanager
def noting_troubles() -> Iterator[list[str]]:
    """Gather what is said to `trouble` meanwhile, by this thread and those that it begins."""
    troubles: list[str] = []
    token = _troubles.set(troubles)
    try:
        yield troubles
    finally:
        _troubles.reset(token)


def trouble(message: str) -> None:
    """Say that a result lacks something."""
    if (troubles := _troubles.get()) is not None and message not in troubles:
        troubles.append(message)


def begin(work: Callable[[], T]) -> Future[T]:
    """Start work on a daemon thread. An executor's threads would hold up the exit while a server hangs."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(run,), name="leadline", daemon=True).start()
    return future


class Patience:
    """A clock for one index. Client libraries time each read from a socket, which a slow reply can outlast."""

    def __init__(self, connection: str, seconds: float) -> None:
        self._seconds = seconds
        self._resting_until = 0.0
        self._fault = self._late = (
            f"The connection {connection!r} did not answer within {seconds:g} s. "
            f"Raise connections.{connection}.timeout to wait longer."
        )

    def wait_for(self, work: Callable[[], T]) -> T:
        if (began := time.monotonic()) < self._resting_until:
            raise SourceTimeoutError(self._fault)
        future = begin(work)
        error = future.exception() if wait([future], self._seconds).done else SourceTimeoutError()
        # A client that retries a refused connection may give up just before the time is over.
        if isinstance(error, SourceError) and time.monotonic() - began > self._seconds / 2:
            self._fault = self._late if isinstance(error, SourceTimeoutError) else str(error)
            self._resting_until = time.monotonic() + REST * self._seconds
            raise SourceTimeoutError(self._fault)
        return future.result()
