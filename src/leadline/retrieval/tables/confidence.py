"""The chance that a solution is right, from how fully the question and the cells' labels account for each other."""

import json
import math
import re
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from leadline.core.text.periods import undated
from leadline.core.text.sentences import sentence_spans
from leadline.retrieval.answering.series import is_of_another
from leadline.retrieval.tables.cues import LISTS
from leadline.retrieval.tables.headers import is_amount
from leadline.retrieval.tables.labels import TOTAL, Label, label, terms, weight
from leadline.retrieval.tables.near_misses import is_near_miss
from leadline.retrieval.tables.operands import Operands
from leadline.retrieval.tables.selection import Selection
from leadline.retrieval.tables.solution import DoubtError, Solution

WEIGHTS = Path(__file__).with_name("weights.json")
"""Fitted by benchmarks/fit_tables.py."""
_SURE = 0.98
_MOST_OF = 0.8
_QUALIFIERS = frozenset(terms(LISTS["qualifiers"]))


class Doubts(NamedTuple):
    """The first three weigh the question's terms that the cells' labels lack."""

    elsewhere: float
    """Those that label other cells."""
    around: float
    """Those that only the text around the table has."""
    nowhere: float
    unexplained: float
    """All three, as a share of the question."""
    missing: float
    """The largest share of a label that the question leaves out."""
    partial: bool
    """It leaves out any of one."""
    swapped: bool
    """It does, and has a term of its own that no label of the cell has: "basic" where the row says "diluted"."""
    scattered: bool
    """It does, and the label has other words between two that the question has together."""
    qualified: bool
    """Only the question, or only the cell's labels, has a word such as "net" or "before" that makes another amount."""
    close: float
    """How near the next best cells came."""
    no_total: bool
    """It asks for a total, and the cell is not called one."""
    unasked_total: bool
    """A total was taken for want of a named row or column, and the question has a term left that may be its name."""
    assumed_period: bool
    looked_up: bool
    """Prose may answer what a cell can, but seldom what takes arithmetic."""
    stated: bool
    """A sentence with a figure fits the question better than the labels do."""


def doubts(operands: Operands, solution: Solution, prose: Sequence[str]) -> Doubts | None:
    """None if a term is left that may change the answer altogether."""
    request, grid, used = operands.request, operands.grid, operands.used
    covered, asked = _covered(operands), _asked(operands)
    left = asked - covered
    elsewhere = left.intersection(term for each in operands.selector.labels for term in each.terms)
    elsewhere -= set(terms(grid.columns[0].name))
    nowhere = left - elsewhere - _around(operands)
    is_sentence = grid.chunks[0].kind != "table"
    # The term may be a name that the document lacks, a condition on the rows, or a column that is not there.
    names = terms(" ".join(request.names))
    unnamed_column = grid.is_list and not any(each.has("column") for each in used)
    if not nowhere.isdisjoint(names) or (
        (nowhere or elsewhere) and (operands.gathered or unnamed_column or is_sentence)
    ):
        return None
    # With no label named, it can only be of the table as a whole: its total, its years or all its rows.
    whole = operands.gathered or request.time_unit or request.periods or TOTAL in operands.terms
    if not asked & covered and (nowhere or not whole):
        return None
    missing = 0.0 if is_sentence else max(_missing(each, operands) for each in used)
    if missing and nowhere:  # One word in place of another, as in "battery capacity" for "Battery voltage".
        return None
    if operands.is_reworded and not is_explained(operands):  # "Unearned revenue" is no kind of "Net sales".
        return None
    if is_near_miss(operands, solution, left, nowhere):
        return None
    return Doubts(
        elsewhere=min(_weigh(elsewhere), 2),
        around=min(_weigh(left - elsewhere - nowhere), 3),
        nowhere=min(_weigh(nowhere), 3),
        unexplained=_weigh(left) / (_weigh(asked) or 1),
        missing=missing,
        partial=missing > 0,
        swapped=missing > 0 and bool(left),
        scattered=missing > 0 and any(_scatters(key.label, operands.terms) for each in used for key in each.keys),
        qualified=not _QUALIFIERS.isdisjoint(left | _unsaid(used, operands)),
        close=max(0.0, 1 - 2 * min(each.margin for each in used)) if any(each.keys for each in used) else 0.0,
        no_total=not solution.working and TOTAL in operands.terms and TOTAL not in covered,
        unasked_total=TOTAL not in operands.terms and any(_is_an_unnamed_total(each, left, nowhere) for each in used),
        assumed_period=operands.assumed_period,
        looked_up=not solution.working,
        stated=bool(left or missing) and not is_sentence and any(_states(text, asked, left) for text in prose),
    )


def chance(found: Doubts) -> float:
    weights = _weights()
    odds = weights["bias"] + sum(weights[name] * value for name, value in found._asdict().items())
    return min(1 / (1 + math.exp(-odds)), _SURE)


def is_on_topic(operands: Operands) -> bool:
    """Whether the table has all that the question speaks of, and so is worth showing though it gives no answer."""
    try:
        listed = operands.listed()
        operands.by_period(listed[0])
    except DoubtError:
        return False
    covered = frozenset[str]().union(*(each.covered for each in listed))
    headers = terms(" ".join(column.name for column in operands.grid.columns))
    asked = _asked(operands)
    return (
        operands.grid.chunks[0].kind == "table"
        and bool(asked & covered)
        and all(min(fit.missing for fit in each.fits) <= 1 / 2 for each in listed)
        and asked <= covered.union(headers, _around(operands))
    )


def is_for_another(operands: Operands) -> bool:
    """Whether the question names another table's heading in words that this one lacks, or another of a series."""
    labels, context = operands.selector.labels, operands.context
    if context.other_titles & _asked(operands).difference(*(each.terms for each in labels)):
        return True
    own = " ".join((context.text, *(each.text for each in labels if not is_amount(each.text))))
    return is_of_another(operands.request.text, operands.grid.heading, own)


def is_explained(operands: Operands) -> bool:
    """Whether the labels of the cells that were used have all that the question says, but for its names."""
    return _asked(operands) <= _covered(operands).union(terms(" ".join(operands.request.names)))


@cache
def _weights() -> dict[str, float]:
    weights: dict[str, float] = json.loads(WEIGHTS.read_bytes())
    return weights


def _is_an_unnamed_total(selection: Selection, left: set[str], nowhere: set[str]) -> bool:
    row, column = selection.spots[0].row, selection.spots[0].column
    of_rows = left and row.is_total and not selection.has("row")
    return bool(of_rows or (nowhere and column.is_total and not selection.has("column")))


def _missing(selection: Selection, operands: Operands) -> float:
    """A total that was taken for want of a named row may be of something else, and so may a section's only row."""
    row, is_lone = selection.spots[0].row, len(selection.spots) == 1 and selection.has("section")
    name = label(row.texts[0]).needed if (row.is_total or is_lone) and not selection.has("row") else frozenset()
    unsaid = name - {TOTAL, *operands.terms, *terms(" ".join((*row.sections, operands.grid.caption)))}
    # A section's title need not be repeated, unless nothing else names the row.
    alone = all(key.label.needed <= {TOTAL} for key in selection.keys if key.role == "row")
    titles = (key.label.needed for key in selection.keys if alone and key.role == "section")
    shares = [len(title - set(operands.terms)) / (len(title) or 1) for title in titles]
    return max(len(unsaid) / (len(name) or 1), *shares, *(fit.missing for fit in selection.fits))


def _unsaid(used: Sequence[Selection], operands: Operands) -> set[str]:
    named = (key.label.needed for each in used for key in each.keys if key.role != "section")
    return set[str]().union(*named) - set(terms(operands.request.text))


def _scatters(name: Label, asked: Sequence[str]) -> bool:
    held = [term for term in name.terms if term in name.needed]
    shared = set(pairwise(term for term in held if term in asked)).intersection(pairwise(asked))
    return not shared <= set(pairwise(held))


def _covered(operands: Operands) -> set[str]:
    return operands.explained.union(*(each.covered for each in operands.used))


def _asked(operands: Operands) -> set[str]:
    return set(operands.terms) - operands.filler - {TOTAL}


def _around(operands: Operands) -> set[str]:
    """The terms that the table's surroundings have. A Chinese character counts only with its neighbour."""
    held = terms(" ".join((operands.context.text, *operands.grid.notes, operands.grid.columns[0].name)))
    pairs = set(pairwise(held)).intersection(pairwise(operands.terms))
    return {term for term in held if weight(term) == 1}.union(*pairs) - operands.context.other_titles


def _states(text: str, asked: set[str], left: set[str]) -> bool:
    sentences = (text[start:end] for start, end in sentence_spans(text))
    held = (
        asked.intersection(terms(each))
        for each in sentences
        if re.search(r"[$€£¥]\s?\d|\d[\d,.]+\d|\d%", undated(each))
    )
    return any(len(each) >= _MOST_OF * len(asked) and (each & left or not left) for each in held)


def _weigh(found: set[str]) -> float:
    return sum(map(weight, found))
