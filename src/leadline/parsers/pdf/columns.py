"""The columns of a table that has no rules between them, and the header cells that stand over them."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise

from leadline.parsers.draft import Slot
from leadline.parsers.pdf.lines import FIGURE, Line, joined
from leadline.parsers.pdf.rules import Rule

Row = list[Line]

_PERIOD = re.compile(r"(FY ?)?(19|20)\d\d( ?\(\w\)|[⁰¹²³⁴-⁹*年]| 年)*")


def is_amount(text: str) -> bool:
    """Whether a cell holds a figure other than a year, which headers hold too."""
    return bool(FIGURE.fullmatch(text)) and not _PERIOD.fullmatch(text)


def find_borders(rows: Sequence[Row]) -> list[float]:
    """The fewest places that part every two neighbouring cells, each where it cuts through the fewest cells."""
    gaps = [(a.right - 0.5, b.left + 0.5) for cells in rows for a, b in pairwise(cells)]
    # A row that starts past the labels, as a header may, has an empty cell among them.
    left = min(cells[0].left for cells in rows)
    labels = max(cells[0].right for cells in rows if cells[0].left < left + cells[0].size * 3)
    gaps += [(labels - 0.5, cells[0].left + 0.5) for cells in rows if cells[0].left > labels and len(cells) > 1]
    groups: list[list[tuple[float, float]]] = []
    for gap in sorted(gaps, key=lambda gap: gap[1]):
        if groups and gap[0] < groups[-1][0][1]:
            groups[-1].append(gap)
        else:
            groups.append([gap])
    lefts = sorted(cell.left + 0.5 for cells in rows for cell in cells)
    rights = sorted(cell.right - 0.5 for cells in rows for cell in cells)
    edges = sorted({*lefts, *rights})
    borders = []
    for group in groups:
        between = edges[bisect_left(edges, max(left for left, _ in group)) : bisect_right(edges, group[0][1])]
        places = [(bisect_right(lefts, a) - bisect_right(rights, a), a - b, (a + b) / 2) for a, b in pairwise(between)]
        # A wide space in one cell makes no column, since the cells of other rows run through it.
        if places and (best := min(places))[0] <= len(group):
            borders.append(best[2])
    return borders


def reach(cell: Line, borders: list[float]) -> range:
    """The columns that a cell lies in."""
    first = bisect_left(borders, min(cell.left + 1, cell.middle))
    return range(first, bisect_left(borders, max(cell.right - 1, cell.middle)) + 1)


def cut(cells: Row, borders: list[float]) -> Row:
    """Cells that stand so close that they were read as one, parted at the borders between them."""

    def pieces(cell: Line) -> Row:
        if not cell.gaps or len(spanned := reach(cell, borders)) == 1:
            return [cell]
        # In justified or fixed-width type, every space is wide.
        usual = min(gap.right - gap.left for gap in cell.gaps) if len(cell.gaps) == cell.text.count(" ") > 1 else 0
        wide = [gap for gap in cell.gaps if gap.right - gap.left > usual * 1.3]
        nearest = {
            min(wide, key=lambda gap: abs(gap.left + gap.right - 2 * border)): border
            for border in (borders[spanned[0] : spanned[-1]] if wide else ())
        }
        near = {gap for gap, border in nearest.items() if gap.left - cell.size * 2 < border < gap.right + cell.size * 2}
        return list(cell.parted(lambda gap, *_: gap in near))

    return [piece for cell in cells for piece in pieces(cell)]


def header_grid(head: Sequence[Row], body: Sequence[Row], borders: list[float], rules: list[Rule]) -> list[list[Slot]]:
    """A row for each tier of cells that span columns, and a last one with each column's own name, however wrapped."""
    bands = _bands([line for cells in head for cell in cells for line in cut(list(cell.stack or [cell]), borders)])
    extents = _extents([*bands[-1:], *body], borders)
    names: list[Row] = [[] for _ in extents]
    tiers: list[dict[range, Row]] = []
    for band in reversed(bands):
        spans = _spans(band, names, extents, borders, rules)
        tier: dict[range, Row] = {}
        for cell, span in zip(band, spans, strict=True):
            if len(span) == 1:
                names[span[0]].insert(0, cell)
            elif tiers and span in tiers[0]:
                tiers[0][span].insert(0, cell)
            else:
                tier.setdefault(span, []).append(cell)
        if tier:
            tiers.insert(0, tier)
    tiers.append({range(n, n + 1): lines for n, lines in enumerate(names) if lines})
    grid = []
    for tier in filter(None, tiers):
        grid.append([Slot("")] * len(extents))
        for span, lines in tier.items():
            grid[-1][span[0]] = Slot(joined(lines).text, columns=len(span))
    return grid


def _bands(lines: Row) -> list[Row]:
    bands: list[Row] = []
    for line in sorted(lines, key=lambda line: line.bottom):
        if bands and line.bottom - bands[-1][0].bottom < line.size * 0.4:
            bands[-1].append(line)
        else:
            bands.append([line])
    return [sorted(band, key=lambda line: line.left) for band in bands]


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
    band: Row, names: list[Row], extents: list[tuple[float, float]], borders: list[float], rules: list[Rule]
) -> list[range]:
    """The columns that each cell of a header's line stands over. `names` holds what stands under the line."""
    below = [" ".join(line.text for line in lines) for lines in names]
    middles = [(left + right) / 2 for left, right in extents]
    spans: list[range] = []
    for n, cell in enumerate(band):
        own = reach(cell, borders)
        if not any(below[1:]) or (own[0] == 0 and cell.left < middles[0]):
            covered = [column for column in own if cell.left < middles[column] < cell.right]
            nearest = min(own, key=lambda column: abs(middles[column] - cell.middle))
            first = 0 if own[0] == 0 and cell.left < middles[0] else covered[0] if len(covered) > 1 else nearest
            spans.append(range(first, covered[-1] + 1 if first and len(covered) > 1 else first + 1))
            continue
        start = max(1, spans[-1].stop if spans else 1)
        stop = reach(band[n + 1], borders)[0] if n + 1 < len(band) else len(extents)
        free = range(min(start, own[-1]), max(stop, start + 1, own[0] + 1))
        underlined = [c for rule in _underline(cell, band, rules) for c in free if rule.start < middles[c] < rule.end]
        # Names that are years, or that come twice, are told apart by what stands over them.
        name = below[own[-1]]
        vague = name and (_PERIOD.fullmatch(name) or below.count(name) > 1) and len(band) < sum(map(bool, below[1:]))
        if underlined:
            spans.append(range(underlined[0], underlined[-1] + 1))
        elif len(own) > 1 or vague:
            spans.append(_centred(cell, own, free, extents))
        else:
            spans.append(own)
    return spans


def _underline(cell: Line, band: Row, rules: list[Rule]) -> list[Rule]:
    """The rule under a cell, if it has one to itself."""
    near = rules[
        bisect_left(rules, (cell.bottom - cell.size * 0.3,)) : bisect_left(rules, (cell.bottom + cell.size * 0.7,))
    ]
    return [rule for rule in near if [other for other in band if rule.start < other.middle < rule.end] == [cell]][:1]


def _centred(cell: Line, own: range, free: range, extents: list[tuple[float, float]]) -> range:
    """The most columns that a cell stands in the middle of, else all those from its own to the next cell's."""
    options = [range(a, b + 1) for a in free if a <= own[-1] for b in free if b >= max(a, own[0])]

    def offset(span: range) -> float:
        return abs((extents[span[0]][0] + extents[span[-1]][1]) / 2 - cell.middle)

    pitch = (extents[-1][1] - extents[0][1]) / (len(extents) - 1)
    fitting = [span for span in options if offset(span) < pitch * 0.35]
    rest = range(max(own[0], free[0]), free.stop)
    return max(fitting, key=lambda span: (len(span), -offset(span)), default=rest)
