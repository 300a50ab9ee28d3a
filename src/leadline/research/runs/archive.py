"""The saved runs of a home folder, as records."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice, starmap
from typing import TYPE_CHECKING, Any, Union

from leadline.core.errors import ForbiddenError, NotFoundError, RunError, StoreError
from leadline.core.events import Event, Listener
from leadline.research.report import Finished, Report
from leadline.research.runs import formats
from leadline.research.runs.conversation import Conversation
from leadline.research.runs.recording import Recording
from leadline.research.runs.run import Request, Run
from leadline.research.turn import MOST_TURNS
from leadline.state.opening import State
from leadline.state.records import OWNER, SavedRun, User

if TYPE_CHECKING:
    from leadline.state.runs import RunStore

_ID = re.compile(r"\d{8}-\d{6}-[0-9a-f]{6}")
_END_OF_ID = re.compile(r"[0-9a-f-]{4,}")


class Archive:
    """The runs that one user can see: their own, for as long as they have the grants. Methods block.

    An admin lists only their own too, but can open anyone's by its id.
    """

    def __init__(self, state: State, user: User = OWNER) -> None:
        self._state, self._user = state, user

    def recording(self, run: Run, listener: Listener) -> Recording:
        if not self._state.settings.save_runs:
            return Recording(run, None, listener, self._user.id)
        from leadline.state.runs import RunStore

        with suppress(StoreError):  # The recording meets the same fault, and warns of it.
            self._store.database.prepare()
            self._state.stops.take(run.run_id)  # It was meant for an earlier attempt.
        return Recording(run, RunStore(self._state.database), listener, self._user.id)

    def runs(self, limit: int | None = None) -> list[Run]:
        """The runs that can be read, newest first, without their reports."""
        saved = self._store.newest(owner=self._user.id, limit=limit)
        runs = self._readable(saved)
        return runs if len(runs) == len(saved) else self._readable(self._store.newest(owner=self._user.id))[:limit]

    def quoting(self, wanted: Callable[[str, str, str], bool]) -> list[Run]:
        """The runs that hold a passage whose collection, source and text are `wanted`, even if they did not finish."""
        runs = self._readable(self._store.newest()) if self._user.admin else self.runs()
        return [run for run in runs if any(starmap(wanted, self._quoted(run.run_id)))]

    def faults(self) -> list[str]:
        """Why each run that `runs` leaves out cannot be read."""
        faults = []
        for saved in self._store.newest():
            try:
                _decoded(saved)
            except RunError as error:
                faults.append(str(error))
        return [*faults, *self._state.unmoved.values()]

    def run(self, run_id: str) -> Run:
        """A run with its report, by its id, by the end of its id, or as `last`."""
        return self._with_report(self._read(self._find(run_id)))

    def own_run(self, run_id: str) -> Run:
        """A run to go on with. An admin's wider scope must not get into another user's run or conversation."""
        if (saved := self._find(run_id)).owner != self._user.id:
            raise ForbiddenError(f"The run {saved.id} is another user's. Only they can resume it or follow it up.")
        return self._with_report(self._read(saved))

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

    def forget_grant(self, collection: str) -> None:
        """Keep the user's runs open to them without a grant, but for those that quote its collection."""
        for saved in self._seen(self._store.newest(owner=self._user.id)):
            run = _decoded(saved)
            if collection in run.grants and all(name != collection for name, _, _ in self._quoted(run.run_id)):
                freed = run.replace(grants=tuple(name for name in run.grants if name != collection))
                with suppress(RunError), self._store.holding(saved.id):  # One that is running may yet quote it.
                    if self._store.get(saved.id) == saved:
                        self._store.save(saved._replace(record=formats.dump(freed)))

    @property
    def _store(self) -> RunStore:
        return self._state.runs

    def _seen(self, found: Iterable[SavedRun]) -> Iterator[SavedRun]:
        for saved in found:
            with suppress(RunError):  # There is no telling what a damaged one holds.
                if self._user.admin or (saved.owner == self._user.id and self._user.may_read(*_decoded(saved).grants)):
                    yield saved

    def _find(self, run_id: str) -> SavedRun:
        if _ID.fullmatch(run_id):
            found = list(self._seen(filter(None, [self._store.get(run_id)])))
        elif run_id == "last":
            newest = self._store.newest(owner=self._user.id, limit=1 if self._user.admin else None)
            found = list(islice(self._seen(newest), 1))
        else:
            found = list(self._seen(self._store.newest(ending=run_id))) if _END_OF_ID.fullmatch(run_id) else []
        if len(found) != 1:
            count = "more than one" if found else "no"
            cure = (self._user.admin and self._state.unmoved.get(run_id)) or "`leadline runs list` lists them."
            raise NotFoundError(f"There is {count} run {run_id!r}. {cure}")
        return found[0]

    def _thread(self, run_id: str) -> tuple[str, list[SavedRun]]:
        """A conversation's id and its runs, oldest first. Its id names it even once its first run is removed."""
        known = _ID.fullmatch(run_id) and any(self._seen(self._store.newest(conversation=run_id)))
        name = run_id if known else self._find(run_id).conversation
        return name, list(self._seen(self._store.newest(conversation=name)))[::-1]

    def _remove(self, runs: list[SavedRun]) -> list[str]:
        ids = [run.id for run in runs]
        for run_id in self._state.unmoved.keys() & ids:  # Its folder would keep its text, and bring it back.
            raise RunError(self._state.unmoved[run_id])
        self._store.remove(*ids)
        return ids

    def _with_report(self, run: Run) -> Run:
        for data in self._store.parts(run.run_id, "report"):
            with suppress(ValueError):
                return run.replace(report=formats.load("report", data, Report))
        return run

    def _readable(self, found: list[SavedRun]) -> list[Run]:
        runs = []
        for saved in self._seen(found):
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
