"""Rows, from lines that stand side by side. Which of them make a table is decided later."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise

from msgspec.structs import replace

from leadline.parsers.pdf.lines import CURRENCY, FIGURE, NOTE_MARK, Gap, Line, joined
from leadline.parsers.wrapping import width

_TALLEST_CELL = 8
_SHORT = 32
"""The width of the longest line that can be a stray cell, and not a line of another column of prose."""
_CLOSER = re.compile(r"[)%]{1,2}|\) %|bps|pts")
_LOOSE_SIGN = re.compile(r"(?<=[$€£¥₹(]) | (?=[%)])")
_LEADER = re.compile(r"( ?\.){4,} ?")


def find_rows(lines: list[Line]) -> list[Line]:
    """The lines, with those of each row made into one that has `cells`."""
    lines = [piece for line in lines for piece in (_tight_figures(line) if line.gaps else [line])]
    return [cells[0] if len(cells) == 1 else row(cells) for cells in _gather_strays(_in_drawing_order(lines))]


def row(cells: list[Line]) -> Line:
    top, bottom = min(cell.top for cell in cells), max(cell.bottom for cell in cells)
    text = " ".join(cell.text for cell in cells)
    bold, italic = all(cell.bold for cell in cells), all(cell.italic for cell in cells)
    return Line(text, cells[0].left, top, cells[-1].right, bottom, cells[0].size, bold, italic, cells=cells)


def _tight_figures(line: Line) -> Iterator[Line]:
    """A line that ends in figures, parted between them, if they stand further apart than words do."""
    ends = line.text[-1].isdigit() and not line.aside
    return line.parted(lambda gap, a, b: ends and gap.right - gap.left > line.size * 0.65 and _parts_figures(gap, a, b))


def whole_figures(cells: list[Line]) -> list[Line]:
    """Cells with one amount in each, and its signs with it, though tables set them apart to align the digits."""
    whole: list[Line] = []
    for cell in (piece for each in cells for piece in (each.parted(_parts_figures) if each.gaps else [each])):
        last = whole[-1] if whole else None
        if last and CURRENCY.fullmatch(last.text) and FIGURE.fullmatch(cell.text):
            whole[-1] = replace(cell, text=last.text + cell.text, left=last.left)
        elif last and _CLOSER.fullmatch(cell.text) and FIGURE.fullmatch(last.text):
            whole[-1] = replace(last, text=f"{last.text}{' ' * cell.text.isalpha()}{cell.text}")
        elif last and NOTE_MARK.fullmatch(cell.text) and _is_raised(cell, last):
            whole[-1] = replace(last, text=f"{last.text} {cell.text}")
        elif text := _LEADER.sub(" ", cell.text).strip() if "..." in cell.text or ". . " in cell.text else cell.text:
            whole.append(cell if text == cell.text else replace(cell, text=text))
    for cell in whole:
        if _LOOSE_SIGN.search(cell.text) and FIGURE.fullmatch(cell.text):
            cell.text, cell.gaps = _LOOSE_SIGN.sub("", cell.text), ()
    return whole or cells


def _is_raised(mark: Line, cell: Line) -> bool:
    return not cell.stack and mark.bottom < cell.bottom - 1 and mark.left - cell.right < cell.size * 3


def _parts_figures(gap: Gap, before: str, after: str) -> bool:
    if CURRENCY.fullmatch(after):
        return gap.right - gap.left > 4 or before[-1] in "%)"
    # Thousands may be set off by a space, and a raised "(1)" belongs to what it follows.
    attached = NOTE_MARK.fullmatch(after) or (re.fullmatch(r"\d{3}(,\d+)?", after) and gap.right - gap.left < 5)
    ends = before[-1:] not in ",." and (FIGURE.fullmatch(before) or _CLOSER.fullmatch(before))
    return bool(ends and FIGURE.fullmatch(after) and not attached and (len(before) > 1 or before not in "-–"))


def _in_drawing_order(lines: list[Line]) -> list[list[Line]]:
    """Rows that are drawn cell by cell, where a cell may have several lines."""
    rows: list[list[Line]] = []
    for line in lines:
        cells = rows[-1] if rows and not _stands_apart(line) and not _stands_apart(rows[-1][0]) else []
        under = len(cells) > 1 and line.left >= cells[-2].right and _is_under(line, cells[-1])
        if under and not _are_figures(cells[-1], line) and not _has_own_row(line, rows[:-1]):
            cells[-1] = joined([cells[-1], line])
        elif len(cells) > 1 and line.left >= cells[-1].right - 1 and _is_beside(line, cells):
            cells.append(line)
        elif len(cells) == 1 and (height := _first_cell(rows, line)):
            rows[-height:] = [[joined([cells[0] for cells in rows[-height:]]), line]]
        else:
            rows.append([line])
    return rows


def _stands_apart(line: Line) -> bool:
    return line.aside or line.table is not None


def _are_figures(*lines: Line) -> bool:
    return all(FIGURE.fullmatch(line.text) for line in lines)


def _is_beside(line: Line, cells: list[Line]) -> bool:
    """Cells that are set in the middle or at the foot of their row start higher, the more lines they have."""
    higher = 0 < cells[-1].bottom - line.bottom < line.size * _TALLEST_CELL / 2
    return higher or any(map(line.level_with, reversed(cells)))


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
        if above.bottom < line.top + line.size * 0.2 or _stands_apart(above):
            break
        height, below = height + 1, above
    if not below or height > _TALLEST_CELL or below.top > line.bottom + line.size * 2:
        return 0
    # Wrapped lines do not all start with a capital or a figure; the cells of a column do.
    column = height > 2 and all(cells[0].text[0].isupper() or cells[0].text[0].isdigit() for cells in rows[-height:])
    return 0 if column and not rows[-1][0].bold else height


def _is_under(line: Line, above: Line) -> bool:
    close = -line.size * 0.5 < line.top - above.bottom < line.size * 0.8
    return close and line.shares_column(above)


def _gather_strays(rows: list[list[Line]]) -> list[list[Line]]:
    """Put cells that are drawn column by column into the rows that they are level with."""
    loose = [
        cells for before, cells in pairwise([[], *rows]) if not _stands_apart(cells[0]) and not _is_prose(cells, before)
    ]
    bands: list[list[list[Line]]] = []
    for cells in sorted(loose, key=lambda cells: cells[0].bottom):
        if bands and abs(bands[-1][0][0].bottom - cells[0].bottom) < cells[0].size * 0.35:
            bands[-1].append(cells)
        else:
            bands.append([cells])
    for band in bands:
        # Rows that are whole on their own belong to tables that stand side by side.
        if len(band) == 1 or sum(len(cells) > 2 and not _are_figures(cells[0]) for cells in band) > 1:
            continue
        merged = sorted((cell for cells in band for cell in cells), key=lambda cell: cell.left)
        sizes = [cells[0].size for cells in band]
        if (
            len(merged) > 2
            and max(sizes) < min(sizes) * 1.2
            and all(a.right <= b.left + 1 for a, b in pairwise(merged))
        ):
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


def _is_prose(cells: list[Line], before: list[Line]) -> bool:
    """Whether a line is long, ends a paragraph, or is justified text with a stretched space."""
    line = cells[0]
    if len(cells) > 1:
        return all(b.left - a.right < a.size * 1.5 for a, b in pairwise(cells)) and not _are_figures(cells[-1])
    runs_on = line.text[0].islower() and line.text.count(" ") > 1
    return _is_long(line) or (len(before) == 1 and (runs_on or _is_long(before[0])) and _is_under(line, before[0]))


def _is_long(line: Line) -> bool:
    return len(line.text) > _SHORT or width(line.text) > _SHORT
