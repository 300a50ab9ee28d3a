"""The `runs/` folder. Each run has a folder of its own, and holds a lock in it for as long as it is running."""

import json
import os
import re
import secrets
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from itertools import starmap
from pathlib import Path
from typing import Any, TypeVar, Union

from filelock import FileLock, Timeout

from leadline.core.errors import LeadlineError, NotFoundError, RunError
from leadline.core.events import Event, Listener, RunStarted, Warned
from leadline.core.text.secrets import safe_message
from leadline.research.report import Finished, Report
from leadline.research.runs import formats
from leadline.research.runs.checkpoint import Checkpoint
from leadline.research.runs.run import Request, Run

T = TypeVar("T")

FOLDER = "runs"
RUN, EVENTS, CHECKPOINT, REPORT, LOCK = "run.json", "events.jsonl", "memo.jsonl", "report.json", "lock"
_ID = re.compile(r"\d{8}-\d{6}-[0-9a-f]{6}")
# Someone who only looks at a run holds its lock for an instant.
_LOCK_SECONDS = 0.2
_BUSY_FILE_WAITS = (0.01, 0.05, 0.2)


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
        self.checkpoint = Checkpoint(
            _lines(folder / CHECKPOINT) if folder else (), lambda line: self._write(CHECKPOINT, line)
        )

    def emit(self, event: Event) -> None:
        if isinstance(event, Finished):
            self._write(REPORT, formats.dump(event.report))
            self.update(state="finished")
        else:
            self._write(EVENTS, formats.dump(event))
        self._listener(event)

    def update(self, **changes: Any) -> None:
        self.run = self.run.replace(**changes)
        self._write(RUN, formats.dump(self.run))

    def _write(self, name: str, data: bytes) -> None:
        try:
            with self._writing:
                if self._folder and name in (EVENTS, CHECKPOINT):
                    with (self._folder / name).open("ab") as file:
                        file.write(b"\n" + data)  # A line that a crash cut short then spoils no other.
                elif self._folder:
                    draft = self._folder / f"{name}.new"
                    draft.write_bytes(data)
                    _patiently(draft.replace, self._folder / name)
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
                    folder.mkdir(mode=0o700, exist_ok=True)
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
        """The runs that can be read, newest first, without their reports."""
        runs: list[Run] = []
        for folder in self._folders():
            if len(runs) == limit:
                break
            with suppress(RunError):
                runs.append(self._read(folder))
        return runs

    def quoting(self, wanted: Callable[[str, str, str], bool]) -> list[Run]:
        """The runs that hold a passage whose collection, source and text are `wanted`, even if they did not finish."""
        return [run for run in self.runs() if any(starmap(wanted, _quoted(self._root / run.run_id)))]

    def faults(self) -> list[str]:
        """Why each run that `runs` leaves out cannot be read."""
        faults = []
        for folder in self._folders():
            try:
                self._read(folder)
            except RunError as error:
                faults.append(str(error))
        return faults

    def run(self, run_id: str) -> Run:
        """A run with its report, by its id, by the end of its id, or as `last`."""
        folder = self._find(run_id)
        run = self._read(folder)
        with suppress(OSError, ValueError):
            return run.replace(report=formats.load("report", _patiently((folder / REPORT).read_bytes), Report))
        return run

    def events(self, run_id: str, after: int = 0) -> list[Event]:
        """The events of a run's latest attempt so far, but for the first `after`."""
        run = self.run(run_id)
        any_event = Union[tuple(Event.__subclasses__())]  # type: ignore[valid-type]  # noqa: UP007
        events: list[Event] = []
        for line in _lines(self._root / run.run_id / EVENTS):
            with suppress(ValueError):
                events.append(formats.load("event", line, any_event))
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
        """A process that died before its run was first saved leaves a folder that is no run."""
        try:
            found = [folder for folder in self._root.iterdir() if _ID.fullmatch(folder.name)]
            return sorted((folder for folder in found if (folder / RUN).exists()), reverse=True)
        except (FileNotFoundError, NotADirectoryError):
            return []
        except OSError as error:
            raise RunError(f"Cannot list the runs in {self._root}: {error.strerror}.") from error

    def _find(self, run_id: str) -> Path:
        if _ID.fullmatch(run_id):
            found = [folder] if os.path.isdir(folder := self._root / run_id) else []  # noqa: PTH112 - it never raises
        elif run_id == "last":
            found = self._folders()[:1]
        else:
            found = [folder for folder in self._folders() if len(run_id) >= 4 and folder.name.endswith(run_id)]
        if len(found) != 1:
            count = "more than one" if found else "no"
            raise NotFoundError(f"There is {count} run {run_id!r}. `leadline runs list` lists them.")
        return found[0]

    def _read(self, folder: Path) -> Run:
        run = _saved(folder)
        if run.state == "running":
            # One that may not take the lock, as on a read-only disk, cannot tell whether the run's process lives.
            with suppress(Timeout, OSError), FileLock(folder / LOCK, timeout=0):
                run = _saved(folder)  # It may have ended since it was read. If not, its process is gone.
                return run.replace(state="interrupted") if run.state == "running" else run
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


def _saved(folder: Path) -> Run:
    try:
        run: Run = formats.load("run", _patiently((folder / RUN).read_bytes), Run)
    except RunError as error:
        raise RunError(f"Cannot read {folder}. {error}") from None
    except PermissionError as error:
        raise RunError(f"Cannot read {folder}: {error.strerror}.") from error
    except (OSError, ValueError) as error:
        raise RunError(f"The run in {folder} is damaged. `leadline runs remove {folder.name}` removes it.") from error
    return run


def _quoted(folder: Path) -> set[tuple[str, str, str]]:
    """The collection, source and text of every hit in a run's report and saved searches, of any format."""
    found = set()

    def note(value: dict[str, Any]) -> None:
        hit = tuple(field for key in ("collection", "source", "text") if isinstance(field := value.get(key), str))
        if len(hit) == 3:
            found.add(hit)

    for line in (*_lines(folder / REPORT), *_lines(folder / CHECKPOINT)):
        with suppress(ValueError):
            json.loads(line, object_hook=note)
    return found


def _patiently(action: Callable[..., T], *arguments: Any) -> T:
    """Windows lets nobody replace a file that is being read, or read one that is being replaced."""
    for seconds in _BUSY_FILE_WAITS:
        with suppress(PermissionError):
            return action(*arguments)
        time.sleep(seconds)
    return action(*arguments)


def _lines(file: Path) -> list[bytes]:
    try:
        return file.read_bytes().strip().splitlines()
    except OSError:
        return []


def _unsaved(folder: Path | None, error: OSError) -> Warned:
    return Warned(f"This run cannot be saved in {folder} ({error.strerror}), so it cannot be resumed.")
