"""Processes that run parsers, so that one that crashes or hangs costs a single file.

Files are read in worker processes, up to one for each core, so a parser that crashes or hangs fails only its own file.
Only a few files are held at once, so memory follows the largest file and not the size of the folder. Workers end with
their parent, even if it is killed.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, NamedTuple, Self, TypeVar, cast

from leadline.core.errors import LeadlineError, ReadError

T = TypeVar("T")

_DELAY = 0.5
"""The seconds by which word of a scanned page may follow the restart of the worker's clock."""

_START = "import sys; sys.path[:] = sys.argv[1:]; from leadline.ingest.worker import serve; serve()"


class Scanned(NamedTuple):
    """What a worker says on its way through a file's scanned pages."""

    done: int
    total: int


def cores() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


# They are plain subprocesses. `multiprocessing` would import the caller's script again, which needs a `__main__` guard
# and fails in a notebook, and its pools cannot end one stuck task.
class Workers:
    """Runs calls in other processes, one for each thread that is calling. None is started until it is needed."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._lock = threading.Lock()
        self._own = threading.local()
        self._all: list[_Worker] = []
        self._closed = False

    def call(self, function: Callable[..., T], *args: Any, on_scan: Callable[[Scanned], None] | None = None) -> T:
        """The result of a module-level function. Whatever goes wrong in it is raised as a ReadError."""
        return cast(T, self._worker().call(function, args, self._seconds, on_scan))

    def _worker(self) -> "_Worker":
        # Linux ends a worker with the thread that started it, so threads do not share them.
        worker: _Worker | None = getattr(self._own, "worker", None)
        if worker and worker.process.poll() is None:
            return worker
        with self._lock:
            if self._closed:
                raise ReadError("Reading was stopped.")
            if worker:
                self._all.remove(worker)
                worker.close()
            worker = self._own.worker = _Worker()
            self._all.append(worker)
        worker.wait_until_ready()
        return worker

    def close(self) -> None:
        """End every process now. Calls under way raise."""
        with self._lock:
            self._closed = True
            while self._all:
                self._all.pop().close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class _Worker:
    def __init__(self) -> None:
        # -P: a script in the working folder, which may be the one being added, must not shadow a module.
        command = [sys.executable, "-P", "-c", _START, *map(str, sys.path)]
        try:
            self.process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                # Ctrl-C is for the parent to handle: here it would look like a crash, and be held against the file.
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except OSError as error:
            raise LeadlineError(f"Cannot start {sys.executable} to read files: {error.strerror}.") from error
        self._requests = cast(IO[bytes], self.process.stdin)
        self._replies = cast(IO[bytes], self.process.stdout)

    def wait_until_ready(self) -> None:
        # Start-up hooks may print before the worker takes over its output.
        with suppress(ValueError):
            if any(line.endswith(b"leadline worker ready\n") for line in self._replies):
                return
        raise LeadlineError(f"Cannot read files: {sys.executable} ended before it had imported leadline.")

    def call(
        self,
        function: Callable[..., Any],
        args: tuple[Any, ...],
        seconds: float,
        on_scan: Callable[[Scanned], None] | None,
    ) -> Any:
        """The worker ends itself when its time is up."""
        deadline = time.monotonic() + seconds
        try:
            pickle.dump((seconds, pickle.dumps((function, args))), self._requests)
            self._requests.flush()
            while isinstance(reply := pickle.load(self._replies), Scanned):
                deadline = time.monotonic() + seconds - _DELAY
                if on_scan:
                    on_scan(reply)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            self.close()
            if time.monotonic() >= deadline:
                raise ReadError(
                    f"Reading took more than {seconds:g} seconds. Raise limits.read_seconds to allow it longer.",
                    code="slow",
                ) from None
            raise ReadError(f"The parser crashed ({self._cause()}). The file may be damaged.", code="damaged") from None
        if isinstance(reply, ReadError):
            raise reply
        return reply

    def _cause(self) -> str:
        code = self.process.returncode
        return (signal.strsignal(-code) if code < 0 else None) or f"exit code {code}"

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        for pipe in (self._requests, self._replies):
            with suppress(OSError):
                pipe.close()
