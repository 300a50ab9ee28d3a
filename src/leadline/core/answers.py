"""Short answers: those that a flow proposes, and the one that a report gives."""

from typing import Literal, Self

from leadline.core.records import Record

SURE = 0.6
"""A short answer of less confidence than this is introduced as a possibility."""


class Candidate(Record, frozen=True, kw_only=True):
    """A short answer that a search proposes, and the chance that it is right. `hit` is the id of its passage.

    `start` and `end` are offsets in that hit's document. Several cells are joined by "; ". An answer from a table also
    has the number of `rows` that it rests on, and the ids of any `others` among the hits that hold its cells.
    """

    text: str
    kind: Literal["span", "cell", "computed"] = "span"
    confidence: float
    hit: str
    start: int
    end: int
    working: str | None = None
    others: tuple[str, ...] = ()
    rows: int = 0


class Answer(Record, frozen=True, kw_only=True):
    """A report's short answer. Of those with a `confidence` of 0.8, about four in five are right.

    A `span` is verbatim, and a `cell` has its unit and scale. `start` and `end` place either in the document of its
    first citation. A `computed` answer is worked out from what is cited, and `working` shows how.
    A `written` one is a language model's, and its confidence follows from the verdict on its claim.
    """

    text: str
    kind: Literal["span", "cell", "computed", "written"]
    confidence: float
    citations: tuple[int, ...]
    working: str | None = None
    start: int | None = None
    end: int | None = None

    @classmethod
    def of(cls, found: Candidate, citations: tuple[int, ...]) -> Self:
        return cls(
            text=" ".join(found.text.split()),
            kind=found.kind,
            confidence=found.confidence,
            citations=citations,
            working=found.working,
            start=None if found.working else found.start,
            end=None if found.working else found.end,
        )
