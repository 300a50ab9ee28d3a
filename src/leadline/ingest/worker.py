"""The inside of a worker process: it answers calls from its parent, and ends when the parent does."""

import faulthandler
import os
import pickle
import signal
import sys
import threading
from contextlib import suppress
from queue import SimpleQueue
from typing import IO, Any

from leadline.core.errors import LeadlineError, ReadError
from leadline.ingest.workers import Scanned
from leadline.parsers.ocr import on_scan

_PR_SET_PDEATHSIG = 1


def serve() -> None:
    requests, replies = _take_pipes()
    calls: SimpleQueue[tuple[float, bytes]] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests, calls), daemon=True).start()
    _die_with_parent()
    replies.write(b"leadline worker ready\n")

    def report(done: int, total: int) -> None:
        """Each scanned page has the time of a whole file."""
        faulthandler.dump_traceback_later(seconds, exit=True)
        pickle.dump(Scanned(done, total), replies)
        replies.flush()

    on_scan.set(report)
    while True:
        replies.flush()
        seconds, call = calls.get()
        # A parser stuck in native code may hold the GIL, and `_listen` with it. This watchdog needs no GIL.
        faulthandler.dump_traceback_later(seconds, exit=True)
        pickle.dump(_answer(call), replies)
        faulthandler.cancel_dump_traceback_later()


def _take_pipes() -> tuple[IO[bytes], IO[bytes]]:
    """Move the pipes off standard input and output, where a parser that prints would corrupt them."""
    pipes = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(nothing, 1)
    return pipes


def _listen(requests: IO[bytes], calls: SimpleQueue[tuple[float, bytes]]) -> None:
    """The pipe closes however the parent ends, even if it is killed."""
    try:
        while True:
            calls.put(pickle.load(requests))
    finally:
        os._exit(0)


def _die_with_parent() -> None:
    if sys.platform == "linux":
        with suppress(ImportError, OSError, AttributeError):
            import ctypes

            ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def _answer(call: bytes) -> Any:
    try:
        function, args = pickle.loads(call)
        return function(*args)
    except ReadError as error:
        return error
    except LeadlineError as error:
        return ReadError(str(error))
    except BaseException as error:  # A panic in a Rust parser is not an Exception.
        return ReadError(f"The parser failed ({type(error).__name__}: {error}). The file may be damaged.")
