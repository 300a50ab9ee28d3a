"""Which table to believe, where several answer a question."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from leadline.retrieval.tables.cues import shows
from leadline.retrieval.tables.figures import Figure, figure
from leadline.retrieval.tables.grid import Grid, Spot, is_blank
from leadline.retrieval.tables.request import Request
from leadline.retrieval.tables.solution import Solution

LIKELY = 0.5
_RIVAL = 0.1
"""Another table's different answer casts doubt if its chance is within this of the best."""
_UNFOUND = 0.75
"""What is left of the chance of a table that neither the search nor another table speaks for. It is not fitted."""


@dataclass(frozen=True)
class Outcome:
    """With no `solution`, the `spots` are those that the question is about."""

    grid: Grid
    spots: Sequence[Spot]
    solution: Solution | None = None
    confidence: float = 0.0
    was_found: bool = True
    """Whether the search found the table."""

    @property
    def text(self) -> str:
        return self.solution.text if self.solution else ""

    @property
    def money(self) -> Figure | None:
        found = figure(self.text)
        return found if found and (found.unit.currency or found.unit.scale) else None

    @property
    def is_a_movement(self) -> bool:
        """Under "Changes in assets", the row "Inventories" may say how far they moved, and not how large they are."""
        return any(shows("movements", title) for title in self.spots[0].row.sections)


def likeliest(outcomes: Sequence[Outcome], request: Request) -> Outcome | None:
    """Of tables that fit about as well, those of the document that the search put first vote. Dissent is a doubt."""
    top = max((each.confidence for each in outcomes), default=0.0)
    near = [each for each in outcomes if each.confidence >= top - _RIVAL]
    if not top:
        return next(iter(near), None)
    own = [each for each in near if each.grid.chunks[0].source == near[0].grid.chunks[0].source]
    # The rows of a list may go on in another file, such as next month's, or that may be a copy. Neither sum is sure.
    differ = len({each.text for each in near}) > 1
    if own[0].grid.is_list and len(own[0].spots) > 1 and len(own) < len(near) and differ:
        return Outcome(own[0].grid, own[0].spots)
    own = _plainest(own, request)
    votes = [sum(_supports(other, each) for other in own) for each in own]
    # Where a line has one name in several tables, the smaller amounts are mostly parts of the largest.
    best = max(range(len(own)), key=lambda at: (votes[at], _roughly(own[at], own)))
    agreed = (1 + 2 * votes[best] / len(own)) / 3 * (1 if own[best].was_found or votes[best] > 1 else _UNFOUND)
    return replace(own[best], confidence=max(own[best].confidence * agreed, LIKELY))


def _plainest(outcomes: list[Outcome], request: Request) -> list[Outcome]:
    """Those that take a question in its plainest sense, where it looks a figure up and says no more."""
    if request.kinds or request.chooses:
        return outcomes
    tests: tuple[Callable[[Outcome], object], ...] = (
        lambda each: not is_blank(each.text),
        lambda each: not request.periods or each.grid.has_years,
        lambda each: not each.is_a_movement,
        lambda each: not each.text.endswith("%") or request.in_percent or shows("unscaled", request.text),
    )
    for test in tests:
        outcomes = list(filter(test, outcomes)) or outcomes
    return outcomes


def _supports(one: Outcome, other: Outcome) -> bool:
    """Whether it gives the same answer, perhaps in another scale, or some of the other's names."""
    if one.money and other.money:
        return abs(_size(one.money) - _size(other.money)) <= max(map(_rounding, (one.money, other.money)))
    if re.search(r"\d", one.text):
        return re.sub(r"\D", "", one.text) == re.sub(r"\D", "", other.text)
    return set(one.text.split("; ")) <= set(other.text.split("; "))


def _roughly(outcome: Outcome, rivals: Sequence[Outcome]) -> Decimal:
    """Its amount of money, if it was looked up. Those that differ only by rounding have the same."""
    looked_up = outcome.solution and not outcome.solution.working
    agreeing = (each.money for each in rivals if looked_up and _supports(each, outcome))
    return max((_size(money) for money in agreeing if money), default=Decimal(0))


def _size(money: Figure) -> Decimal:
    return abs(money.value) * money.unit.factor


def _rounding(money: Figure) -> Decimal:
    return Decimal(5).scaleb(int(money.value.as_tuple().exponent) - 1) * money.unit.factor
