"""Sums, averages, changes and ratios of the cells that a question names."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import pairwise
from math import inf

from leadline.core.text.periods import Period
from leadline.retrieval.tables import arithmetic
from leadline.retrieval.tables.arithmetic import Quantity
from leadline.retrieval.tables.cues import cue, shows
from leadline.retrieval.tables.grid import Grid, Spot, is_blank
from leadline.retrieval.tables.labels import TOTAL, label, terms
from leadline.retrieval.tables.operands import Operands
from leadline.retrieval.tables.request import Bound, Request
from leadline.retrieval.tables.selection import Key, Selection
from leadline.retrieval.tables.solution import WRITTEN_OUT, DoubtError, Solution
from leadline.retrieval.tables.wording import described, words


def computed(result: Quantity, operands: Operands) -> Solution:
    return Solution(str(result), operands.spots, result.working if result.is_derived else None)


def quantities(spots: Sequence[Spot], grid: Grid) -> list[Quantity]:
    """A cell that says that it has no value is passed over. Any other text among figures is a doubt."""
    numbers = {spot: grid.number(spot) for spot in spots}
    if not any(numbers.values()) or any(not number and not is_blank(spot.text) for spot, number in numbers.items()):
        raise DoubtError
    return [arithmetic.stated(number.value, grid.unit(spot)) for spot, number in numbers.items() if number]


def is_within(spot: Spot, bound: Bound, grid: Grid) -> bool:
    """A limit with no scale of its own is in the table's."""
    if is_blank(spot.text):
        return False
    [own], limit = quantities([spot], grid), bound.limit
    return bound.holds(
        own.value, limit.value * (Decimal(limit.unit.factor) / own.unit.factor if limit.unit.scale else 1)
    )


def summed(selections: Sequence[Selection], operands: Operands) -> tuple[Quantity, int]:
    """The sum of their cells, and how many those are."""
    parts = quantities(list(dict.fromkeys(spot for each in selections for spot in each.spots)), operands.grid)
    whole = arithmetic.total(parts)
    if len(parts) > WRITTEN_OUT:
        whole = replace(whole, working=described("sum", selections, operands, len(parts)))
    return whole, len(parts)


def check_addable(selection: Selection, operands: Operands, across_periods: bool = True) -> None:
    """Cells can be added if they are one thing at several times, or one column of the rows that fit in full."""
    grid, spots = operands.grid, selection.spots
    rows = {spot.row for spot in spots}
    if len(set(map(operands.selector.period, spots))) == len(spots) and not (grid.is_list and len(rows) > 1):
        if not operands.is_named(selection) or not across_periods:
            raise DoubtError
        return
    over_time = all(spot.column.period for spot in spots)
    one_kind = len({spot.at for spot in spots}) == 1 or (across_periods and over_time)
    named = selection.has("column") or sum(map(grid.is_measure, range(grid.width))) == 1
    # Rows by periods, as of regions. The lines of an account have no header, and may hold subtotals.
    crossed = over_time and bool(label(grid.columns[0].name).needed) and not any(row.is_total for row in grid.rows)
    partial = any(key.role == "row" and not key.label.needed <= set(operands.terms) for key in selection.keys)
    units = (at for at, column in enumerate(grid.columns) if shows("denomination", column.name))
    mixed = any(len({row.texts[at] for row in rows}) > 1 for at in units) or len({row.sections for row in rows}) > 1
    if not (one_kind and (named or crossed)) or partial or mixed or any(row.is_total for row in rows):
        raise DoubtError
    texts = {text for row in rows for text in row.texts} if shows("sold", operands.request.question) else ()
    if any(shows("undone", text) for text in texts):
        raise DoubtError
    if not all(spot.cell.rows for spot in spots):  # A cell that spans rows is written again in each.
        raise DoubtError
    operands.gathered = True
    headers = set(terms(" ".join(column.name for column in grid.columns)))
    for found in cue("every_row").finditer(operands.request.words):  # "All regions" sets no condition.
        operands.explained |= headers.intersection(terms(found[0]))


def value(operands: Operands, selection: Selection) -> Quantity:
    """One operand: a cell, or the sum or the average of the rows that the question picks out."""
    request = operands.request
    if "average" in request.kinds:
        return _aggregate(operands, [operands.series(selection)])
    if len((selection := operands.narrowed(selection)).spots) > 1:
        all_time = TOTAL in operands.terms and (bool(request.periods) or shows("all", request.question))
        check_addable(selection, operands, across_periods=all_time)
        if shows("intensive", selection.spots[0].column.name):
            raise DoubtError
    elif not operands.is_named(selection):
        raise DoubtError
    operands.used.append(selection)
    return summed([selection], operands)[0]


def aggregate(operands: Operands, listed: Sequence[Selection]) -> Quantity:
    """The sum, average or median over the question's periods."""
    selections = [operands.series(operands.within_periods(each)) for each in listed]
    if (bound := operands.request.bound) and "bound" in operands.request.kinds:
        selections = [_bounded(each, bound, operands) for each in selections]
    return _aggregate(operands, selections)


def _bounded(selection: Selection, bound: Bound, operands: Operands) -> Selection:
    """Where two columns are named, as in "total sales where units are over 5", the bound is on the nearer."""
    names = {spot.at: spot.column.name for spot in selection.spots}
    if len(names) != 2 or not (operands.grid.is_list and selection.has("column")):
        return selection.only(spot for spot in selection.spots if is_within(spot, bound, operands.grid))
    start = next(each.start for each in operands.request.phrases if each.kind == "bound")
    place = len(terms(operands.request.words[:start])) - 0.4  # In "over 5 units", the word after it is the nearer.
    distances = {term: abs(n - place) for n, term in enumerate(operands.terms)}
    bounded, added = sorted(names, key=lambda at: min(distances.get(term, inf) for term in ("", *terms(names[at]))))
    operands.bounded = names[bounded]
    operands.explained.update(terms(" ".join(names.values())))
    own = (spot for spot in selection.spots if spot.at == added)
    return selection.only(spot for spot in own if is_within(Spot(spot.row, bounded), bound, operands.grid))


def _aggregate(operands: Operands, selections: list[Selection]) -> Quantity:
    request, grid = operands.request, operands.grid
    if not all(each.spots for each in selections):
        raise DoubtError
    for each in selections:
        check_addable(each, operands)
    operands.used += selections
    whole, count = summed(selections, operands)
    if count == 1 and not operands.grid.is_list:
        raise DoubtError
    if "median" in request.kinds:
        parts = [part for each in selections for part in quantities(each.spots, grid)]
        return arithmetic.median(parts, described("median", selections, operands, count))
    if request.per and operands.gathered:
        held = {period.cut_to(request.per) for period in set(map(operands.selector.period, operands.spots))}
        if "average" not in request.kinds or not all(getattr(period, request.per) for period in held):
            raise DoubtError
        count = len(held)
    elif operands.gathered and (each_row := cue("per_row").search(request.words)) and operands.is_row(each_row[0]):
        operands.explained.update(terms(each_row[0]))
    return arithmetic.average(whole, count) if "average" in request.kinds else whole


def change(operands: Operands) -> Quantity:
    """From one period to another, or between two things."""
    request, periods = operands.request, operands.request.periods
    listed = operands.listed(apart=len(periods) < 2)
    if len(listed) == 1 and len(periods) < 2:
        listed = operands.listed(cue("to").sub(",", request.words), apart=True)
    if len(listed) == 2 and "average" in request.kinds:
        old, new = (aggregate(operands, [each]) for each in listed)
    elif len(listed) == 2 and len(periods) < 2:
        old, new = (value(operands, operands.within_periods(each)) for each in listed)
    elif len(listed) > 1:
        raise DoubtError
    elif len(periods) == 4 and "average" in request.kinds:
        spans = sorted((periods[:2], periods[2:]), key=min)
        old, new = (value(operands, operands.during(listed[0], *each)) for each in spans)
    else:
        old, new = (value(operands, operands.during(listed[0], each)) for each in _ends(operands, listed[0]))
    if "growth" in request.kinds:
        return arithmetic.growth(new, old)
    if len(listed) == 2 and "difference" in request.kinds:
        old, new = sorted((old, new), key=lambda each: each.value)
    return arithmetic.difference(new, old, words("points", request))


def _ends(operands: Operands, selection: Selection) -> list[Period]:
    """The two periods of a change, in order. A change in one period is since the one before."""
    request = operands.request
    if len(asked := sorted(set(request.periods))) == 2:
        return asked
    held = sorted(filter(None, set(map(operands.selector.period, operands.narrowed(selection).spots))))
    if len(asked) == 1:
        held = sorted({each.seen_as(asked[0]._replace(year=1)) for each in held})
        since = shows("since", request.question)
        pairs = [[old, new] for old, new in pairwise(held) if (old if since else new).lies_in(asked[0], asked[0])]
        yearly = not shows("yearly", request.question) or all(old[1:] == new[1:] for old, new in pairs)
        if len(pairs) == 1 and yearly and (not since or pairs[0][1] == held[-1]):
            return pairs[0]
    elif not asked and len(held) == 2:
        return held
    raise DoubtError


def quotient(operands: Operands) -> Quantity:
    """A ratio or a share, of two things or of one thing at two times."""
    request = operands.request
    divide = arithmetic.share if "share" in request.kinds or request.in_percent else arithmetic.ratio
    readings = [found for each in _divisions(request) if (found := _dividing(operands, *each))]
    if len(set(request.periods)) == 2 and not readings:
        above, below = (value(operands, each) for each in operands.by_period(operands.whole))
        return divide(above, below)
    if not readings or len(set(request.periods)) > 1:
        raise DoubtError
    parts, whole = max(readings, key=lambda each: each[0][0].score + each[1].score + len(each[0]))
    above = arithmetic.total([value(operands, operands.within_periods(each)) for each in parts])
    return divide(above, value(operands, operands.within_periods(whole)))


def _divisions(request: Request) -> Iterator[tuple[str, str]]:
    """The ways to read the words as one thing divided by another."""
    phrase = min((each for each in request.phrases if each.kind in ("ratio", "share")), key=lambda each: each.start)
    text = request.words
    before, after = text[: phrase.start], text[phrase.end :]
    if shows("whole_first", request.question):
        yield from ((f"{before} {after[at.end() :]}", after[: at.start()]) for at in cue("is_made_of").finditer(after))
    elif shows("part_first", request.text[phrase.start : phrase.end]):
        yield before, after
    else:
        yield from ((text[: at.start()], text[at.end() :]) for at in cue("divided_by").finditer(text))
        if "share" in request.kinds:
            yield text, ""


def _dividing(operands: Operands, above: str, below: str) -> tuple[list[Selection], Selection] | None:
    """What the words above the line name, and those below. A share of nothing new is of the part's column or row."""
    parts, own = operands.listed(above, terms(below)), terms(below)
    if not all(each.covered.intersection(terms(above)) - operands.filler for each in parts):
        return None
    keys, taken = parts[0].keys, [set(operands.narrowed(each).spots) for each in parts]

    def whole(without: Key | None) -> list[Selection]:
        kept = [term for key in keys if key != without for term in key.label.terms if term in terms(above)]
        return [each for each in [operands.select(own, kept)] if set(operands.narrowed(each).spots) not in taken]

    wholes = whole(None)
    for role in ("row", "column") if "share" in operands.request.kinds else ():
        wholes = wholes or [each for key in keys if key.role == role for each in whole(key)]
    return (parts, wholes[0]) if len(wholes) == 1 else None
