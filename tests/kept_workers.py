"""Reader processes that pass from one `add` to the next. Starting one takes longer than most tests do without it."""

import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from leadline.core.errors import ReadError
from leadline.ingest.workers import _Worker

_STARTER = ThreadPoolExecutor(1, "start-workers")
"""Linux ends a worker with the thread that started it, and this one lasts as long as the tests."""
_idle = []


class KeptWorker:
    """One that is closed while it waits for a call is kept. One that is closed during a call is killed, as ever."""

    def __init__(self):
        self._waiting = threading.Lock()
        try:
            self._worker = _idle.pop()
        except IndexError:
            self._worker = _STARTER.submit(_Worker).result()
            self._worker.wait_until_ready()
        self.process = self._worker.process
        self._worker.call(_inherit, (Path.cwd(), dict(os.environ), sys.path), 600, None)

    def wait_until_ready(self):
        pass

    def call(self, *arguments):
        if not self._waiting.acquire(blocking=False):
            raise ReadError("Reading was stopped.")
        try:
            reply = self._worker.call(*arguments)
        except ReadError:  # After any other error, the worker may still be at work.
            self._waiting.release()
            raise
        self._waiting.release()
        return reply

    def close(self):
        if self._waiting.acquire(blocking=False) and self.process.poll() is None:
            _idle.append(self._worker)
        else:
            self._worker.close()


def close_all():
    while _idle:
        _idle.pop().close()


def _inherit(folder, environment, path):
    """Take on what a new process would get from its parent."""
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.path[:] = path
