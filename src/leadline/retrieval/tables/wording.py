"""Cells, periods and workings in words, in the language of the question."""

from collections.abc import Iterable, Sequence

from leadline.core.text.periods import Period
from leadline.retrieval.tables.cues import LISTS
from leadline.retrieval.tables.figures import Figure, Unit
from leadline.retrieval.tables.grid import Grid, Spot, is_blank
from leadline.retrieval.tables.operands import Operands
from leadline.retrieval.tables.request import Request
from leadline.retrieval.tables.selection import Selection
from leadline.retrieval.tables.solution import DoubtError


def words(key: str, request: Request, details: Iterable[str] = (), **values: object) -> str:
    own: dict[str, str] = LISTS["working"]["zh" if request.is_chinese else "en"]
    listed = own["comma"].join(details)
    return own[key].format(**values) + (own["colon"] + listed if listed else "")


def with_unit(spot: Spot, grid: Grid) -> str:
    number = grid.number(spot)
    if not number or is_blank(spot.text) or not grid.is_measure(spot.at):
        return spot.text
    unit = grid.unit(spot)
    return spot.text if unit == Unit() and spot.text[0].isdigit() else str(Figure(number.value, unit))


def period_name(spot: Spot, operands: Operands) -> str:
    """The year, quarter or month of a cell, whichever the question asks for."""
    unit = operands.request.time_unit
    period = operands.selector.period(spot)
    if unit != "quarter" or operands.grid.is_list:  # An account's own quarters need not be the calendar's.
        period = period.cut_to(unit)
    if not period or not (getattr(period, unit, True) or (unit == "quarter" and period.month)):
        raise DoubtError
    return _dated(period, operands.request)


def described(key: str, selections: Sequence[Selection], operands: Operands, count: int = 0) -> str:
    """A working that is too long to write out, with all that picked its rows."""
    request, spots = operands.request, [spot for each in selections for spot in each.spots]
    keys = dict.fromkeys(key for each in selections for key in each.keys if key.role == "row")
    conditions = [f"{spots[0].row.columns[key.at].name} = {key.label.text}".removeprefix(" = ") for key in keys]
    if request.periods:
        shape = request.periods[0]._replace(year=1)
        held = sorted({period.seen_as(shape) for period in set(map(operands.selector.period, spots))})
        named = [_dated(period, request) for period in held if period]
        conditions += [f"{named[0]} – {named[-1]}"] if request.is_range and len(named) > 1 else named
    if request.bound and "bound" in request.kinds:
        conditions.append(f"{operands.bounded or spots[0].column.name} {request.bound}")
    return words(key, request, conditions, column=spots[0].column.name, count=count)


def _dated(period: Period, request: Request) -> str:
    return period.in_chinese() if request.is_chinese else str(period)
