"""Grids for the tables that format 1 stored as text alone. The next `add` puts the parser's own in their place.

It wrote a space on each side of the bar between cells, so this misreads only a cell that has such a bar itself.
"""

import re

from leadline.core.records import Block, Cell, Document, Hit, Table

_CELL = re.compile(r"(?<!\S)\|(?!\S)|(\S+(?: (?!\|(?!\S))\S+)*)")
"""A bar that stands alone, or the words up to one."""


def with_grids(document: Document) -> Document:
    def with_grid(block: Block) -> Block:
        if block.kind != "table" or block.table:
            return block
        return block.replace(table=_grid(document.text[block.start : block.end], block.start, block.header))

    return document.replace(blocks=tuple(map(with_grid, document.blocks)))


def with_grid(hit: Hit) -> Hit:
    if hit.kind != "table" or hit.table:
        return hit
    last = hit.context.rpartition("\n")[2]  # Before the header, or in its stead, there may be headings.
    return hit.replace(table=_grid(hit.text, hit.start or 0, last if "| " in last else ""))


def _grid(text: str, offset: int, header: str) -> Table:
    names = {cell.column: header[cell.start : cell.end] for cell in _cells(header, 0)}
    lines = [(line[0], _cells(line[0], offset + line.start())) for line in re.finditer(".+", text)]
    return Table(
        columns=tuple(names.get(column, "") for column in range(max(names, default=-1) + 1)),
        header=tuple(cells for line, cells in lines if cells and line == header),
        rows=tuple(cells for line, cells in lines if cells and line != header),
    )


def _cells(line: str, offset: int) -> tuple[Cell, ...]:
    cells, column = [], 0
    for found in _CELL.finditer(line):
        if found[1]:
            cells.append(Cell(column, offset + found.start(), offset + found.end()))
        else:
            column += 1
    return tuple(cells)
