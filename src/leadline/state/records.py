"""What the stores take and give. It imports no SQL."""

from typing import Literal, NamedTuple

Kind = Literal["event", "memo", "report"]
"""What a part of a run is. A memo is an entry of its checkpoint."""


class SavedRun(NamedTuple):
    """Ids sort by time. A conversation has the id of its first run."""

    id: str
    conversation: str
    record: bytes
