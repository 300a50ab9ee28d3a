"""Working a question out on a grid. Whatever is in doubt raises `DoubtError`, and no figure is given."""

from leadline.retrieval.tables import comparing, computing, looking_up
from leadline.retrieval.tables.labels import TOTAL
from leadline.retrieval.tables.operands import Operands
from leadline.retrieval.tables.request import CHANGES
from leadline.retrieval.tables.solution import DoubtError, Solution


def solve(operands: Operands) -> Solution:
    request, kinds = operands.request, operands.request.kinds
    if not kinds:
        if request.time_unit:
            return looking_up.periods(operands)
        found = comparing.count(operands) or looking_up.items(operands) or looking_up.holders(operands)
        return found or looking_up.cells(operands)
    if request.bound and kinds == {"bound"} and TOTAL in operands.terms and not request.chooses:
        return computing.computed(computing.aggregate(operands, operands.listed()), operands)
    if request.bound and kinds == {"bound"}:
        return comparing.bounded(operands, request.bound)
    if kinds - {"average", "sum"} in ({"largest"}, {"smallest"}):
        return comparing.extreme(operands)
    if request.time_unit:
        raise DoubtError
    if kinds - {"bound"} in ({"average"}, {"median"}, {"sum"}):
        result = computing.aggregate(operands, operands.listed(apart="sum" in kinds and len(request.periods) < 2))
    elif kinds & CHANGES and kinds <= {*CHANGES, "average", "sum"}:
        result = computing.change(operands)
    elif kinds <= {"ratio", "share", "sum"}:
        result = computing.quotient(operands)
    else:
        raise DoubtError
    return computing.computed(result, operands)
