"""Reading and embedding on a Ray cluster, with Ray Data.

The command still decides what has changed, and alone writes to the store. It sends the files' bytes to the workers, so
they need neither a shared disk nor the store's token. They run the functions of a local `add`, so the chunks and
vectors are the same, and a task that Ray runs again after losing a worker repeats only its own work.

Each node downloads the embedder, and a model's folder must be at the same path on all. A hosted embedder is called from
the command, which also fetches web pages. One large JSONL file is read by one worker and embedded by all. Ray reads its
own token from `~/.ray/auth_token`, or from the file that `RAY_AUTH_TOKEN_PATH` names.
"""

import logging
import os
import pickle
import socket
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from queue import Empty, Full, Queue
from typing import Any, TypeVar
from urllib.parse import urlsplit

from leadline import parsers
from leadline.core.errors import LeadlineError, ReadError, UsageError
from leadline.core.extras import install_extra
from leadline.core.records import Document
from leadline.core.settings import Settings
from leadline.index.base import Entry
from leadline.ingest import stage, tasks
from leadline.models.address import is_hosted
from leadline.models.base import Embedder
from leadline.parsers import Reading

T = TypeVar("T")
Advance = Callable[[int], None]

TASK_BYTES = 2 * 2**20
"""Of files in one task. Each counts as `_FILE_BYTES` at least."""
TASK_CHARACTERS = 100_000
"""Of text in one task: a few seconds of one core."""
TASKS_PER_CORE = 16
"""In one Ray Data job. Jobs run one after another, which bounds what this process holds."""
_FILE_BYTES = 2**15
_CONNECT_SECONDS = 10
_CLOSE_SECONDS = 10
_NAMED = ("auto", "local")


class Cluster:
    """Connects when there is work. If this process is connected to Ray already, that connection is used and kept."""

    def __init__(self, address: str, settings: Settings) -> None:
        self._address = address.strip()
        self._server = None if self._address in _NAMED else _host_and_port(self._address)
        if not find_spec("ray"):
            raise UsageError(f"--ray needs a package that is not installed. Run: {install_extra('ray')}")
        self._settings = settings
        self._ray: Any = None
        self._ours = False
        self._closed = threading.Event()
        self._fetchers: list[threading.Thread] = []

    def read(self, files: Mapping[str, Path], advance: Advance) -> Iterator[tuple[str, Callable[[], Reading]]]:
        """Each source, in order, with a function that gives its reading or raises its `ReadError`."""
        loaded = ((source, self._load(path)) for source, path in files.items())
        for job in self._jobs(loaded, lambda file: _size(file[1]), TASK_BYTES):
            # A job whose results waited for the embedding would hold on to the cores that the embedding needs.
            for outcomes in list(self._run(partial(tasks.read, self._settings), job, advance)):
                yield from ((source, partial(_result, outcome)) for source, outcome in outcomes)

    def embed(self, documents: Iterable[Document], embedder: Embedder, advance: Advance) -> Iterator[list[Entry]]:
        """As `stage.embed`. A hosted embedder is called from here: its key is here, and more cores would not help."""
        if is_hosted(embedder.name):
            yield from stage.embed(documents, embedder, advance)
            return
        for job in self._jobs(documents, lambda document: len(document.text), TASK_CHARACTERS):
            for entries in self._run(partial(tasks.embed, embedder.name), job, advance):
                advance(sum(len(entry.document.text) for entry in entries))
                yield entries

    def close(self) -> None:
        """Ray ends the process if a thread calls it after its shutdown, so while one may, the connection stays."""
        self._closed.set()
        if _have_ended(self._fetchers) and self._ours and _have_ended(_prefetchers()):
            self._ray.shutdown()

    def _load(self, path: Path) -> bytes | ReadError:
        try:
            return parsers.load(path, self._settings)
        except ReadError as error:
            return error

    def _jobs(self, items: Iterable[T], size: Callable[[T], int], most: int) -> Iterator[list[list[T]]]:
        """Jobs of parcels, each parcel a task's worth. The cores are counted for each job, since a cluster can grow."""
        rest = iter(items)
        for first in rest:
            cores = max(int(self._connected().cluster_resources().get("CPU", 0)), 1)
            job = next(stage.batched(chain([first], rest), size, most * TASKS_PER_CORE * cores))
            yield list(stage.batched(job, size, most))

    def _run(self, work: Callable[[list[T]], Any], parcels: list[list[T]], advance: Advance) -> Iterator[Any]:
        """The result for each parcel, in order. Ray's iterator cannot be interrupted, so a thread waits on it."""
        rows = [{"call": pickle.dumps((work, parcel))} for parcel in parcels]
        results: Queue[bytes | Exception] = Queue(2)
        self._fetchers = [each for each in self._fetchers if each.is_alive()]
        self._fetchers.append(threading.Thread(target=self._fetch, args=(rows, results), daemon=True))
        self._fetchers[-1].start()
        for _ in parcels:
            found = None
            while found is None:
                advance(0)
                with suppress(Empty):
                    found = results.get(timeout=0.1)
            if isinstance(found, Exception):
                raise self._explained(found) from found
            if isinstance(result := pickle.loads(found), LeadlineError):
                raise type(result)(f"On a Ray worker: {result}")
            yield result

    def _fetch(self, rows: list[dict[str, bytes]], results: Queue[bytes | Exception]) -> None:
        def hand_over(result: bytes | Exception) -> bool:
            while not self._closed.is_set():
                with suppress(Full):
                    results.put(result, timeout=0.1)
                    return True
            return False

        try:
            dataset = self._ray.data.from_items(rows, override_num_blocks=len(rows))
            context = dataset.context
            context.execution_options.preserve_order = True
            context.enable_progress_bars = context.print_on_execution_start = False
            for row in dataset.map(tasks.call, fn_kwargs={"recipe": tasks.recipe()}).iter_rows():
                if not hand_over(row["result"]):
                    return
        except Exception as error:
            hand_over(error)

    def _connected(self) -> Any:
        if self._ray is None:
            os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
            import ray.data

            if not ray.is_initialized():
                try:
                    if self._server:  # Ray would try again for many minutes.
                        socket.create_connection(self._server, _CONNECT_SECONDS).close()
                    options = {"logging_level": logging.ERROR, "log_to_driver": False, "include_dashboard": False}
                    ray.init(self._address, **options)
                except (OSError, RuntimeError, ValueError) as error:
                    raise LeadlineError(
                        f"Cannot join the Ray cluster at {self._address}: {_last_line(error)}. Give the address that "
                        "`ray start --head` printed, and run this on one of the cluster's nodes."
                    ) from error
                self._ours = True
                logging.getLogger("ray.data").setLevel(logging.CRITICAL)
            self._ray = ray
        return self._ray

    def _explained(self, error: Exception) -> LeadlineError:
        if "No module named" in str(error):
            cure = "Install the same Leadline on every node."
        else:
            cure = "What was stored stays; add the same sources again to go on."
        return LeadlineError(f"The Ray cluster at {self._address} failed: {_last_line(error)}. {cure}")


def _prefetchers() -> list[threading.Thread]:
    """The threads behind Ray Data's iterators. One that is left early tells them to stop, and does not wait."""
    return [thread for thread in threading.enumerate() if thread.name == "iter_threaded"]


def _have_ended(threads: list[threading.Thread]) -> bool:
    deadline = time.monotonic() + _CLOSE_SECONDS
    for thread in threads:
        thread.join(deadline - time.monotonic())
    return not any(thread.is_alive() for thread in threads)


def _host_and_port(address: str) -> tuple[str, int]:
    if address.startswith("ray://"):
        raise UsageError("Ray Data does not work through a ray:// client. Run this on a node, with --ray HOST:6379.")
    with suppress(ValueError):
        parts = urlsplit(f"//{address}")
        if parts.hostname and parts.port and parts.netloc == address and "@" not in address:
            return parts.hostname, parts.port
    raise UsageError(f"{address!r} is not a Ray address. Give the head node's HOST:PORT, `auto` or `local`.")


def _size(content: bytes | ReadError) -> int:
    return max(len(content) if isinstance(content, bytes) else 0, _FILE_BYTES)


def _result(outcome: Reading | ReadError) -> Reading:
    if isinstance(outcome, ReadError):
        raise outcome
    return outcome


def _last_line(error: Exception) -> str:
    text = getattr(error, "strerror", None) or str(error).strip() or type(error).__name__
    return text.splitlines()[-1].strip().rstrip(".")[:300]
