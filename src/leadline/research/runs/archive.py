"""The `runs/` folder. Each run has a folder of its own, and holds a lock in it for as long as it is running."""

import re
import secrets
import shutil
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Any, Union

import msgspec
from filelock import FileLock, Timeout

from leadline.errors import LeadlineError, NotFoundError, RunError
from leadline.events import Event, Listener, RunStarted, Warned
from leadline.research.report import Finished, Report
from leadline.research.runs.memo import Memo, encode
from leadline.research.runs.run import Request, Run
from leadline.text.secrets import safe_message

RUN, EVENTS, MEMO, REPORT, LOCK = "run.json", "events.jsonl", "memo.txt", "report.json", "lock"
_ID = re.compile(r"\d{8}-\d{6}-[0-9a-f]{6}")
# Someone who only looks at a run holds its lock for an instant.
_LOCK_SECONDS = 0.2


def new_run(request: Request) -> Run:
    """Its id sorts by time."""
    now = datetime.now(UTC)
    run_id = f"{now:%Y%m%d-%H%M%S}-{now.microsecond // 4000:02x}{secrets.token_hex(2)}"
    started = now.isoformat(timespec="seconds")
    return Run(run_id=run_id, question=request.question, state="running", started=started, request=request)


class Recording:
    """A run under way. It passes events on to the listener, and saves them if it has a folder.

    A run that cannot be saved goes on, with a warning.
    """

    def __init__(self, run: Run, folder: Path | None, listener: Listener) -> None:
        self.run = run
        self._folder = folder
        self._listener = listener
        self._writing = threading.Lock()
        self.memo = Memo(_lines(folder / MEMO) if folder else (), lambda line: self._write(MEMO, line))

    def emit(self, event: Event) -> None:
        if isinstance(event, Finished):
            self._write(REPORT, encode(event.report))
            self.update(state="finished")
        else:
            self._write(EVENTS, encode(event))
        self._listener(event)

    def update(self, **changes: Any) -> None:
        self.run = self.run.replace(**changes)
        self._write(RUN, encode(self.run))

    def _write(self, name: str, data: bytes) -> None:
        try:
            with self._writing:
                if self._folder and name in (EVENTS, MEMO):
                    with (self._folder / name).open("ab") as file:
                        file.write(b"\n" + data)  # A line that a crash cut short then spoils no other.
                elif self._folder:
                    draft = self._folder / f"{name}.new"
                    draft.write_bytes(data)
                    draft.replace(self._folder / name)
        except OSError as error:
            folder, self._folder = self._folder, None
            self._listener(_unsaved(folder, error))


class Archive:
    """Methods block briefly. Other processes may use the same folder."""

    def __init__(self, folder: Path, saving: bool = True) -> None:
        self._root = folder
        self._saving = saving

    @contextmanager
    def recording(self, run: Run, listener: Listener) -> Iterator[Recording]:
        """Save a new run, or a saved one's next attempt, and how the block ends."""
        folder = self._root / run.run_id if self._saving else None
        with ExitStack() as held:
            problem = None
            try:
                if folder:
                    self._root.mkdir(mode=0o700, parents=True, exist_ok=True)
                    folder.mkdir(exist_ok=True)
                    held.enter_context(self._holding(folder))
                    (folder / EVENTS).unlink(missing_ok=True)
            except OSError as error:
                folder, problem = None, _unsaved(folder, error)
            recording = Recording(run, folder, listener)
            recording.update(state="running", error=None, report=None)
            try:
                recording.emit(RunStarted(run.run_id, run.question))
                if problem:
                    listener(problem)
                yield recording
            except Exception as error:
                cause = str(error) if isinstance(error, LeadlineError) else repr(error)
                recording.update(state="failed", error=safe_message(cause, 1000))
                raise
            finally:
                if recording.run.state == "running":
                    recording.update(state="interrupted")

    def runs(self, limit: int | None = None) -> list[Run]:
        """The runs, newest first, without their reports."""
        return list(islice(filter(None, map(self._read, self._folders())), limit))

    def run(self, run_id: str) -> Run:
        """A run with its report, by its id, by the end of its id, or as `last`."""
        folder = self._find(run_id)
        if not (run := self._read(folder)):
            raise RunError(f"The run in {folder} is damaged. `leadline runs remove {folder.name}` removes it.")
        with suppress(OSError, ValueError):
            return run.replace(report=msgspec.json.decode((folder / REPORT).read_bytes(), type=Report))
        return run

    def events(self, run_id: str, after: int = 0) -> list[Event]:
        """The events of a run's latest attempt so far, but for the first `after`."""
        run = self.run(run_id)
        decoder = msgspec.json.Decoder(Union[tuple(Event.__subclasses__())])  # noqa: UP007
        events: list[Event] = []
        for line in _lines(self._root / run.run_id / EVENTS):
            with suppress(ValueError):
                events.append(decoder.decode(line))
        if run.state == "finished" and run.report:
            events.append(Finished(run.report))
        return events[after:]

    def remove(self, run_id: str) -> str:
        """Delete a run that is not running, and return its id."""
        folder = self._find(run_id)
        try:
            with self._holding(folder):
                (folder / RUN).unlink(missing_ok=True)
            shutil.rmtree(folder)
        except OSError as error:
            raise RunError(f"Cannot remove {folder}: {error.strerror}.") from error
        return folder.name

    def _folders(self) -> list[Path]:
        return sorted((folder for folder in self._root.glob("*") if _ID.fullmatch(folder.name)), reverse=True)

    def _find(self, run_id: str) -> Path:
        if _ID.fullmatch(run_id):
            found = [folder] if (folder := self._root / run_id).is_dir() else []
        elif run_id == "last":
            found = self._folders()[:1]
        else:
            found = [folder for folder in self._folders() if len(run_id) >= 4 and folder.name.endswith(run_id)]
        if len(found) != 1:
            count = "more than one" if found else "no"
            raise NotFoundError(f"There is {count} run {run_id!r}. `leadline runs list` lists them.")
        return found[0]

    def _read(self, folder: Path) -> Run | None:
        try:
            run = msgspec.json.decode((folder / RUN).read_bytes(), type=Run)
            if run.state == "running":
                with suppress(Timeout), FileLock(folder / LOCK, timeout=0):
                    # It may have ended since it was read. If not, its process is gone.
                    run = msgspec.json.decode((folder / RUN).read_bytes(), type=Run)
                    return run.replace(state="interrupted") if run.state == "running" else run
        except (OSError, ValueError):
            return None
        return run

    @contextmanager
    def _holding(self, folder: Path) -> Iterator[None]:
        lock = FileLock(folder / LOCK, timeout=_LOCK_SECONDS, thread_local=False)
        try:
            lock.acquire()
        except Timeout:
            raise RunError(f"The run {folder.name} is still running.") from None
        try:
            yield
        finally:
            lock.release()


def _lines(file: Path) -> list[bytes]:
    try:
        return file.read_bytes().split(b"\n")[1:]
    except OSError:
        return []


def _unsaved(folder: Path | None, error: OSError) -> Warned:
    return Warned(f"This run cannot be saved in {folder} ({error.strerror}), so it cannot be resumed.")
