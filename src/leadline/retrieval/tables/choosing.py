"""Which table to believe, where several answer a question."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property

from leadline.retrieval.tables.cues import shows
from leadline.retrieval.tables.figures import Figure, figure
from leadline.retrieval.tables.grid import SAMPLE, Grid, Spot, is_blank
from leadline.retrieval.tables.labels import terms
from leadline.retrieval.tables.request import Request
from leadline.retrieval.tables.selection import subject
from leadline.retrieval.tables.solution import Solution

LIKELY = 0.5
_RIVAL = 0.1
"""Another table's different answer casts doubt if its chance is within this of the best."""
_UNFOUND = 0.6
"""What is left of the chance of a table that neither the search nor another table speaks for. It is not fitted."""
_TITLE_CHARS = 160


@dataclass(frozen=True)
class Outcome:
    """With no `solution`, the `spots` are those that the question is about."""

    grid: Grid
    spots: Sequence[Spot]
    solution: Solution | None = None
    confidence: float = 0.0
    was_found: bool = True
    """Whether the search found the table."""
    rivals: Sequence["Outcome"] = ()
    """With no `solution`, the other tables that may as well be meant."""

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

    @property
    def is_a_share(self) -> bool:
        """Whether its table gives amounts as percentages of another."""
        said = (self.grid.heading, self.grid.caption[-_TITLE_CHARS:], self.grid.columns[0].name)
        return self.text.endswith("%") and shows("shares", " ".join((*said, *self.grid.notes)))

    @cached_property
    def heading(self) -> str:
        """The nearest above its table, unless that is the document's title."""
        return "" if self.grid.heading == self.grid.chunks[0].title else self.grid.heading

    @cached_property
    def title(self) -> set[str]:
        """The terms of its table's headings, and of the line above that."""
        chunk, line = self.grid.chunks[0], self.grid.line_above
        own = (*(each for each in chunk.headings if each != chunk.title), line * (len(line) <= _TITLE_CHARS))
        return set(terms(" ".join(own)))

    @cached_property
    def labels(self) -> set[str]:
        """The terms of its first cell's row and column."""
        spot = self.spots[0]
        return set(terms(" ".join((*spot.row.texts, *spot.row.sections, spot.column.name))))


def likeliest(outcomes: Sequence[Outcome], request: Request) -> Outcome | None:
    """Of tables that fit about as well, those of the document that the search put first are considered."""
    top = max((each.confidence for each in outcomes), default=0.0)
    near = [each for each in outcomes if each.confidence >= top - _RIVAL]
    if not top:
        return next(iter(near), None)
    own = [each for each in near if each.grid.chunks[0].source == near[0].grid.chunks[0].source]
    # The rows of a list may go on in another file, such as next month's, or that may be a copy. Neither sum is sure.
    differ = len({each.text for each in near}) > 1
    if own[0].grid.is_list and len(own[0].spots) > 1 and len(own) < len(near) and differ:
        return Outcome(own[0].grid, own[0].spots)
    meant = [each for each in own if _is_meant(each, request)]
    if not meant:
        return Outcome(own[0].grid, own[0].spots)
    own = _best_titled(_plainest(meant, request), request)
    own = [each for each in own if shows("whole", each.heading)] or own
    return _by_vote([each for each in own if not shows("planned", each.heading)] or own, request)


def _by_vote(own: Sequence[Outcome], request: Request) -> Outcome:
    """Dissent is a doubt, and a tie between alike tables gives no figure."""
    sizes = [_size_as_a_whole(each, own, request) for each in own]
    votes = [sum(_agree(other, each) for other in own) for each in own]
    # Directors are listed under "Board of directors", and some of them again under a committee.
    asked = set(terms(request.text)) - set.intersection(*(each.title for each in own))
    headed = [not re.search(r"\d", each.text) and not asked.isdisjoint(each.title) for each in own]
    merits = list(zip(headed, (2 * size >= max(sizes) for size in sizes), votes, strict=True))
    best = max(range(len(own)), key=lambda at: (merits[at], sizes[at]))
    twins = [Outcome(each.grid, each.spots) for each in own if _are_twins(own[best], each) and not headed[best]]
    if votes[best] == 1 and (twins or merits.count(merits[best]) > 2):
        return Outcome(own[best].grid, own[best].spots, rivals=twins)
    agreed = (1 + 3 * votes[best] / len(own)) / 4 * (1 if own[best].was_found or votes[best] > 1 else _UNFOUND)
    return replace(own[best], confidence=max(own[best].confidence * agreed, LIKELY))


def _is_meant(outcome: Outcome, request: Request) -> bool:
    """A budget, an associate's accounts and a year's movement answer only if asked for, or by name."""
    if outcome.is_a_movement and not ((request.kinds and len(outcome.spots) == 1) or shows("flows", request.question)):
        return False
    kinds = ("apart", "planned") if shows("past", request.question) else ("apart",)
    if all(shows(kind, request.question) for kind in kinds if shows(kind, outcome.heading)):
        return True
    held = {*terms(outcome.heading), *(outcome.labels if outcome.grid.is_list else ())}
    names = (set(terms(name)) - subject(request, outcome.grid.chunks[0]) for name in request.names)
    return any(name and name <= held for name in names)


def _are_twins(one: Outcome, other: Outcome) -> bool:
    """Whether tables of one form give different answers under different headings, as those of two regions do."""
    own, theirs = ({row.texts[0] for row in each.grid.rows[:SAMPLE]} for each in (one, other))
    names = {tuple(column.name for column in each.grid.columns) for each in (one, other)}
    is_alike = len(names) == 1 and 2 * len(own & theirs) >= max(len(own), len(theirs))
    return is_alike and one.heading != other.heading and not _agree(one, other)


def _plainest(outcomes: list[Outcome], request: Request) -> list[Outcome]:
    """Those that take a question in its plainest sense, where it looks something up and says no more."""
    tests: tuple[Callable[[Outcome], object], ...] = (
        lambda each: not is_blank(each.text),
        lambda each: not request.periods or each.grid.has_years,
        lambda each: not each.is_a_share or request.in_percent,
    )
    for test in () if request.kinds else tests:
        outcomes = list(filter(test, outcomes)) or outcomes
    return outcomes


def _best_titled(outcomes: list[Outcome], request: Request) -> list[Outcome]:
    """Those whose titles have most of what the question says beyond their cells' labels, such as a plan or a month."""
    asked = set(terms(request.question)) - subject(request, outcomes[0].grid.chunks[0])
    titles = ((each.title - request.filler).union(terms(each.heading)) - each.labels for each in outcomes)
    fits = [len(asked & title) for title in titles]
    return [each for each, fit in zip(outcomes, fits, strict=True) if fit == max(fits)]


def _agree(one: Outcome, other: Outcome) -> bool:
    """Whether they give the same answer, perhaps in another scale."""
    if one.money and other.money:
        return abs(_size(one.money) - _size(other.money)) <= max(map(_rounding, (one.money, other.money)))
    return (re.sub(r"\D", "", one.text) or one.text) == (re.sub(r"\D", "", other.text) or other.text)


def _size_as_a_whole(outcome: Outcome, rivals: Sequence[Outcome], request: Request) -> Decimal:
    """Where accounts have one line in several tables, its far smaller amounts are mostly parts of the largest.

    That is not so of prices, say, which have no years. Amounts that differ only by rounding have the same size.
    """
    if request.kinds or not (request.periods and rivals[0].money and rivals[0].grid.has_years):
        return Decimal(0)
    return max((_size(each.money) for each in rivals if each.money and _agree(each, outcome)), default=Decimal(0))


def _size(money: Figure) -> Decimal:
    return abs(money.value) * money.unit.factor


def _rounding(money: Figure) -> Decimal:
    return Decimal(5).scaleb(int(money.value.as_tuple().exponent) - 1) * money.unit.factor
