"""Saved runs. Each is a record and a log of parts, whose bytes only `research.runs` can read."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from sqlalchemy import select

from leadline.core.errors import RunError, StoreError
from leadline.state.database import Database
from leadline.state.records import Kind, SavedRun
from leadline.state.schema import run_parts, runs

_SAVED = select(*(runs.c[name] for name in SavedRun._fields))
_CLAIM_SECONDS = 0.2
"""Someone who only looks at a run claims it for an instant."""


class RunStore:
    """Methods block briefly, and raise `StoreError`. Only whoever is `holding` a run may change it."""

    def __init__(self, database: Database) -> None:
        self.database = database

    def newest(
        self, *, owner: str | None = None, ending: str = "", conversation: str | None = None, limit: int | None = None
    ) -> list[SavedRun]:
        """The runs whose ids have this ending, newest first."""
        query = _SAVED.order_by(runs.c.id.desc()).limit(limit)
        if owner is not None:
            query = query.where(runs.c.owner == owner)
        if ending:
            query = query.where(runs.c.id.endswith(ending, autoescape=True))
        if conversation:
            query = query.where(runs.c.conversation == conversation)
        return [SavedRun._make(row) for row in self.database.read(query)]

    def get(self, run_id: str) -> SavedRun | None:
        return next((SavedRun._make(row) for row in self.database.read(_SAVED.where(runs.c.id == run_id))), None)

    def parts(self, run_id: str, *kinds: Kind) -> list[bytes]:
        """A run's parts of these kinds, in the order in which they came."""
        query = select(run_parts.c.data).where(run_parts.c.run == run_id, run_parts.c.kind.in_(kinds))
        return [data for (data,) in self.database.read(query.order_by(run_parts.c.number))]

    def save(self, run: SavedRun, *parts: tuple[Kind, bytes], clearing: Kind | None = None) -> None:
        """In one transaction, write a run's record, drop its parts of one kind, and add these."""
        with self.database.writing() as db:
            if not db.execute(runs.update().where(runs.c.id == run.id).values(record=run.record)).rowcount:
                db.execute(runs.insert().values(run._asdict()))
            if clearing:
                db.execute(run_parts.delete().where(run_parts.c.run == run.id, run_parts.c.kind == clearing))
            if parts:
                db.execute(run_parts.insert(), [{"run": run.id, "kind": kind, "data": data} for kind, data in parts])

    def append(self, run_id: str, kind: Kind, data: bytes) -> None:
        self.database.insert(run_parts, run=run_id, kind=kind, data=data)

    def remove(self, *run_ids: str) -> None:
        """Delete these runs if nobody holds any, and leave none of their text behind."""
        with ExitStack() as held:
            for run_id in run_ids:
                held.enter_context(self.holding(run_id))
            with self.database.erasing() as db:
                db.execute(runs.delete().where(runs.c.id.in_(run_ids)))
        for run_id in run_ids:
            self.database.forget(f"run-{run_id}")

    @contextmanager
    def holding(self, run_id: str) -> Iterator[None]:
        """Keep a run from every other thread and process. A process that dies lets go."""
        with self.database.claim(f"run-{run_id}", _CLAIM_SECONDS) as claimed:
            if not claimed:
                raise RunError(f"The run {run_id} is still running.")
            yield

    def at_rest(self, run_id: str) -> SavedRun | None:
        """A run as it was last left, if nobody holds it. On a read-only disk there is no telling, so it is None."""
        with suppress(StoreError), self.database.claim(f"run-{run_id}") as claimed:
            return self.get(run_id) if claimed else None
        return None
