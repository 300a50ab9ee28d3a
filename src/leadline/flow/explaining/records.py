"""What `search --explain` reports."""

from typing import Any, Literal

import msgspec

from leadline.core.records import Record

Verdict = Literal["found", "missed", "kept", "moved", "dropped", "blocked", "pinned", "skipped"]


class EdgeVerdict(Record, frozen=True):
    """Whether the edge to `target` carried hits. `condition` is its rule, if it has one."""

    target: str
    condition: str | None
    live: bool


class Changes(Record, frozen=True, kw_only=True):
    """What one node did. Hits are given by id.

    `blocked` are those that a block, of this node or an earlier one, took from its input or its output. `query` is the
    query as it rewrote it, `sets` the variables that it set, and `blocks` the number of blocks that it put up.
    """

    node: str
    added: list[str]
    dropped: list[str]
    blocked: list[str]
    blocked_sources: list[str]
    pinned: list[str]
    blocks: int
    query: str | None
    sets: dict[str, Any]
    edges: list[EdgeVerdict]


class Step(Record, frozen=True, kw_only=True):
    """What one node did with the passages sought.

    `before` and `rank` are the best one's places in its input and output, and `signals` those that the node gave it.
    """

    node: str
    verdict: Verdict
    before: int | None = None
    rank: int | None = None
    score: float | None = None
    signals: dict[str, float] = msgspec.field(default_factory=dict)
    reason: str = ""


class Journey(Record, frozen=True, kw_only=True):
    """The way of one document or passage through a flow. `rank` is its place in the result, if it has one.

    `hit` is the id of the passage that came closest, and `lacks` the words of the query that this one does not have.
    `summary` says in a sentence where it ended, and why.
    """

    source: str
    title: str
    hit: str
    rank: int | None
    summary: str
    lacks: list[str]
    steps: list[Step]


class Explanation(Record, frozen=True):
    """`sought` is there if a document or passage was named."""

    nodes: list[Changes]
    sought: Journey | None = None
