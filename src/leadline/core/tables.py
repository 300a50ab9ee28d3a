"""Reading a table's grid."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence

from leadline.core.records import Cell, Hit, Record, Table


class Value(Record, frozen=True):
    """A cell's text, under the name of its column, which is empty if that is not known."""

    name: str
    text: str
    cell: Cell


class Row(Record, frozen=True):
    """A row of data, in the offsets of the hit's document (of its own text, for an outside hit)."""

    start: int
    end: int
    values: tuple[Value, ...]


def rows(hit: Hit) -> Iterator[Row]:
    """The rows of data in a hit, without the header. Of a table that came with no grid, each line is one value."""
    offset = hit.start or 0
    table = hit.table or _lines(hit)
    for cells in table.rows:
        # A lone first cell titles the rows below it, and a row that outruns the header would be named wrongly.
        named = 0 < cells[-1].column < len(table.columns)
        values = (
            Value(table.columns[cell.column] if named else "", hit.text[cell.start - offset : cell.end - offset], cell)
            for cell in cells
        )
        yield Row(cells[0].start, cells[-1].end, tuple(values))


def clip(table: Table, start: int, end: int) -> Table:
    """The part of a table that lies in a range of its document."""

    def inside(grid: Sequence[tuple[Cell, ...]]) -> Iterator[tuple[Cell, ...]]:
        first = bisect_right(grid, start, key=lambda cells: cells[-1].end)
        for cells in grid[first : bisect_left(grid, end, key=lambda cells: cells[0].start)]:
            if start <= cells[0].start and cells[-1].end <= end:
                yield cells
            elif kept := [cell for cell in cells if start < cell.end and cell.start < end]:
                yield tuple(cell.replace(start=max(cell.start, start), end=min(cell.end, end)) for cell in kept)

    return Table(table.columns, tuple(inside(table.header)), tuple(inside(table.rows)))


def _lines(hit: Hit) -> Table:
    offset, above = hit.start or 0, hit.context.split("\n")
    lines = [line for line in re.finditer(r"\S.*", hit.text) if hit.kind == "table" and line[0] not in above]
    return Table(rows=tuple((Cell(0, offset + line.start(), offset + line.end()),) for line in lines))
