"""The saved runs of a home folder, as records."""

from __future__ import annotations

import json
import re
import threading
from collections.abc import Callable
from contextlib import suppress
from itertools import starmap
from pathlib import Path
from typing import TYPE_CHECKING, Any, Union

from leadline.core.errors import NotFoundError, RunError, StoreError
from leadline.core.events import Event, Listener
from leadline.research.report import Finished, Report
from leadline.research.runs import formats
from leadline.research.runs.conversation import Conversation
from leadline.research.runs.recording import Recording
from leadline.research.runs.run import Request, Run
from leadline.research.turn import MOST_TURNS
from leadline.state.records import SavedRun

if TYPE_CHECKING:
    from leadline.state.runs import RunStore

_ID = re.compile(r"\d{8}-\d{6}-[0-9a-f]{6}")
_END_OF_ID = re.compile(r"[0-9a-f-]{4,}")


class Archive:
    """Methods block, and the first opens the database. Other processes may use the same one."""

    def __init__(self, home: Path, saving: bool = True) -> None:
        self._home = home
        self._saving = saving
        self._opened: RunStore | None = None
        self._opening = threading.Lock()
        self._moved = False
        self._unmoved: dict[str, str] = {}

    def recording(self, run: Run, listener: Listener) -> Recording:
        if not self._saving:
            return Recording(run, None, listener)
        with suppress(StoreError):  # The recording meets the same fault, and warns of it.
            self._store.database.prepare()
        return Recording(run, self._opened, listener)

    def runs(self, limit: int | None = None) -> list[Run]:
        """The runs that can be read, newest first, without their reports."""
        saved = self._store.newest(limit=limit)
        runs = self._readable(saved)
        return runs if len(runs) == len(saved) else self._readable(self._store.newest())[:limit]

    def quoting(self, wanted: Callable[[str, str, str], bool]) -> list[Run]:
        """The runs that hold a passage whose collection, source and text are `wanted`, even if they did not finish."""
        return [run for run in self.runs() if any(starmap(wanted, self._quoted(run.run_id)))]

    def faults(self) -> list[str]:
        """Why each run that `runs` leaves out cannot be read."""
        faults = []
        for saved in self._store.newest():
            try:
                _decoded(saved)
            except RunError as error:
                faults.append(str(error))
        return [*faults, *self._unmoved.values()]

    def run(self, run_id: str) -> Run:
        """A run with its report, by its id, by the end of its id, or as `last`."""
        return self._with_report(self._read(self._find(run_id)))

    def conversation(self, run_id: str) -> Conversation:
        """The conversation that a run belongs to."""
        name, saved = self._thread(run_id)
        return Conversation(name, tuple(map(self._with_report, self._readable(saved))))

    def leading_to(self, request: Request) -> list[Run]:
        """The last few runs that a request follows up, oldest first, back to any that has been removed."""
        runs: list[Run] = []
        while request.after and len(runs) < MOST_TURNS and (saved := self._store.get(request.after)):
            runs.append(self._with_report(_decoded(saved)))
            request = runs[-1].request
        return runs[::-1]

    def events(self, run_id: str, after: int = 0) -> list[Event]:
        """The events of a run's latest attempt so far, but for the first `after`."""
        run = self.run(run_id)
        any_event = Union[tuple(Event.__subclasses__())]  # type: ignore[valid-type]  # noqa: UP007
        events: list[Event] = []
        for data in self._store.parts(run.run_id, "event"):
            with suppress(ValueError):
                events.append(formats.load("event", data, any_event))
        if run.state == "finished" and run.report:
            events.append(Finished(run.report))
        return events[after:]

    def remove(self, run_id: str) -> str:
        """Delete a run that is not running, and return its id."""
        return self._remove([self._find(run_id)])[0]

    def remove_conversation(self, run_id: str) -> list[str]:
        """Delete all the runs of a conversation, or none if one is running, and return their ids."""
        return self._remove(self._thread(run_id)[1])

    def close(self) -> None:
        with self._opening:
            if self._opened:
                self._opened.database.close()

    @property
    def _store(self) -> RunStore:
        from leadline.state.database import Database
        from leadline.state.run_folders import move_runs
        from leadline.state.runs import RunStore

        with self._opening:
            self._opened = self._opened or RunStore(Database(self._home))
            if not self._moved:
                self._unmoved = move_runs(self._home, self._opened)
                self._moved = not self._unmoved
            return self._opened

    def _find(self, run_id: str) -> SavedRun:
        if _ID.fullmatch(run_id):
            found = [saved] if (saved := self._store.get(run_id)) else []
        elif run_id == "last":
            found = self._store.newest(limit=1)
        else:
            found = self._store.newest(ending=run_id, limit=2) if _END_OF_ID.fullmatch(run_id) else []
        if len(found) != 1:
            count = "more than one" if found else "no"
            cure = self._unmoved.get(run_id, "`leadline runs list` lists them.")
            raise NotFoundError(f"There is {count} run {run_id!r}. {cure}")
        return found[0]

    def _thread(self, run_id: str) -> tuple[str, list[SavedRun]]:
        """A conversation's id and its runs, oldest first. Its id names it even once its first run is removed."""
        known = _ID.fullmatch(run_id) and self._store.newest(conversation=run_id, limit=1)
        name = run_id if known else self._find(run_id).conversation
        return name, self._store.newest(conversation=name)[::-1]

    def _remove(self, runs: list[SavedRun]) -> list[str]:
        ids = [run.id for run in runs]
        for run_id in self._unmoved.keys() & ids:  # Its folder would keep its text, and bring it back.
            raise RunError(self._unmoved[run_id])
        self._store.remove(*ids)
        return ids

    def _with_report(self, run: Run) -> Run:
        for data in self._store.parts(run.run_id, "report"):
            with suppress(ValueError):
                return run.replace(report=formats.load("report", data, Report))
        return run

    def _readable(self, found: list[SavedRun]) -> list[Run]:
        runs = []
        for saved in found:
            with suppress(RunError):
                runs.append(self._read(saved))
        return runs

    def _read(self, saved: SavedRun) -> Run:
        run = _decoded(saved)
        if run.state == "running" and (left := self._store.at_rest(saved.id)):
            run = _decoded(left)  # It may have ended since it was read. If not, its process is gone.
            return run.replace(state="interrupted") if run.state == "running" else run
        return run

    def _quoted(self, run_id: str) -> set[tuple[str, str, str]]:
        """The collection, source and text of every hit in a run's report and saved searches, of any format."""
        found = set()

        def note(value: dict[str, Any]) -> None:
            hit = tuple(field for key in ("collection", "source", "text") if isinstance(field := value.get(key), str))
            if len(hit) == 3:
                found.add(hit)

        for data in self._store.parts(run_id, "report", "memo"):
            with suppress(ValueError):
                json.loads(data, object_hook=note)
        return found


def _decoded(saved: SavedRun) -> Run:
    try:
        run: Run = formats.load("run", saved.record, Run)
    except RunError as error:
        raise RunError(f"Cannot read the run {saved.id}. {error}") from None
    except ValueError as error:
        raise RunError(f"The run {saved.id} is damaged. `leadline runs remove {saved.id}` removes it.") from error
    return run.replace(conversation=saved.conversation)
