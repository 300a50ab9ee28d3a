"""The columns of a table that has no rules between them."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, pairwise

from leadline.parsers.pdf.lines import FIGURE, NOTE_MARK, Gap, Line, joined

Row = list[Line]

PERIOD = re.compile(r"(FY ?)?(19|20)\d\d( ?\(\w\)|[⁰¹²³⁴-⁹*年]| 年)*")


def is_amount(text: str) -> bool:
    """Whether a cell holds a figure other than a year, which headers hold too."""
    return bool(FIGURE.fullmatch(text)) and not PERIOD.fullmatch(text)


def part_tight_cells(rows: list[Row]) -> list[Row]:
    """Rows whose cells are parted where a narrow gap runs down through the table, as it does between tight columns."""
    cells = [cell for row in rows for cell in row]
    narrow = [gap for cell in cells for line in cell.stack or [cell] for gap in line.gaps if line.is_wide(gap)]
    if not narrow:
        return rows
    between = [(a.right, b.left) for row in rows for a, b in pairwise(row)]

    def runs_down(gap: Gap, _: str, after: str) -> bool:
        if gap not in narrow or NOTE_MARK.fullmatch(after):
            return False
        at = gap.right - 1
        through = sum(other.left < at < other.right + 1 for other in narrow)
        crossed = sum(cell.left < at < cell.right for cell in cells) - through
        through += sum(left < at < right + 1 for left, right in between)
        return through > 1 and crossed <= through // 3

    def parted(cell: Line) -> Row:
        lines = [list(line.parted(runs_down)) for line in cell.stack or [cell]]
        starts = sorted({round(piece.left) - 2 for pieces in lines for piece in pieces[1:]})
        columns: dict[int, Row] = defaultdict(list)
        for piece in chain.from_iterable(lines):
            columns[bisect_left(starts, piece.left)].append(piece)
        return [joined(columns[n]) for n in sorted(columns)] if starts else [cell]

    return [[piece for cell in row for piece in parted(cell)] for row in rows]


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
