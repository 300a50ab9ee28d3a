"""Blocking work off the event loop.

Python cannot stop a thread, so a call whose caller has timed out runs on. Here such a call gives its slot up, only so
many may linger, and exit does not wait for one that hangs. The standard executor would keep their slots, anyio would
let any number linger, and both would join them at exit.
"""

import asyncio
import atexit
import contextlib
import contextvars
import os
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

SLOTS = 32
"""Calls under way at once. Many of them wait on a disk or a service, so this is not the number of cores."""
SPARE = 224
"""Abandoned calls that may linger before new ones have to wait, so that a hung service cannot exhaust memory."""
IDLE_SECONDS = 30
EXIT_SECONDS = 5
"""The longest that exit waits for a call which is computing in native code."""


class Pool:
    """Runs at most `slots` calls that someone still waits for, beside at most `spare` that nobody does."""

    def __init__(self, slots: int = SLOTS, spare: int = SPARE) -> None:
        self._slots, self._spare = slots, spare
        self.reset()

    def reset(self) -> None:
        """Forget all threads, as a forked child must."""
        self._changed = threading.Condition()
        self._queue: deque[tuple[Future[Any], Callable[[], Any]]] = deque()
        self._running: set[Future[Any]] = set()
        self._abandoned: set[Future[Any]] = set()
        self._threads = 0

    async def run(self, call: Callable[[], T]) -> T:
        future: Future[T] = Future()
        with self._changed:
            self._queue.append((future, call))
            self._staff()
        try:
            return await asyncio.wrap_future(future)
        except asyncio.CancelledError:
            with self._changed:
                if not future.cancel() and future in self._running:
                    self._abandoned.add(future)
                    self._staff()
            raise

    def wind_down(self) -> None:
        """Wait for the calls under way, but only as long as they compute.

        A daemon thread that returns from ONNX Runtime while the interpreter shuts down aborts the process. One that
        is asleep or waiting on a socket does no harm.
        """
        with self._changed:
            self._queue.clear()
        deadline, used = time.monotonic() + EXIT_SECONDS, 0.0
        while self._running and time.monotonic() < deadline and time.process_time() - used > 0.001:
            used = time.process_time()
            time.sleep(0.1)

    def _capacity(self) -> int:
        return self._slots + min(len(self._abandoned), self._spare)

    def _staff(self) -> None:
        if self._threads < min(len(self._running) + len(self._queue), self._capacity()):
            threading.Thread(target=self._work, name="leadline", daemon=True).start()
            self._threads += 1
        self._changed.notify()

    def _has_work(self) -> bool:
        return bool(self._queue) and len(self._running) < self._capacity()

    def _work(self) -> None:
        while self._serve_one():
            pass

    def _serve_one(self) -> bool:
        with self._changed:
            if not self._changed.wait_for(self._has_work, IDLE_SECONDS):
                self._threads -= 1
                return False
            future, call = self._queue.popleft()
            if not future.set_running_or_notify_cancel():
                return True
            self._running.add(future)
        try:
            settle = partial(future.set_result, call())
        except StopIteration as error:  # An asyncio future refuses it, and its caller would wait for ever.
            settle = partial(future.set_exception, RuntimeError(f"The call raised {error!r}."))
        except BaseException as error:
            settle = partial(future.set_exception, error)
        with self._changed:
            self._running.remove(future)
            self._abandoned.discard(future)
        with contextlib.suppress(RuntimeError):  # The caller's loop has closed.
            settle()
        return True


_pool = Pool()
atexit.register(_pool.wind_down)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.reset)


async def run_blocking(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Call a blocking function on the shared pool. Cancelling returns at once, and a call not yet begun never runs."""
    return await _pool.run(partial(contextvars.copy_context().run, function, *args, **kwargs))
