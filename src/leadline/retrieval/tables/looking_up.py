"""Answers that a table states: a cell, several cells, or the labels of some."""

import re

from leadline.core.text.periods import period_of
from leadline.retrieval.tables.computing import aggregate, computed, value
from leadline.retrieval.tables.cues import cue, shows
from leadline.retrieval.tables.grid import Spot
from leadline.retrieval.tables.labels import TOTAL, terms
from leadline.retrieval.tables.operands import Operands
from leadline.retrieval.tables.selection import Selection
from leadline.retrieval.tables.solution import WRITTEN_OUT, DoubtError, Solution
from leadline.retrieval.tables.wording import period_name, with_unit


def cells(operands: Operands) -> Solution:
    """One cell for each thing and period that is named. A total that the table lacks is added up."""
    request, listed = operands.request, operands.listed()
    totalled = TOTAL in operands.terms and not shows("each", request.question)
    several = len(listed) > 1 or len(request.periods) > 1
    if totalled and several and (request.is_range or not all(TOTAL in each.covered for each in listed)):
        return computed(aggregate(operands, listed), operands)
    if request.is_range:
        listed = [operands.series(operands.within_periods(each)) for each in listed]
        found = [each.only([spot]) for each in listed for spot in each.spots]
        if len({operands.selector.period(each.spots[0]) for each in found}) < len(found) or len(found) > WRITTEN_OUT:
            raise DoubtError
    else:
        found = [operands.narrowed(each) for selection in listed for each in operands.by_period(selection)]
    implied = shows("amount", request.question) or (operands.grid.is_list and bool(request.periods))
    # A period alone does not say that this table is the one that is asked about.
    adds = totalled or (implied and any(each.keys for each in listed))
    if adds and len(found) == 1 and len(found[0].spots) > 1:
        return computed(value(operands, found[0]), operands)
    if any(len(each.spots) > 1 or not operands.is_named(each) for each in found):
        raise DoubtError
    if shows("no_money", request.question) and any(operands.grid.unit(each.spots[0]).currency for each in found):
        raise DoubtError
    if shows("amount", request.question) and any(map(_is_a_name, found)):
        raise DoubtError
    operands.used += found
    spots = dict.fromkeys(each.spots[0] for each in found)  # Two ways to name a period may mean one column.
    return Solution("; ".join(with_unit(spot, operands.grid) for spot in spots), operands.spots)


def _is_a_name(cell: Selection) -> bool:
    """Whether it is words that stand before the label by which their row was found."""
    return not re.search(r"\d", cell.spots[0].text) and any(key.at > cell.spots[0].at for key in cell.keys)


def periods(operands: Operands) -> Solution:
    """Which years a table has figures for."""
    selection = operands.series(operands.whole)
    names = list(dict.fromkeys(period_name(spot, operands) for spot in selection.spots))
    question = operands.request.question
    if shows("count", question) or (len(names) > 1) != shows("plural_time", question):
        raise DoubtError
    return _named(names, selection, operands)


def items(operands: Operands) -> Solution | None:
    """The names of the rows in a section."""
    words = operands.request.words
    section = operands.selector.select(terms(cue("listing").sub(" ", words)), role="section")
    if not (shows("listing", words) and section and len(section.keys) == 1):
        return None
    rows = dict.fromkeys(spot.row for spot in section.spots if spot.row.texts[0] and not spot.row.is_total)
    operands.explained.update(terms(" ".join(each[0] for each in cue("listing").finditer(words))))
    return _named([row.texts[0] for row in rows], section.only(Spot(row, 0) for row in rows), operands)


def holders(operands: Operands) -> Solution | None:
    """Who or which it is that has what the question names, or when. "What parts are there for X?" asks the same."""
    question, grid = operands.request.question, operands.grid
    chooses = shows("which", question) or (shows("several", question) and grid.is_list and operands.whole.has("column"))
    if not (chooses and (operands.whole.has("row") or operands.request.periods)):
        return None
    selection = operands.within_periods(operands.whole)
    if len(columns := {spot.at for spot in selection.spots}) > 1:
        asked = columns & (grid.dated.keys() if shows("when", question) else {operands.name_column()})
        selection = selection.only(spot for spot in selection.spots if {spot.at} == asked)
    if any(grid.is_measure(spot.at) for spot in selection.spots[:1]):
        return None
    names = list(dict.fromkeys(spot.text for spot in selection.spots))
    if shows("when", question) and not all(re.search(r"\d|day\b", name) or period_of(name) for name in names):
        raise DoubtError
    operands.gathered = len(names) > 1
    return _named(names, selection, operands)


def _named(names: list[str], selection: Selection, operands: Operands) -> Solution:
    if not 0 < len(names) <= WRITTEN_OUT:
        raise DoubtError
    operands.used.append(selection)
    return Solution("; ".join(names), operands.spots)
