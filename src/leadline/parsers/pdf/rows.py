"""Table rows, from lines that stand side by side."""

from itertools import groupby, pairwise

from leadline.parsers.pdf.lines import HYPHEN, Line
from leadline.parsers.wrapping import seam, width

_TALLEST_CELL = 6
_SHORT = 32
"""The width of the longest line that can be a stray cell, and not a line of another column of prose."""


def find_rows(lines: list[Line]) -> list[Line]:
    """The lines, with those of each table row made into one that has `cells`."""
    rows = _gather_strays(_in_drawing_order(lines))
    for several, group in groupby(rows, lambda cells: len(cells) > 1):
        run = list(group)
        if several and not _is_table(run):
            for cells in run:
                for cell in cells[1:]:
                    cells[0].take_in(cell, " ")
                del cells[1:]
    return [cells[0] if len(cells) == 1 else _row(cells) for cells in rows]


def _row(cells: list[Line]) -> Line:
    top, bottom = min(cell.top for cell in cells), max(cell.bottom for cell in cells)
    text = " ".join(cell.text for cell in cells)
    return Line(text, cells[0].left, top, cells[-1].right, bottom, cells[0].size, cells=cells)


def _in_drawing_order(lines: list[Line]) -> list[list[Line]]:
    """Rows that are drawn cell by cell, where a cell may have several lines."""
    rows: list[list[Line]] = []
    for line in lines:
        cells = rows[-1] if rows and not line.aside and not rows[-1][0].aside else []
        under = len(cells) > 1 and line.left >= cells[-2].right and _is_under(line, cells[-1])
        if under and not _has_own_row(line, rows[:-1]):
            _append(cells[-1], line)
        elif len(cells) > 1 and line.left >= cells[-1].right - 1 and _row(cells).level_with(line):
            cells.append(line)
        elif len(cells) == 1 and (height := _first_cell(rows, line)):
            first, *rest = (row[0] for row in rows[-height:])
            for other in rest:
                _append(first, other)
            rows[-height:] = [[first, line]]
        else:
            rows.append([line])
    return rows


def _has_own_row(line: Line, earlier: list[list[Line]]) -> bool:
    """Whether a line is level with a cell that was drawn before, and so belongs to that cell's row."""
    return any(abs(cells[0].bottom - line.bottom) < line.size * 0.35 and not _is_long(cells[0]) for cells in earlier)


def _first_cell(rows: list[list[Line]], line: Line) -> int:
    """How many of the last lines make up a cell to the left of this one; 0 if they do not."""
    height = 0
    below = None
    for cells in reversed(rows[-_TALLEST_CELL - 1 :]):
        above = cells[0]
        if len(cells) > 1 or above.right > line.left + 1 or (below and not _is_under(below, above)):
            break
        if above.bottom < line.top + line.size * 0.2:
            break
        height, below = height + 1, above
    if not below or height > _TALLEST_CELL or below.top > line.bottom + line.size * 2:
        return 0
    # Wrapped lines do not all start with a capital or a figure; the cells of a column do.
    column = height > 2 and all(cells[0].text[0].isupper() or cells[0].text[0].isdigit() for cells in rows[-height:])
    return 0 if column else height


def _is_under(line: Line, above: Line) -> bool:
    close = -line.size * 0.5 < line.top - above.bottom < line.size * 0.8
    return close and line.shares_column(above)


def _append(cell: Line, line: Line) -> None:
    cell.take_in(line, "" if cell.text.endswith(HYPHEN) else seam(cell.text, line.text))


def _gather_strays(rows: list[list[Line]]) -> list[list[Line]]:
    """Put cells that are drawn column by column into the rows that they are level with."""
    loose = [
        cells
        for before, cells in pairwise([[], *rows])
        if not cells[0].aside and (len(cells) > 1 or not _is_prose(cells[0], before))
    ]
    bands: list[list[list[Line]]] = []
    for cells in sorted(loose, key=lambda cells: cells[0].bottom):
        if bands and abs(bands[-1][0][0].bottom - cells[0].bottom) < cells[0].size * 0.35:
            bands[-1].append(cells)
        else:
            bands.append([cells])
    for band in bands:
        merged = sorted((cell for cells in band for cell in cells), key=lambda cell: cell.left)
        if len(band) > 1 and len(merged) > 2 and all(a.right <= b.left + 1 for a, b in pairwise(merged)):
            keeper = max(band, key=len)
            for cells in band:
                cells[:] = merged if cells is keeper else []
    kept = [cells for cells in rows if cells]
    if len(kept) == len(rows):
        return rows
    ordered: list[list[Line]] = []
    for several, group in groupby(kept, lambda cells: len(cells) > 1):
        run = list(group)
        ordered += sorted(run, key=lambda cells: cells[0].top) if several else run
    return ordered


def _is_prose(line: Line, before: list[Line]) -> bool:
    """Whether a line is long, or ends a paragraph."""
    return _is_long(line) or (len(before) == 1 and _is_long(before[0]) and _is_under(line, before[0]))


def _is_long(line: Line) -> bool:
    return width(line.text) > _SHORT


def _is_table(run: list[list[Line]]) -> bool:
    """Whether rows have a gap that runs down through them, as the stretched spaces of justified text do not."""
    aligned = sum(
        any(min(b.left, d.left) - max(a.right, c.right) > 2 for a, b in pairwise(upper) for c, d in pairwise(lower))
        for upper, lower in pairwise(run)
    )
    figures = any(cell.text[-1].isdigit() for cells in run for cell in cells[1:])
    return aligned >= max(1 if figures else 2, (len(run) - 1) / 2)
