"""What a report claims, and the passages that it cites."""

from typing import Literal

from leadline.core.records import Hit, Record

Verdict = Literal["supported", "contradicted", "unsupported", "unchecked"]
"""What its evidence says of a claim. It is `unchecked` if no entailment model could be had that reads them."""


class Citation(Hit, frozen=True, kw_only=True):
    """The passage behind the mark `[n]`. `quote` is verbatim from its text."""

    n: int
    quote: str


class Claim(Record, frozen=True):
    """A sentence of a report, which `start` and `end` place in its `markdown`, with the numbers of its citations.

    `support` runs from 0 to 1, and is `weak` under a half. An `inferred` citation is one that the writer left out, and
    that code found by matching words and figures.
    """

    start: int
    end: int
    citations: tuple[int, ...]
    support: float | None
    weak: bool
    inferred: bool = False
    verdict: Verdict = "unchecked"
