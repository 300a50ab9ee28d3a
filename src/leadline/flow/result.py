"""What a run of a flow gives back."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from leadline.core.answers import Candidate
from leadline.core.records import Hit, Record
from leadline.flow.explaining.records import Explanation

Status = Literal["ok", "skipped", "failed", "timeout"]


class NodeTrace(Record, frozen=True):
    """What one node did. `start_ms` counts from the start of the run.

    `error` says why it failed, and `reason` why it was skipped. `live` names the children to which its edges were live.
    """

    node: str
    processor: str
    status: Status
    start_ms: float
    ms: float
    hits_in: int
    hits_out: int
    error: str | None = None
    reason: str | None = None
    live: tuple[str, ...] = ()


def labelled(hits: Iterable[Hit], node: str) -> list[Hit]:
    """These copies would be most of what a run costs, so they are made only for someone who can see the label."""
    return [replace(hit, node=node) for hit in hits]


class Stages(Mapping[str, Sequence[Hit]]):
    """The hits that each node gave, labelled when they are read."""

    def __init__(self, given: Mapping[str, Sequence[Hit]]) -> None:
        self._given = given

    def __getitem__(self, node: str) -> list[Hit]:
        return labelled(self._given[node], node)

    def __iter__(self) -> Iterator[str]:
        return iter(self._given)

    def __len__(self) -> int:
        return len(self._given)

    def __repr__(self) -> str:
        return repr(dict(self))


class SearchResult(Record, frozen=True, kw_only=True):
    """The hits, best first, and how they came about.

    `answers` are the short answers that the flow proposes, the likeliest first.
    `variables` are as the output node left them. `stages` holds the hits that each node gave. `recalls_failed` says
    that no search succeeded although one was tried, so that having no hits proves nothing. `explanation` is there if it
    was asked for.
    """

    query_id: str | None = None
    query: str
    flow: str
    hits: list[Hit]
    answers: list[Candidate] = msgspec.field(default_factory=list)
    degraded: bool = False
    warnings: list[str] = msgspec.field(default_factory=list)
    trace: list[NodeTrace] = msgspec.field(default_factory=list)
    variables: Mapping[str, Any] = msgspec.field(default_factory=dict)
    stages: Mapping[str, Sequence[Hit]] = msgspec.field(default_factory=dict)
    recalls_failed: bool = False
    explanation: Explanation | None = None

    def to_json(self, *, stages: bool = False) -> str:
        """One line of JSON. On request it has `stages`: the id, title and score of the hits that each node gave."""
        fields = msgspec.structs.asdict(self)
        del fields["stages"], fields["recalls_failed"]
        for optional in "query_id", "explanation":
            if fields[optional] is None:
                del fields[optional]
        if stages:
            fields["stages"] = {
                node: [{"id": hit.id, "title": hit.title, "score": hit.score} for hit in hits]
                for node, hits in self.stages.items()
            }
        return msgspec.json.encode(fields, enc_hook=_plain).decode()


def _plain(value: Any) -> Any:
    """A processor's score is often a numpy number."""
    return value.tolist() if hasattr(value, "tolist") else str(value)
