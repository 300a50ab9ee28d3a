"""Tables as text: a line for each row, under the row that names the columns."""

import re
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from statistics import median_high
from typing import NamedTuple

from leadline.parsers.characters import one_line
from leadline.parsers.draft import Part

_FIGURE = re.compile(r"[-+(−]?[$€£¥]?\s?\d[\d,.' ]*[%)]?")
_YEAR = re.compile(r"(19|20)\d\d")
_SAMPLE_ROWS = 200
_WIDEST_SPAN = 50
"""Pages span a hundred columns or a thousand when they mean all."""


class Cell(NamedTuple):
    """A cell's text, and how many rows and columns it spans."""

    text: str
    rows: int = 1
    columns: int = 1


def spread(rows: Iterable[Iterable[Cell]]) -> list[list[str]]:
    """A grid with each cell under its column. One that spans rows is repeated, so that every row can be read alone."""
    grid: list[list[str]] = []
    hanging: dict[int, tuple[int, list[str]]] = {}
    for number, cells in enumerate(rows):
        texts: list[str] = []
        for cell in [*cells, None]:
            while (above := hanging.get(len(texts))) and above[0] > number:
                texts += above[1]
            if cell is not None:
                covered = [cell.text, *[""] * (min(cell.columns, _WIDEST_SPAN) - 1)]
                hanging[len(texts)] = number + cell.rows, covered
                texts += covered
        grid.append(texts)
    return grid


def row(cells: Iterable[str]) -> str:
    """One row. An empty cell keeps its place, so that the rest stay under their columns."""
    return one_line(" | ".join(cells)).rstrip("| ")


def table(grid: Iterable[Sequence[str]], page: int | None = None) -> list[Part]:
    """The title rows of a grid as paragraphs, and the rest as a table, without empty rows or columns."""
    rows = [cells for cells in grid if any(map(str.strip, cells))]
    if not rows:
        return []
    start = _header(rows)
    # Above the header, one cell with room beside it is more likely a title or a date than a group.
    for top, fewest_groups in ((start - 1, 2), (start, 1)):
        if top >= 0 and (names := _two_tiers(rows[top : top + 5], fewest_groups)):
            start, rows[top : top + 2] = top, [names]
            break
    parts = [Part(row(filter(str.strip, cells)), page=page) for cells in rows[:start]]
    rows = rows[start:]
    columns = range(max(map(len, rows)))
    used = [n for n in columns if any(n < len(cells) and cells[n].strip() for cells in rows)]
    if len(used) < len(columns):
        rows = [[cells[n] for n in used if n < len(cells)] for cells in rows]
    lines = [row(cells) for cells in rows]
    return [*parts, Part("\n".join(lines), "table", page=page, header=lines[0] if len(lines) > 1 else "")]


def sheet(grid: Iterable[Sequence[str]], page: int | None = None) -> list[Part]:
    """A sheet's tables. A new one starts after an empty row, where a row of names stands between rows of figures."""
    rows = list(grid)
    cuts = [0]
    gap = None
    figures = False
    for n, cells in enumerate(rows):
        if not (filled := _filled(cells)):
            gap = n if gap is None else gap
        elif filled > 1:
            names = not _has_figures(cells)
            if gap is not None and figures and names and any(map(_has_figures, rows[n + 1 : n + 3])):
                cuts.append(gap)
            gap, figures = None, not names
    return [part for a, b in zip(cuts, [*cuts[1:], len(rows)], strict=True) for part in table(rows[a:b], page)]


def _filled(cells: Sequence[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def _has_figures(cells: Sequence[str]) -> bool:
    return any(_FIGURE.fullmatch(cell.strip()) for cell in cells)


def _header(rows: list[Sequence[str]]) -> int:
    """The first row that is about as full as the rows of data. Those above it are titles and notes."""
    counts = [_filled(cells) for cells in rows[:_SAMPLE_ROWS]]
    if not (wide := [count for count in counts if count > 1]):
        return 0
    usual = median_high(wide)
    return next(n for n, count in enumerate(counts) if count > 1 and count > usual / 2)


def _two_tiers(rows: list[Sequence[str]], fewest_groups: int) -> list[str] | None:
    """One name for each column, if the first row groups the names in the second: "2024 Q1" and "2024 Q2".

    Forms and rows of data have gaps too, so each grouped column must hold figures, and every other have one name.
    """
    if len(rows) < 3 or _filled(rows[0]) < 2:
        return None
    columns = [[cell.strip() for cell in column] for column in zip_longest(*rows, fillvalue="")]
    columns_in_use = [column for column in columns if any(column)]
    groups: list[list[list[str]]] = []
    for column in columns:
        if groups and not column[0] and column[1] and all(groups[-1][0][:2]):
            groups[-1].append(column)
        else:
            groups.append([column])
    grouped = [column for group in groups if len(group) > 1 for column in group]
    if (
        sum(len(group) > 1 for group in groups) < fewest_groups
        or not all(_has_figures(column[2:]) for column in grouped)
        or any(_FIGURE.fullmatch(name) and not _YEAR.fullmatch(name) for column in grouped for name in column[:2])
        or any(len(group) == 1 and len(set(group[0][:2]) - {""}) > 1 for group in groups)
        or grouped[0] is columns_in_use[0]
    ):
        return None
    return [" ".join(dict.fromkeys((group[0][0], column[1]))).strip() for group in groups for column in group]
