"""Who asked, read, uploaded and removed what.

A server that has users records each `search` with the sources of its first 100 hits, each `ask` with its run, and each
`read`, `download`, `upload`, `remove`, `describe`, `save_flow` and change to the users. A search, a question or a read
that cannot be recorded is refused. Refused requests, lists and the opening of saved runs are not recorded. A question
stays in the log when its run is removed.
"""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import select

from leadline.state.database import Database
from leadline.state.records import AuditEntry
from leadline.state.schema import audit


class AuditLog:
    def __init__(self, database: Database) -> None:
        self.database = database

    def record(self, user: str, action: str, details: dict[str, Any]) -> None:
        self.database.insert(audit, time=_iso(datetime.now()), user=user, action=action, details=details)

    def newest(self, *, user: str | None = None, before: int | None = None, limit: int = 100) -> list[AuditEntry]:
        """Newest first. `before` is the number of the entry that the last page ended with."""
        query = select(audit).order_by(audit.c.number.desc()).limit(limit)
        if user is not None:
            query = query.where(audit.c.user == user)
        if before is not None:
            query = query.where(audit.c.number < before)
        return [AuditEntry(**row._mapping) for row in self.database.read(query)]

    def prune(self, before: datetime) -> int:
        """Delete the older entries, and return how many there were."""
        with self.database.erasing() as db:
            return db.execute(audit.delete().where(audit.c.time < _iso(before))).rowcount


def _iso(time: datetime) -> str:
    return time.astimezone(UTC).isoformat(timespec="seconds")
