"""Cells that have most of a question's words and are of something else. Labelled questions have too few to fit."""

import re
from collections.abc import Sequence
from itertools import pairwise

from leadline.retrieval.tables.cues import cue, shows
from leadline.retrieval.tables.labels import Label, terms
from leadline.retrieval.tables.operands import Operands
from leadline.retrieval.tables.solution import Solution

_TITLE_CHARS = 40
_SHORT_LABEL = 3


def is_near_miss(operands: Operands, solution: Solution, left: set[str], nowhere: set[str]) -> bool:
    """The question's terms that are `left` are in none of the cells' labels. Those `nowhere` are not near it either."""
    labels = [key.label for each in operands.used for key in each.keys]
    return (
        bool(left & operands.context.other_titles)
        or any(_is_not_actual(name.text, operands.request.question) for name in labels)
        or _lacks_the_opening(left, operands)
        or (any(spot.row.is_balance for spot in solution.spots) and _lacks_the_movement(left, nowhere, operands))
        or _is_of_another_kind(nowhere, operands)
        or any(_has_a_gross_twin(name, operands) or _interrupts(left, name, operands.terms) for name in labels)
    )


def _is_not_actual(label: str, question: str) -> bool:
    """A "Proposed fee" is not the fee."""
    return shows("not_actual", label) and not shows("not_actual", question)


def _lacks_the_opening(left: set[str], operands: Operands) -> bool:
    """A year's column has the amounts at its end."""
    opening = cue("opening").search(operands.request.question)
    return bool(opening and operands.grid.has_years and not left.isdisjoint(terms(opening[0])))


def _lacks_the_movement(left: set[str], nowhere: set[str], operands: Operands) -> bool:
    """A balance of options does not answer for those that were forfeited."""
    participles = re.findall(r"\w+ed\b", operands.request.words)
    return bool(nowhere) or not left.isdisjoint(terms(" ".join(participles)))


def _has_a_gross_twin(name: Label, operands: Operands) -> bool:
    """Whether "Pay, net" was taken for the pay, where there is a "Pay, gross" too."""
    is_assumed = "net" in name.terms and "net" not in (*name.needed, *operands.terms)
    return is_assumed and any(each.needed == name.needed | {"gross"} for each in operands.selector.labels)


def _is_of_another_kind(nowhere: set[str], operands: Operands) -> bool:
    """Whether the question has "return fare", and the table's title has "single fare"."""
    heads = {head for kind, head in pairwise(operands.terms) if kind in nowhere and head not in nowhere}
    titles = (operands.grid.heading, operands.grid.line_above)
    pairs = (pair for title in titles if len(title) <= _TITLE_CHARS for pair in pairwise(terms(title)))
    return any(head in heads and kind not in operands.terms for kind, head in pairs)


def _interrupts(left: set[str], name: Label, asked: Sequence[str]) -> bool:
    """Whether a term stands within a short label, as in "net investment income" for "Net income". In a list it may."""
    around = ((before, after) for before, term, after in zip(asked, asked[1:], asked[2:], strict=False) if term in left)
    is_one_phrase = len(name.needed) <= _SHORT_LABEL and not shows("joint", name.text)
    return is_one_phrase and not set(pairwise(name.terms)).isdisjoint(around)
