"""Which rows of a page make a table, and the grid of one that is held together by alignment alone."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from leadline.parsers.headings import CAPTION
from leadline.parsers.pdf.body import body_grid
from leadline.parsers.pdf.columns import Row, find_borders, is_amount, part_tight_cells, reach
from leadline.parsers.pdf.header import header_grid
from leadline.parsers.pdf.lines import FIGURE, Line, Table
from leadline.parsers.pdf.rows import whole_figures
from leadline.parsers.pdf.rules import Rule
from leadline.parsers.wrapping import ends_sentence

LEADER = re.compile(r"(\. ?){4}\s*(\d+)$")
UNIT_NOTE = re.compile(
    r"[(（]?(\S+ ){0,4}in (thousands|millions|billions)\b.{0,120}|\((thousands|millions|billions|unaudited)\b.*\)"
    r"|[(（]?(金额)?单位[:：].*",
    re.IGNORECASE,
)
_MOST_LONE_LINES = 8
"""Between two rows: the titles of a part of the table, and the first lines of a label."""
_MOST_HEADER_ROWS = 7
_WIDEST_GAP = 3.5
"""In ems, between two rows of one table."""


def find_tables(lines: list[Line], rules: list[Rule], earlier: Table | None) -> list[Line]:
    """A page's lines, with each table made into one. `earlier` is the table that closed the page before."""
    if earlier and (first := next((line for line in lines if not line.aside), None)) and first.table:
        _carry_header(earlier, first.table, first.bold)
    rows = [whole_figures(list(line.cells)) if line.cells else [line] for line in lines]
    found: list[Line] = []
    done = 0
    for start, end in _stretches(lines, rows):
        if _is_contents(lines[start:end]):
            continue
        start = _with_header(lines, done, start, end)
        # The first lines of a page may be labels that have no figures.
        before = [line for line in lines[:start] if not line.aside]
        opens_page = len(before) < 3 and all(line.right < lines[start].middle and not line.table for line in before)
        if made := _table(
            rows[start:end], rules, earlier if opens_page and not any(map(_introduces, before)) else None
        ):
            found += lines[done:start] + made
            done = end
    return found + lines[done:]


def _is_contents(lines: list[Line]) -> bool:
    """Whether most lines lead with dots to numbers that rise. They are left as they are, to be marked as contents."""
    pages = [int(found[2]) for line in lines if (found := LEADER.search(line.text[-30:]))]
    return len(pages) * 2 > len(lines) and pages == sorted(pages)


def _introduces(line: Line) -> bool:
    return bool(CAPTION.match(line.text)) or line.text.endswith(".") or len(line.text.split()) > 8


def _carry_header(earlier: Table, table: Table, bold: bool) -> None:
    """A ruled table that opens a page goes on from one with the same columns, unless it names them itself."""
    alike = len(earlier.borders) == len(table.borders) and all(
        abs(a - earlier.borders[0] - b + table.borders[0]) < 3
        for a, b in zip(earlier.borders, table.borders, strict=True)
    )
    if alike and not (table.header and (bold or _names_amounts(table))):
        table.header = earlier.header


def _names_amounts(table: Table) -> bool:
    rest = table.grid[len(table.header) :]
    return any(slot.text and rest and is_amount(rest[0][n].text) for n, slot in enumerate(table.header[-1]) if n)


def as_line(table: Table, cells: Row) -> Line:
    """A table as one line of its page, in the place that its cells take."""
    text = " ".join(slot.text for slots in table.grid for slot in slots if slot.text)
    left, top = min(cell.left for cell in cells), min(cell.top for cell in cells)
    right, bottom = max(cell.right for cell in cells), max(cell.bottom for cell in cells)
    return Line(text, left, top, right, bottom, cells[-1].size, cells[0].bold and cells[1].bold, table=table)


def _stretches(lines: list[Line], rows: list[Row]) -> Iterator[tuple[int, int]]:
    """The ranges of lines that may each be a table: rows, and the lone lines among them."""
    run: list[int] = []
    for n in (n for n, cells in enumerate(rows) if len(cells) > 1):
        if run and not _goes_on(lines, rows, run, n):
            yield run[0], _with_tail(lines, rows, run[-1])
            run = []
        run.append(n)
    if run:
        yield run[0], _with_tail(lines, rows, run[-1])


def _goes_on(lines: list[Line], rows: list[Row], run: list[int], n: int) -> bool:
    last = run[-1]
    lone = lines[last + 1 : n]
    values = max(_values_start(rows[last]), _values_start(rows[n]))
    left = min(lines[m].left for m in (*run[-20:], n))
    labels = sum(line.left < left + line.size * 4 for line in lone)
    if labels > _MOST_LONE_LINES or not all(_follows(a, b, left) for a, b in pairwise(lines[last : n + 1])):
        return False
    for line in lone:
        runs_through = line.left < left + line.size * 4 and line.right > values + line.size
        titles = line.bold and len(line.text) < 80 and not ends_sentence(line.text)
        if line.aside or line.table or CAPTION.match(line.text) or (runs_through and not titles):
            return False
    # Names over columns that held amounts are the header of another table.
    amounts = [cell for cell in rows[last][1:] if is_amount(cell.text)]
    if not amounts or any(is_amount(cell.text) for cell in rows[n]):
        return True
    names = [cell for cell in rows[n][1:] if cell.right > amounts[0].left - cell.size * 3]
    apart = lone or lines[n].top - lines[last].bottom > lines[n].size * 0.8 or lines[n].bold
    return not (apart and any(len(cell.text) > 3 for cell in names))


def _values_start(cells: Row) -> float:
    return next((cell.left for cell in cells[1:] if FIGURE.fullmatch(cell.text)), cells[1].left)


def _follows(above: Line, line: Line, left: float) -> bool:
    """Whether a line is close under another, or starts a taller cell beside it."""
    rise = 8 if line.left > left + line.size * 4 else 2
    return line.bottom > above.top - line.size * rise and line.top - above.bottom < line.size * _WIDEST_GAP


def _with_tail(lines: list[Line], rows: list[Row], last: int) -> int:
    """Where a table ends: after its last row, the rest of that row's cells, and any total with no label."""
    end = last + 1
    for above, line in pairwise(lines[last:]):
        close = -line.size < line.top - above.bottom < line.size * 0.5 and len(rows[end]) == 1
        under = [cell for cell in rows[last] if cell.shares_column(line)]
        if not (close and len(under) == 1 and (line.text[0].islower() or is_amount(line.text))) or line.aside:
            break
        end += 1
    return end


def _is_caption(lines: list[Line], n: int) -> bool:
    """Journals centre a caption's words under its number."""
    line, above = lines[n], lines[max(n - 1, 0)]
    is_under = abs(line.middle - above.middle) < line.size / 2
    return bool(CAPTION.match(line.text) or (is_under and CAPTION.fullmatch(above.text)))


def _with_header(lines: list[Line], floor: int, start: int, end: int) -> int:
    """Where a table starts: at the lines before its first row that stand over its columns of values."""
    left, right = min(line.left for line in lines[start:end]), max(line.right for line in lines[start:end])
    top, size = min(line.top for line in lines[start:end]), lines[end - 1].size
    rows = [line.cells for line in lines[start:end] if line.cells]
    labels = max((cells[0].right for cells in rows if cells[0].left < left + size * 6), default=left)
    values = min(labels + size * 4, *(cells[cells[0].left < left + size * 6].left - size for cells in rows))
    first = start
    for n in reversed(range(floor, start)):
        line = lines[n]
        near = top - line.bottom < size * 1.5 and line.top < lines[start].bottom and line.size < size * 1.15
        prose = _is_caption(lines, n) or (len(line.text) > 40 and line.text.endswith((".", ":", "。", "：")))
        centred = abs(line.middle - (left + right) / 2) < size / 2 and line.bottom < top + 1
        if not near or prose or centred or line.aside or line.table:
            break
        over_values = line.left > left + size * 4 and values < line.middle < right + size
        if over_values or (line.bottom > top + size / 2 and left - size < line.middle < values):
            first, top = n, min(top, line.top)
        elif line.right > values or top - line.bottom > size * 0.5:
            break
        else:
            top = min(top, line.top)
    return first


def _table(rows: list[Row], rules: list[Rule], earlier: Table | None) -> list[Line]:
    """The table that these rows make, after its notes of unit; or nothing, if they make none."""
    rows = part_tight_cells(rows)
    count = _header_rows(rows)
    notes = [cells for cells in rows[: count + 1] if len(cells) == 1 and UNIT_NOTE.fullmatch(cells[0].text)]
    head = [cells for cells in rows[:count] if cells not in notes]
    body = [cells for cells in rows[count:] if cells not in notes]
    if earlier and _continues(rows, count, earlier):
        table = Table(body_grid(rows, earlier.borders, rules), earlier.header, earlier.borders)
        return [as_line(table, [cell for cells in rows for cell in cells])]
    full = [cells for cells in head + body if len(cells) > 1]
    if not body or not _is_aligned(full) or not (borders := find_borders([*full, *head[-1:]])):
        return []
    if _is_prose(head + body, borders) or (len(body) > 1 and not _is_regular(body, borders)):
        return []
    header = header_grid(head, body, borders, rules) if head else []
    table = Table([*header, *body_grid(body, borders, rules)], header, borders)
    return [*(cells[0] for cells in notes), as_line(table, [cell for cells in head + body for cell in cells])]


def _continues(rows: list[Row], count: int, earlier: Table) -> bool:
    """Whether rows have no header of their own, and keep to the columns of the table before."""
    names = {slot.text for slots in earlier.header for slot in slots}
    figures = any(is_amount(cell.text) for cells in rows[count:] for cell in cells[1:])
    if count and (figures or rows[0][-1].bold or rows[0][-1].text in names):
        return False
    spans = [[reach(cell, earlier.borders) for cell in cells] for cells in rows if len(cells) > 1]
    fitting = sum(all(len(span) == 1 for span in each) and len(set(each)) == len(each) for each in spans)
    return fitting >= len(spans) * 0.9


def _is_aligned(rows: list[Row]) -> bool:
    """Whether rows have a gap that runs down through them, as the stretched spaces of justified text do not."""
    aligned = sum(
        any(min(b.left, d.left) - max(a.right, c.right) > 2 for a, b in pairwise(upper) for c, d in pairwise(lower))
        for upper, lower in pairwise(rows)
    )
    figures = any(cell.text[-1].isdigit() or FIGURE.fullmatch(cell.text) for cells in rows for cell in cells[1:])
    return aligned >= max(1 if figures else 2, (len(rows) - 1) / 2)


def _is_prose(rows: list[Row], borders: list[float]) -> bool:
    """Whether rows have next to no amounts, and many lines that run through the borders between their columns."""
    lines = [line for cells in rows for cell in cells for line in cell.stack or [cell]]
    amounts = sum(is_amount(line.text) for line in lines)
    return amounts < len(lines) * 0.1 and sum(len(reach(line, borders)) > 1 for line in lines) > len(lines) * 0.15


def _is_regular(body: list[Row], borders: list[float]) -> bool:
    """Whether most cells line up with another of their column, as the words of prose and a chart's labels do not."""
    columns: dict[int, Row] = defaultdict(list)
    for cell in (cell for cells in body if len(cells) > 1 for cell in cells[1:]):
        columns[reach(cell, borders)[0]].append(cell)

    def lines_up(cell: Line, other: Line) -> bool:
        if any(map(str.isdigit, cell.text)) and len(cell.text) < 20:
            edges = cell.left - other.left, cell.middle - other.middle, cell.right - other.right
            return min(map(abs, edges)) < cell.size
        return min(abs(cell.left - other.left), abs(cell.middle - other.middle)) < cell.size / 4 or len(cell.text) < 2

    lined_up = [
        any(lines_up(cell, other) for other in cells[max(0, n - 5) : n + 6] if other is not cell)
        for cells in columns.values()
        for n, cell in enumerate(cells)
    ]
    return sum(lined_up) >= len(lined_up) * 0.6


def _header_rows(rows: list[Row]) -> int:
    """How many rows stand over the first that holds amounts. A table of words has one, unless it is a form."""
    left, widest = min(cells[0].left for cells in rows), max(map(len, rows))
    first = next(n for n, cells in enumerate(rows) if len(cells) > 1)
    # Under the header, a line in the middle of the labels is the title of some rows.
    middle = min((cells[0].right + cells[1].left * 3) / 4 for cells in rows if len(cells) == widest)

    def values(n: int) -> Row:
        lead = rows[n][0]
        return rows[n][
            len(rows[n]) == widest or lead.left < left + lead.size * 4 or (n > first and lead.right < middle) :
        ]

    named = [n for n in range(len(rows)) if values(n)]
    amounts = [n for n in named if any(is_amount(cell.text) for cell in values(n))]
    bold = [all(cell.bold for cell in cells) for cells in rows[first : first + 3]]
    stands_out = bold[0] and not all(bold)
    early = amounts and sum(len(cells) > 1 for cells in rows[: amounts[0]]) <= _MOST_HEADER_ROWS
    if early and len(amounts) * 2 > len(named) - named.index(amounts[0]):
        # Figures name the columns where they have no label beside them, or are set apart by their type.
        if amounts[0] == first and len(amounts) > 1 and (values(first) == rows[first] or (stands_out and widest > 2)):
            return first + 1
        return max((n + 1 for n in named if n < amounts[0]), default=0)
    return first + 1 if widest > 2 or stands_out or first else 0
