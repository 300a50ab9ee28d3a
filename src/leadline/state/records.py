"""What the stores take and give. It imports no SQL."""

from typing import Literal, NamedTuple

from leadline.core.records import Record

Kind = Literal["event", "memo", "report"]
"""What a part of a run is. A memo is an entry of its checkpoint."""


class SavedRun(NamedTuple):
    """Ids sort by time. A conversation has the id of its first run."""

    id: str
    conversation: str
    record: bytes


class Mark(Record, frozen=True):
    """A user's verdict on a hit for a question or, if `answer` is not empty, on that answer from it."""

    question: str
    hit: str
    answer: str
    right: bool
    collection: str
    source: str
    document_id: str
