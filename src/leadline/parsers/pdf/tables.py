"""Which rows of a page make a table, and the grid of one that is held together by alignment alone."""

import re
from collections.abc import Iterator
from itertools import pairwise

from leadline.parsers.draft import Slot
from leadline.parsers.pdf.columns import Row, cut, find_borders, header_grid, is_amount, reach
from leadline.parsers.pdf.lines import FIGURE, HYPHEN, Line, Table, joined
from leadline.parsers.pdf.rows import whole_figures
from leadline.parsers.pdf.rules import Rule
from leadline.parsers.wrapping import ends_sentence, is_wide

CAPTION = re.compile(r"(fig(ure|\.)?|table|图|表)\s*([A-Z]\.?)?\d", re.IGNORECASE)
UNIT_NOTE = re.compile(
    r"[(（]?(\S+ ){0,4}in (thousands|millions|billions)\b.{0,120}|\((thousands|millions|billions|unaudited)\b.*\)"
    r"|[(（]?(金额)?单位[:：].*",
    re.IGNORECASE,
)
_UNFINISHED = re.compile(rf"(\b(and|or|of|the|to|for|in|on|from|by|with|at)|[,&/{HYPHEN}-])$")
_MOST_LONE_LINES = 5
"""Between two rows: the titles of a part of the table, and the first lines of a label."""
_MOST_HEADER_ROWS = 8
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
        start = _with_titles(lines, rows, done, start, end)
        opens_page = not found and all(line.aside or line.right < lines[start].middle for line in lines[:start])
        opens_page = opens_page and sum(not line.aside for line in lines[:start]) < 3
        if made := _table(rows[start:end], rules, earlier if opens_page else None):
            found += lines[done:start] + made
            done = end
    return found + lines[done:]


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
    if len(lone) > _MOST_LONE_LINES or not all(map(_follows, lines[last:n], lines[last + 1 : n + 1])):
        return False
    values = max(_values_start(rows[last]), _values_start(rows[n]))
    left = min(lines[m].left for m in (*run, n))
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


def _follows(above: Line, line: Line) -> bool:
    return line.bottom > above.top - line.size * 2 and line.top - above.bottom < line.size * _WIDEST_GAP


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


def _with_titles(lines: list[Line], rows: list[Row], floor: int, start: int, end: int) -> int:
    """Where a table starts: at the lone lines that stand over its columns of values."""
    left = min(line.left for line in lines[start:end])
    starts = (cells[cells[0].left < left + cells[0].size * 6].left for cells in rows[start:end] if len(cells) > 1)
    values = min(starts)
    right, top, size = max(line.right for line in lines[start:end]), lines[start].top, lines[end - 1].size
    first = start
    for n in reversed(range(max(floor, start - _MOST_HEADER_ROWS), start)):
        line = lines[n]
        near = top - line.bottom < size * 1.5 and line.top < lines[start].bottom and line.size < size * 1.15
        if not near or line.aside or line.table or CAPTION.match(line.text) or line.text.endswith((".", "。")):
            break
        if abs(line.middle - (left + right) / 2) < size / 2:  # It is centred over the whole table, as a title is.
            break
        if line.left > left + size * 4 and values - size < line.middle < right:
            first = n
        elif line.right > values or top - line.bottom > size * 0.5:
            break
        top = min(top, line.top)
    return first


def _table(rows: list[Row], rules: list[Rule], earlier: Table | None) -> list[Line]:
    """The table that these rows make, after its notes of unit; or nothing, if they make none."""
    count = _header_rows(rows)
    notes = [cells for cells in rows[: count + 1] if len(cells) == 1 and UNIT_NOTE.fullmatch(cells[0].text)]
    head = [cells for cells in rows[:count] if cells not in notes]
    body = [cells for cells in rows[count:] if cells not in notes]
    if earlier and _continues(rows, count, earlier):
        table = Table(_body_grid(rows, earlier.borders), earlier.header, earlier.borders)
        return [as_line(table, [cell for cells in rows for cell in cells])]
    full = [cells for cells in head + body if len(cells) > 1]
    if not body or not _is_aligned(full) or not (borders := find_borders([*full, *head[-1:]])):
        return []
    header = header_grid(head, body, borders, rules) if head else []
    table = Table([*header, *_body_grid(body, borders)], header, borders)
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


def _header_rows(rows: list[Row]) -> int:
    """How many rows stand over the first that holds amounts. A table of words has one, unless it is a form."""
    left = min(cells[0].left for cells in rows)
    widest = max(map(len, rows))
    full = [cells for cells in rows if len(cells) == widest]
    middle = min((cells[0].right + cells[1].left * 3) / 4 for cells in full)

    def values(cells: Row) -> Row:
        label = len(cells) == widest or cells[0].left < left + cells[0].size * 4 or cells[0].right < middle
        return cells[label:]

    named = [n for n, cells in enumerate(rows) if values(cells)]
    amounts = [n for n in named if any(is_amount(cell.text) for cell in values(rows[n]))]
    first = next(n for n in named if len(rows[n]) > 1)
    stands_out = all(cell.bold for cell in rows[first]) and not all(
        c.bold for cells in rows[first + 1 :][:2] for c in cells
    )
    if amounts and amounts[0] <= _MOST_HEADER_ROWS and len(amounts) * 2 > len(named) - named.index(amounts[0]):
        # Figures name the columns where they have no label beside them, or are set apart by their type.
        unlabelled = len(rows[first]) < widest and values(rows[first]) == rows[first]
        if amounts[0] == first and len(amounts) > 1 and (unlabelled or (stands_out and widest > 2)):
            return first + 1
        return max((n + 1 for n in named if n < amounts[0]), default=0)
    return first + 1 if widest > 2 or stands_out else 0


def _body_grid(rows: list[Row], borders: list[float]) -> list[list[Slot]]:
    merged: list[dict[int, Row]] = []
    for cells in rows:
        placed: dict[int, Row] = {}
        for cell in cut(cells, borders):
            span = reach(cell, borders)
            placed.setdefault(span[-1] if is_amount(cell.text) else span[0], []).append(cell)
        if merged and _is_wrapped(merged[-1], placed, borders):
            for column, lines in placed.items():
                merged[-1].setdefault(column, []).extend(lines)
        else:
            merged.append(placed)
    columns = range(len(borders) + 1)
    return [[Slot(joined(placed[n]).text if n in placed else "") for n in columns] for placed in merged]


def _is_wrapped(above: dict[int, Row], row: dict[int, Row], borders: list[float]) -> bool:
    """Whether a row holds only the next lines of the cells above it."""
    pairs = [(above[column][-1], row[column][0]) for column in above.keys() & row.keys()]
    first = row[min(row)][0]
    gap = (first.top - max(lines[-1].bottom for lines in above.values())) / first.size
    if gap > 0.7 or any(is_amount(a.text) or (is_amount(b.text) and len(row) > 1) for a, b in pairs):
        return False
    if not pairs:  # A label and its figures, set at different heights.
        return above.keys() == {0} and not above[0][-1].text.endswith(":")
    if 0 not in row:
        return not any(is_amount(lines[0].text) for lines in row.values()) and len(row) < len(above)
    if 0 not in above or (label := above[0][-1]).text.endswith((":", "：")) or label.bold != first.bold:
        return False
    if above.keys() != {0}:
        return all(b.text[0].islower() for _, b in pairs) and (
            len(row) < len(above) or any(_UNFINISHED.search(a.text) for a, _ in pairs)
        )
    next_word = first.size * (1 if is_wide(first.text[0]) else 0.5 * len(first.text.split()[0]) + 3)
    full = label.right - label.left > first.size * 10 and label.right + next_word > borders[0] and len(row) > 1
    return bool(first.text[0].islower() or _UNFINISHED.search(label.text) or full)
