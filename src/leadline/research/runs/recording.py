"""Saving a run as it goes."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from leadline.core.errors import LeadlineError, StoreError
from leadline.core.events import Event, Listener, RunStarted, Warned
from leadline.core.text.secrets import safe_message
from leadline.research.report import Finished
from leadline.research.runs import formats
from leadline.research.runs.checkpoint import Checkpoint
from leadline.research.runs.run import Run
from leadline.state.records import Kind, SavedRun

if TYPE_CHECKING:
    from leadline.state.runs import RunStore


class Recording:
    """A run under way. It passes events on to the listener, and saves them if it has a store.

    A run that cannot be saved goes on, with a warning.
    """

    def __init__(self, run: Run, store: RunStore | None, listener: Listener, owner: str) -> None:
        self.run = run.replace(state="running", error=None, report=None)
        self.checkpoint = Checkpoint()
        self._store, self._owner = store, owner
        self._listener = listener

    @contextmanager
    def running(self) -> Iterator[None]:
        """Save a new run, or a saved one's next attempt, and how the block ends."""
        with ExitStack() as held:
            warning = self._attempt(lambda store: self._begin(store, held))
            try:
                self.emit(RunStarted(self.run.run_id, self.run.question))
                if warning:
                    self._listener(warning)
                yield
            except Exception as error:
                cause = str(error) if isinstance(error, LeadlineError) else repr(error)
                self._end(self.run.replace(state="failed", error=safe_message(cause, 1000)))
                raise
            finally:
                if self.run.state == "running":
                    self._end(self.run.replace(state="interrupted"))

    def emit(self, event: Event) -> None:
        if isinstance(event, Finished):
            self._end(self.run.replace(state="finished"), ("report", formats.dump(event.report)))
        else:
            self._append("event", formats.dump(event))
        self._listener(event)

    def _begin(self, store: RunStore, held: ExitStack) -> None:
        held.enter_context(store.holding(self.run.run_id))
        store.save(self._saved(), clearing="event")
        self.checkpoint = Checkpoint(store.parts(self.run.run_id, "memo"), lambda data: self._append("memo", data))

    def _append(self, kind: Kind, data: bytes) -> None:
        self._write(lambda store: store.append(self.run.run_id, kind, data))

    def _end(self, run: Run, *report: tuple[Kind, bytes]) -> None:
        self.run = run
        self._write(lambda store: store.save(self._saved(), *report, clearing="report" if report else None))

    def _write(self, write: Callable[[RunStore], None]) -> None:
        if warning := self._attempt(write):
            self._listener(warning)

    def _attempt(self, write: Callable[[RunStore], None]) -> Warned | None:
        """The first failure ends all saving."""
        try:
            if store := self._store:
                write(store)
        except StoreError as error:
            self._store = None
            return Warned(f"This run cannot be saved, so it cannot be resumed or followed up. {error}")
        return None

    def _saved(self) -> SavedRun:
        return SavedRun(self.run.run_id, self.run.conversation, formats.dump(self.run), self._owner)
