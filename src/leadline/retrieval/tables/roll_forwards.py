"""Roll-forwards: a year's movements, which have no date of their own, between an opening and a closing balance."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from leadline.core.text.periods import Period, period_of, undated
from leadline.retrieval.tables.cues import shows
from leadline.retrieval.tables.labels import label

_BALANCES = 2
_MARCH = 3
"""A year that closes earlier is named by some after the year in which it opens."""


class Movements(NamedTuple):
    """One year's movements lie between the rows `opening` and `closing`. `title` says what moves."""

    opening: int
    closing: int
    period: Period
    title: str


def movements(names: Sequence[str]) -> Iterator[Movements]:
    """The runs of rows, given by their names, that lie between two balances a year apart."""
    yield from _undated(names)
    dated = [(at, period) for at, name in enumerate(names) if (period := period_of(name))]
    for (first, opening), (last, closing) in pairwise(dated):
        one, other = label(names[first]).needed, label(names[last]).needed
        is_alike = one == other or not one.isdisjoint(other)
        if is_alike and last > first + 1 and all(names[first:last]) and _is_a_year(opening, closing):
            title = undated(names[last]).strip() if one == other and one else ""
            yield Movements(first, last, Period(closing.year), title)


def _undated(names: Sequence[str]) -> Iterator[Movements]:
    """A table may open "At 1 January" and close "At 31 December", and leave the year to its columns."""
    if len(names) > _BALANCES and not any(period_of(name).year for name in names):
        opening, closing = period_of(names[0]), period_of(names[-1])
        is_a_year = opening.day == 1 and closing.month and (opening.month - closing.month) % 12 == 1
        if is_a_year or (shows("opening", names[0]) and shows("closing", names[-1])):
            yield Movements(0, len(names) - 1, Period(), "")


def _is_a_year(opening: Period, closing: Period) -> bool:
    months = 12 * (closing.year - opening.year) + closing.month - opening.month
    return bool(opening.month) and closing.month >= _MARCH and months + (opening.day == 1) == 12
