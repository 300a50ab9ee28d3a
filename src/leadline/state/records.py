"""What the stores take and give. It imports no SQL."""

from typing import Any, Literal, NamedTuple

from leadline.core.records import Record

Kind = Literal["event", "memo", "report"]
"""What a part of a run is. A memo is an entry of its checkpoint."""


class SavedRun(NamedTuple):
    """Ids sort by time. A conversation has the id of its first run. `owner` is a user's id."""

    id: str
    conversation: str
    record: bytes
    owner: str = ""


class Mark(Record, frozen=True):
    """A user's verdict on a hit for a question or, if `answer` is not empty, on that answer from it."""

    question: str
    hit: str
    answer: str
    right: bool
    collection: str
    source: str
    document_id: str


class User(Record, frozen=True):
    """Whom a request is made for. An admin can use every collection. For anyone else, `read` includes `write`."""

    name: str
    id: str
    admin: bool = False
    read: tuple[str, ...] = ()
    write: tuple[str, ...] = ()

    def may_read(self, *collections: str) -> bool:
        return self.admin or set(collections) <= set(self.read)


OWNER = User("", "", admin=True)
"""Whoever can open the home folder, or has the server's own key."""


class AuditEntry(Record, frozen=True):
    """`time` is in ISO 8601. `user` is a name, and is empty for the home folder's owner."""

    number: int
    time: str
    user: str
    action: str
    details: dict[str, Any]
