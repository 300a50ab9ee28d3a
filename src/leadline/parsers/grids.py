"""A table's grid as text, with a line for each row, and where each cell lies in it.

A row is written as `Oban | Mon | 4.1`. An empty cell keeps its place, and a row that starts with one opens with two
bars. A cell that spans rows is repeated in each. Programs should use the grid, which a block or a hit has as `table`,
since a cell may hold a bar itself.
"""

from collections.abc import Iterable, Sequence
from itertools import zip_longest

from leadline.core.records import Block, Cell, Table
from leadline.parsers.characters import clean, one_line
from leadline.parsers.draft import Grid, Part, Slot


def plain_grid(rows: Iterable[Iterable[str]]) -> list[list[Slot]]:
    """The grid of a format that knows no spans and marks no headers."""
    return [list(map(Slot, texts)) for texts in rows]


def spread(rows: Iterable[Iterable[Slot]]) -> list[list[Slot]]:
    """A grid with each cell under its column. One that spans rows is repeated, so that every row can be read alone."""
    grid: list[list[Slot]] = []
    hanging: dict[int, tuple[int, list[Slot]]] = {}
    for number, cells in enumerate(rows):
        slots: list[Slot] = []
        for cell in [*cells, None]:
            while (above := hanging.get(len(slots))) and above[0] > number:
                slots += above[1]
            if cell is not None:
                covered = [Slot("")] * (cell.columns - 1)
                if cell.rows > 1:
                    repeat = Slot(cell.text, 0, cell.columns, cell.heads)
                    hanging[len(slots)] = number + cell.rows, [repeat, *covered]
                slots += cell, *covered
        grid.append(slots)
    return grid


def table_part(grid: Grid, header_rows: int, page: int | None = None) -> Part:
    text = "\n".join(_line([one_line(slot.text) for slot in row]) for row in grid)
    return Part(text, "table", page=page, grid=grid, header=grid[:header_rows])


def lay_out(part: Part, start: int) -> tuple[str, Block]:
    """The text of a table that begins at this offset of its document, and its block."""
    names = [_line(_texts(row)) for row in part.header]
    lines: list[str] = []
    header: list[tuple[Cell, ...]] = []
    rows: list[tuple[Cell, ...]] = []
    at = start
    for row in part.grid:
        if line := _line(texts := _texts(row)):
            # A long table repeats its header.
            (header if line in names else rows).append(_cells(row, texts, at))
            lines.append(line)
            at += len(line) + 1
    text = "\n".join(lines)
    table = Table(_columns(part.header), tuple(header), tuple(rows))
    return text, Block("table", start, start + len(text), "\n".join(names), table)


def _texts(row: Sequence[Slot]) -> list[str]:
    return [one_line(clean(slot.text)) for slot in row]


def _line(texts: Sequence[str]) -> str:
    """An empty cell keeps its place, so that the rest stay under their columns."""
    filled = max((column + 1 for column, text in enumerate(texts) if text), default=0)
    # In Markdown, a bar that opens a line is the table's edge, so an empty first cell takes two.
    return one_line("| " * (filled > 0 and not texts[0]) + " | ".join(texts[:filled]))


def _cells(row: Sequence[Slot], texts: Sequence[str], at: int) -> tuple[Cell, ...]:
    cells = []
    at += 0 if texts[0] else len("| ")
    for column, (slot, text) in enumerate(zip(row, texts, strict=True)):
        if text:
            cells.append(Cell(column, at, at + len(text), slot.columns, slot.rows))
            at += len(text) + len(" ")
        at += len("| ")
    return tuple(cells)


def _columns(header: Grid) -> tuple[str, ...]:
    """Each column is named by all the header's cells that stand over it."""
    tiers = []
    for row in header:
        names = _texts(row)
        for column, slot in enumerate(row):
            names[column : column + slot.columns] = [names[column]] * slot.columns
        tiers.append(names)
    return tuple(" ".join(dict.fromkeys(filter(None, names))) for names in zip_longest(*tiers))
