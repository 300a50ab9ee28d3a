"""The header of a table that is held together by alignment alone: which of its lines stand over which columns."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise
from statistics import median_low

from leadline.parsers.draft import Slot
from leadline.parsers.pdf.columns import PERIOD, Row, cut, reach
from leadline.parsers.pdf.lines import Line, joined
from leadline.parsers.pdf.rules import Rule

_Cells = dict[range, Row]
"""The lines of each cell, by the columns that it spans."""


def header_grid(head: Sequence[Row], body: Sequence[Row], borders: list[float], rules: list[Rule]) -> list[list[Slot]]:
    """A row for each tier of cells that span columns, and a last one with each column's own name, however wrapped."""
    bands = _bands([line for cells in head for cell in cells for line in cut(list(cell.stack or [cell]), borders)])
    extents = _extents([*bands[-1:], *body], borders)
    cells: _Cells = {}
    rules = _without_closing(rules, bands[-2], bands[-1], sum(extents[0]) / 2) if len(bands) > 1 else rules
    for band in reversed(bands):
        for line, span in zip(band, _spans(band, cells, extents, borders, rules), strict=True):
            cells.setdefault(span, []).insert(0, line)
    # Each cell goes in the lowest row that is above the cells under it.
    grid: list[list[Slot]] = []
    heights = [0] * len(extents)
    for span in sorted(cells, key=len):
        height = max(heights[column] for column in span)
        grid += [[Slot("")] * len(extents)] if height == len(grid) else []
        grid[height][span[0]] = Slot(joined(cells[span]).text, columns=len(span))
        heights[span.start : span.stop] = [height + 1] * len(span)
    return grid[::-1]


def _bands(lines: Row) -> list[Row]:
    bands: list[Row] = []
    for line in sorted(lines, key=lambda line: line.bottom):
        if bands and line.bottom - bands[-1][0].bottom < line.size * 0.4:
            bands[-1].append(line)
        else:
            bands.append([line])
    return [sorted(band, key=lambda line: line.left) for band in bands]


def _without_closing(rules: list[Rule], above: Row, lowest: Row, labels: float) -> list[Rule]:
    """A cell that reaches lower than the others stands alone on the header's closing rule, but does not span it.

    That rule runs under several cells, and either under the `labels` too or under the last line of a wrapped cell.
    """
    unruled = [line for line in above if not _rules_under(line, rules)]
    closing = {
        rule
        for cell in lowest
        for rule in _rules_under(cell, rules)
        if _count_over(rule, above) > 1 and (rule.start < labels or any(_wraps_to(line, cell) for line in unruled))
    }
    return [rule for rule in rules if rule not in closing]


def _extents(rows: Sequence[Row], borders: list[float]) -> list[tuple[float, float]]:
    """Where the text of each column starts and ends."""
    columns: list[Row] = [[] for _ in range(len(borders) + 1)]
    for cell in (cell for cells in rows for cell in cells):
        if len(span := reach(cell, borders)) == 1:
            columns[span[0]].append(cell)
    edges = pairwise([borders[0], *borders, borders[-1]])
    return [
        (min(cell.left for cell in cells), max(cell.right for cell in cells)) if cells else edge
        for cells, edge in zip(columns, edges, strict=True)
    ]


def _spans(
    band: Row, under: _Cells, extents: list[tuple[float, float]], borders: list[float], rules: list[Rule]
) -> list[range]:
    """The columns that each cell on one line of a header stands over, given the cells `under` that line."""
    names = [""] * len(extents)
    for span, lines in under.items():
        for column in span:
            names[column] += "".join(line.text for line in lines)
    middles = [(left + right) / 2 for left, right in extents]
    spans: list[range] = []
    for n, cell in enumerate(band):
        own = reach(cell, borders)
        start = max(1, spans[-1].stop if spans else 1)
        stop = reach(band[n + 1], borders)[0] if n + 1 < len(band) else len(extents)
        free = range(min(start, own[-1]), min(len(extents), max(stop, start + 1, own[0] + 1)))
        ruled = _rules_under(cell, rules)
        own_rules = [rule for rule in ruled if _count_over(rule, band) == 1]
        underlined = [column for rule in own_rules[:1] for column in free if rule.start < middles[column] < rule.end]
        # Names that are years, or that come twice, are told apart by what stands over them.
        name = names[own[-1]]
        vague = bool(
            name and (PERIOD.fullmatch(name) or names.count(name) > 1) and len(band) < sum(map(bool, names[1:]))
        )
        wrapped = [span for span, lines in under.items() if not ruled and _wraps_to(cell, lines[0])]
        if own[0] == 0 and cell.left < middles[0]:
            spans.append(range(1))
        elif wrapped and (len(wrapped[0]) > 1 or not vague):
            spans.append(wrapped[0])
        elif len(underlined) > vague:
            spans.append(range(underlined[0], underlined[-1] + 1))
        elif any(names[1:]) and (len(own) > 1 or vague):
            spans.append(_centred(cell, own, free, extents))
        elif len(covered := [column for column in own if cell.left < middles[column] < cell.right]) > 1:
            spans.append(range(covered[0], covered[-1] + 1))
        else:
            nearest = min(own, key=lambda column: abs(middles[column] - cell.middle))
            spans.append(range(nearest, nearest + 1))
    return spans


def _wraps_to(line: Line, below: Line) -> bool:
    offsets = line.left - below.left, line.middle - below.middle, line.right - below.right
    return below.top - line.bottom < line.size * 0.5 and min(map(abs, offsets)) < line.size * 0.6


def _rules_under(cell: Line, rules: list[Rule]) -> list[Rule]:
    first, last = (bisect_left(rules, (cell.bottom + cell.size * ems,)) for ems in (-0.3, 0.7))
    return [rule for rule in rules[first:last] if rule.start < cell.middle < rule.end]


def _count_over(rule: Rule, band: Row) -> int:
    return sum(rule.start < cell.middle < rule.end for cell in band)


def _centred(cell: Line, own: range, free: range, extents: list[tuple[float, float]]) -> range:
    """The most columns that a cell stands in the middle of, else all those from its own to the next cell's."""
    options = [range(a, b + 1) for a in free if a <= own[-1] for b in free if b >= max(a, own[0])]

    def offset(span: range) -> float:
        return abs((extents[span[0]][0] + extents[span[-1]][1]) / 2 - cell.middle)

    pitch = median_low(b[1] - a[1] for a, b in pairwise(extents))
    fitting = [span for span in options if offset(span) < pitch * 0.35]
    rest = range(min(max(own[0], free[0]), free[-1]), free.stop)
    return max(fitting, key=lambda span: (len(span), -offset(span)), default=rest)
