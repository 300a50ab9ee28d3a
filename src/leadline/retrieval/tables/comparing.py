"""The largest and the smallest, those beyond a bound, and how many there are."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from decimal import Decimal

from leadline.retrieval.tables import arithmetic
from leadline.retrieval.tables.arithmetic import Quantity
from leadline.retrieval.tables.computing import check_addable, is_within, quantities, summed
from leadline.retrieval.tables.cues import cue, shows
from leadline.retrieval.tables.figures import Unit
from leadline.retrieval.tables.grid import Spot
from leadline.retrieval.tables.labels import label, terms
from leadline.retrieval.tables.operands import Operands
from leadline.retrieval.tables.request import Bound
from leadline.retrieval.tables.selection import Selection
from leadline.retrieval.tables.solution import WRITTEN_OUT, AbsentError, DoubtError, Solution
from leadline.retrieval.tables.wording import described, period_name, with_unit, words

_PODIUM = 3
_STATISTICS = ("largest", "smallest", "average", "median")


def extreme(operands: Operands) -> Solution:
    """Which is the largest or the smallest, or how large that is. Rows that share a name are taken together."""
    request, grouping = operands.request, _grouping(operands)
    selections = _compared(operands, grouping)
    spots = [spot for each in selections for spot in each.spots]
    asks_which = bool(request.time_unit) or grouping is not None or shows("which", request.question)
    name, groups = _namer(spots, grouping, operands), defaultdict[str, list[Spot]](list)
    for spot in spots:
        groups[name(spot)].append(spot)
    counts = operands.grid.is_list and shows("most", request.question) and not operands.names_a_measure()
    if counts and operands.names_the_rows():
        values = {key: arithmetic.stated(Decimal(len({s.row for s in own})), Unit()) for key, own in groups.items()}
    else:
        _check_comparable(selections, operands)
        values = {key: _of_group(selections[0].only(own), asks_which, operands) for key, own in groups.items()}
    arithmetic.shared_unit(list(values.values()))
    # Among costs that are written in brackets, the largest is the one furthest from nought.
    sign = -1 if all("(" in spot.text for spot in spots) else 1
    kind = "largest" if "largest" in request.kinds else "smallest"
    order = sorted(values, key=lambda key: sign * values[key].value, reverse=kind == "largest")
    winners = [key for key in order if values[key].value == values[order[0]].value]
    if len(values) < 2 or (asks_which and (len(winners) > WRITTEN_OUT or "" in winners)):
        raise DoubtError
    working = words(kind, request, (f"{key} {values[key]}" for key in order[:_PODIUM]), count=len(values))
    for own in groups.values():
        own.sort(key=lambda spot: ((n := operands.grid.number(spot)) and n.value) or 0, reverse=kind == "largest")
    shown = [spot for key in order for spot in groups[key]]
    return Solution("; ".join(winners) if asks_which else str(values[order[0]]), shown, working)


def _of_group(group: Selection, added: bool, operands: Operands) -> Quantity:
    kinds = operands.request.kinds
    if len(group.spots) == 1 or "average" in kinds:
        return arithmetic.average(*summed([group], operands))
    if not added or shows("intensive", group.spots[0].column.name):
        choose = max if "largest" in kinds else min
        return choose(quantities(group.spots, operands.grid), key=lambda each: each.value)
    check_addable(group, operands)
    return summed([group], operands)[0]


def bounded(operands: Operands, bound: Bound) -> Solution:
    """Which figures lie beyond a bound, or how many do."""
    request, grid, grouping = operands.request, operands.grid, _grouping(operands)
    counts = shows("count", request.question)
    if not request.chooses and grouping is None:
        raise DoubtError
    if counts and not request.time_unit and not operands.names_the_rows():
        raise DoubtError
    selection, *others = _compared(operands, grouping)
    _check_comparable([selection], operands)
    name = _namer(selection.spots, grouping, operands)
    # "Which regions sold more than 100?" may be of their rows or of their totals.
    if others or (
        (request.time_unit or grouping is not None) and len(set(map(name, selection.spots))) < len(selection.spots)
    ):
        raise DoubtError
    within = [spot for spot in selection.spots if is_within(spot, bound, grid)]
    if not counts and not 0 < len(within) <= WRITTEN_OUT:
        raise DoubtError
    if 0 < len(within) <= _PODIUM:
        working = words("beyond", request, (f"{name(spot)} {with_unit(spot, grid)}" for spot in within), bound=bound)
    else:
        working = described("rows", [selection], operands)
    text = f"{len(within):,}" if counts else "; ".join(map(name, within))
    return Solution(text, within or selection.spots, working)


def count(operands: Operands) -> Solution | None:
    """How many rows of a list fit, or how many different things a column of them has."""
    request, grid = operands.request, operands.grid
    if not (grid.is_list and shows("count", request.question)):
        return None
    if operands.names_a_measure():
        # Under "Customers" a figure counts them. Under "Customer" it may be the number of one.
        if re.search(rf"(?i)(many|of) {re.escape(operands.whole.spots[0].column.name)}e?s\b", request.question):
            raise DoubtError
        return None
    selection, asked = operands.within_periods(operands.whole), set(operands.terms)
    distinct = any(key.role == "column" and key.label.needed <= asked for key in selection.keys)
    partial = any(key.role == "row" and not key.label.needed <= asked for key in selection.keys)
    if not operands.names_the_rows():
        return None
    counted: dict[object, Spot] = {}
    for spot in selection.spots:
        if not spot.row.is_total:
            counted.setdefault(spot.text if distinct else spot.row, spot)
    # "How many berths has the Skua?" asks what a cell says, though it is no figure.
    if distinct and len(selection.spots) == 1:
        return None
    # Under "Board of trustees" all are trustees, though only some have that for their role.
    title = set(terms(grid.heading))
    filters = (key.label for key in selection.keys if key.role == "row")
    if partial or not counted or any(each.needed <= title or cue("rows").fullmatch(each.text) for each in filters):
        raise DoubtError
    operands.used.append(selection.only(counted.values()))
    operands.gathered = True
    working = described("distinct" if distinct else "rows", operands.used, operands)
    return Solution(f"{len(counted):,}", operands.spots, working)


def _grouping(operands: Operands) -> int | None:
    """The column that the question asks for one of, as "region" is in "Which region sold most?"."""
    grid, found = operands.grid, cue("asked_noun").search(operands.request.words)
    asked = set(terms(found[0])) if found else set()
    names = {at: label(column.name).needed for at, column in enumerate(grid.columns) if not grid.is_measure(at)}
    shares = {at: len(asked & name) / len(name) for at, name in names.items() if asked & name}
    return max(shares, key=shares.__getitem__, default=None)


def _compared(operands: Operands, grouping: int | None) -> list[Selection]:
    """The figures in question. The word for what is to be chosen names no row, whatever their labels."""
    words = operands.request.words
    if noun := cue("asked_noun").search(words):
        own = set(terms(noun[0]))
        if grouping is not None:
            name = label(operands.grid.columns[grouping].name).needed
            operands.explained |= own & name
            words = words.replace(noun[0], " ", 1) if own <= operands.filler | name else words
        # A header may name no kind, as over "North" and "South". A list may lack the kind altogether.
        elif not operands.grid.is_list or len(operands.whole.spots) <= operands.grid.width:
            operands.explained |= own
        elif not operands.request.time_unit and not operands.names_the_rows():
            raise AbsentError
    selections = [operands.series(operands.within_periods(each)) for each in operands.listed(words)]
    operands.used += selections
    rows = {spot.row for each in selections for spot in each.spots}
    operands.gathered |= len(rows) > len(selections) and (operands.grid.is_list or not operands.request.time_unit)
    return selections


def _check_comparable(selections: Sequence[Selection], operands: Operands) -> None:
    """Figures are of one kind along a row or a column, or if the columns are periods."""
    for each in selections:
        down, across = (len(set(places)) > 1 for places in zip(*each.spots, strict=True))
        periodic = all(spot.column.period for spot in each.spots)
        if across and down and not (periodic and operands.request.time_unit):
            raise DoubtError
        if across and any(shows(kind, spot.column.name) for spot in each.spots for kind in _STATISTICS):
            raise DoubtError  # The smaller of a mean and a maximum is no minimum.
        if not (each.keys or periodic or len(operands.grid.measures) == 1):
            raise DoubtError


def _namer(spots: Sequence[Spot], grouping: int | None, operands: Operands) -> Callable[[Spot], str]:
    """What tells cells apart: the period or the column that the question asks for, or else their own labels."""
    if operands.request.time_unit:
        return lambda spot: period_name(spot, operands)
    if grouping is None and len({spot.row for spot in spots}) == 1:
        return lambda spot: spot.column.name
    keyed = (
        {key.at for each in operands.used for key in each.keys if key.role == "row"} if len(operands.used) > 1 else ()
    )
    varying = (at for at in keyed if len({spot.row.texts[at] for spot in spots}) > 1)
    if (at := next(varying, None) if grouping is None else grouping) is None:
        at = operands.name_column()
    return lambda spot: spot.row.texts[at]
