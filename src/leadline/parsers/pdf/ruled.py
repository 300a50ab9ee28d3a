"""Tables whose cells are boxed in by rules."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise

from leadline.parsers.draft import Slot
from leadline.parsers.grids import spread
from leadline.parsers.pdf.columns import is_amount
from leadline.parsers.pdf.lines import Line, Table, joined
from leadline.parsers.pdf.rows import whole_figures
from leadline.parsers.pdf.rules import Rule, Rules
from leadline.parsers.pdf.tables import UNIT_NOTE, as_line

_TOUCH = 3.0
"""In points. Rules that come this close meet, and a double rule is one."""
_MOST_RULES = 600
"""A page with more holds a drawing."""
_MOST_HEADER_ROWS = 4


def find_ruled_tables(lines: list[Line], rules: Rules) -> list[Line]:
    """A page's lines, with those in each grid of rules made into one table."""
    for grid in _grids(rules):
        xs, ys = _levels(grid.down, grid.across), _levels(grid.across, grid.down)
        inside = [
            line
            for line in lines
            if xs[0] < line.middle < xs[-1] and ys[0] < (line.top + line.bottom) / 2 < ys[-1] and not line.table
        ]
        if len(xs) > 2 and len(ys) > 2 and (made := _table(inside, grid, xs, ys)):
            taken = set(map(id, inside))
            at = next(n for n, line in enumerate(lines) if id(line) in taken)
            lines = [*lines[:at], *made, *(line for line in lines[at:] if id(line) not in taken)]
    return lines


def _grids(rules: Rules) -> Iterator[Rules]:
    """The sets of rules that are connected."""
    if len(rules.across) + len(rules.down) > _MOST_RULES:
        return
    grids: list[tuple[set[Rule], list[Rule]]] = []
    for down in rules.down:
        level = rules.across[
            bisect_left(rules.across, (down.start - _TOUCH,)) : bisect_left(rules.across, (down.end + _TOUCH,))
        ]
        met, downs = {rule for rule in level if rule.start - _TOUCH < down.at < rule.end + _TOUCH}, [down]
        for grid in [grid for grid in grids if not met.isdisjoint(grid[0])]:
            grids.remove(grid)
            met, downs = met | grid[0], downs + grid[1]
        if met:
            grids.append((met, downs))
    yield from (Rules(sorted(across), sorted(down)) for across, down in grids if len(across) > 1)


def _levels(rules: list[Rule], crossing: list[Rule]) -> list[float]:
    """Where rules lie, and where the crossing ones end, as a table need not have a frame."""
    ends = min(rule.start for rule in crossing), max(rule.end for rule in crossing)
    levels: list[float] = []
    for at in sorted([*ends, *(rule.at for rule in rules)]):
        if not levels or at - levels[-1] > _TOUCH * 1.5:
            levels.append(at)
    return levels


def _boxes(grid: Rules, xs: list[float], ys: list[float]) -> dict[tuple[int, int], tuple[int, int]]:
    """For each row and column, those at which its cell starts."""

    def walls(rules: list[Rule], levels: list[float], steps: list[float]) -> set[tuple[int, int]]:
        middles = [(a + b) / 2 for a, b in pairwise(steps)]
        return {
            (bisect_left(levels, rule.at - _TOUCH * 1.5), n)
            for rule in rules
            for n in range(bisect_left(middles, rule.start), bisect_left(middles, rule.end))
        }

    lefts, tops = walls(grid.down, xs, ys), walls(grid.across, ys, xs)
    starts: dict[tuple[int, int], tuple[int, int]] = {}
    for row in range(len(ys) - 1):
        for column in range(len(xs) - 1):
            if column and (column, row) not in lefts:
                starts[row, column] = starts[row, column - 1]
            elif row and (row, column) not in tops and starts[row - 1, column][1] == column:
                starts[row, column] = starts[row - 1, column]
            else:
                starts[row, column] = row, column
    return starts


def _table(lines: list[Line], grid: Rules, xs: list[float], ys: list[float]) -> list[Line]:
    """The table in a grid, after its titles; or nothing, if the rules are a chart's or do not part every cell."""
    starts = _boxes(grid, xs, ys)
    ends = {start: place for place, start in starts.items()}
    held: dict[tuple[int, int], list[Line]] = defaultdict(list)
    for line in lines:
        row = bisect_left(ys, (line.top + line.bottom) / 2) - 1
        walls = [x for n, x in enumerate(xs[1:-1]) if starts[row, n] != starts[row, n + 1]] if line.gaps else []
        for piece in line.parted(lambda gap, *_: any(gap.left - 1 < x < gap.right + 1 for x in walls)):  # noqa: B023
            held[starts[row, min(max(bisect_left(xs, piece.middle), 1), len(xs) - 1) - 1]].append(piece)
    pieces = {start: whole_figures(each) for start, each in held.items()}
    crowded = sum(_holds_rows(each, column) for (_, column), each in pieces.items())
    rows, columns = sorted({row for row, _ in held}), sorted({column for _, column in held})
    areas = Counter(starts.values())
    boxed = all(areas[at] == (ends[at][0] - at[0] + 1) * (ends[at][1] - at[1] + 1) for at in held)
    filled = len(rows) > 1 and len(columns) > 1 and len(held) >= max(4, len(ends) * 0.25)
    labelled = not all(is_amount(line.text) for each in pieces.values() for line in each)
    if not (boxed and filled and labelled) or crowded > len(held) * 0.1:
        return []

    cells = {start: joined(each) for start, each in pieces.items()}
    by_row = [[cells[row, column] for column in columns if (row, column) in cells] for row in rows]
    found = []
    while len(rows) > 2 and len(by_row[0]) == 1 and _is_title(by_row[0][0], ends[starts[rows[0], 0]][1], columns):
        found += by_row.pop(0)
        rows.pop(0)
    slots: list[list[Slot]] = []
    for row in rows:
        slots.append([])
        for column in columns:
            start = starts[row, column]
            if start not in cells or start[0] < rows[0]:
                slots[-1].append(Slot(""))
            elif areas[start] == 1:
                slots[-1].append(Slot(cells[start].text))
            elif start == (row, column):
                down = sum(starts[other, column] == start for other in rows)
                across = sum(starts[row, other] == start for other in columns)
                slots[-1].append(Slot(cells[start].text, down, across))
    whole = spread(slots)
    borders = [xs[column] for column in columns[1:]]
    cuts = [n for n in range(2, len(whole) - 1) if _is_new_header(whole, n)]
    for a, b in pairwise([0, *cuts, len(whole)]):
        table = Table(whole[a:b], whole[a : a + _header_rows(whole[a:b], by_row[a:b])], borders)
        found.append(as_line(table, [cell for each in by_row[a:b] for cell in each]))
    return found


def _holds_rows(lines: list[Line], column: int) -> bool:
    """Whether a box holds several amounts or labels, as where no rules part the rows."""
    labels = column == 0 and len(lines) > 2 and all(line.text[0].isupper() for line in lines)
    return labels or sum(is_amount(line.text) for line in lines) > 1


def _is_new_header(grid: list[list[Slot]], n: int) -> bool:
    """Whether a row among amounts names their columns anew, and has no label but that of the first header."""
    before, here, after = ([is_amount(slot.text) for slot in slots[1:]] for slots in grid[n - 1 : n + 2])
    names = all(slot.text and slot.rows for slot in grid[n][1:]) and not any(here)
    return names and any(before) and any(after) and grid[n][0].text in ("", grid[0][0].text)


def _is_title(cell: Line, reach: int, columns: list[int]) -> bool:
    return reach >= columns[-1] or bool(UNIT_NOTE.fullmatch(cell.text))


def _header_rows(grid: list[list[Slot]], cells: list[list[Line]]) -> int:
    """The first row, and those under its cells that span. A form has none, nor has a table that opens with amounts."""
    stands_out = all(cell.bold for cell in cells[0]) and not all(cell.bold for cell in cells[1])
    amounts = grid[0][0].text and any(is_amount(slot.text) for slot in grid[0][1:])
    over_amounts = all(is_amount(slots[-1].text) for slots in grid[1:3])
    if not stands_out and (amounts or (len(grid[0]) == 2 and not over_amounts)):
        return 0
    count = 1
    while (
        count < min(_MOST_HEADER_ROWS, len(grid) - 1)
        and any(slot.columns > 1 and grid[count][n].columns < slot.columns for n, slot in enumerate(grid[count - 1]))
        and not any(is_amount(slot.text) and grid[count][0].rows for slot in grid[count][1:])
    ):
        count += 1
    return count
