"""Finding the tables in a grid: their titles, their headers, and where one ends and the next begins.

A table's header is the rows that a web page or a word processor's file marks as such. In a PDF it is the rows above the
first that holds figures. Elsewhere it is the first row that is about as full as the data.
"""

import re
from collections.abc import Sequence
from itertools import takewhile, zip_longest
from statistics import median_high

from msgspec.structs import replace

from leadline.parsers.characters import one_line
from leadline.parsers.draft import Grid, Part, Slot
from leadline.parsers.grids import table_part

_FIGURE = re.compile(r"[-+(−]?[$€£¥]?\s?\d[\d,.' ]*[%)]?")
_YEAR = re.compile(r"(19|20)\d\d")
_SAMPLE_ROWS = 200
_MOST_HEADER_ROWS = 4
WIDEST_SPAN = 50
"""Pages span a hundred columns or a thousand when they mean all."""


def table(grid: Grid, page: int | None = None) -> list[Part]:
    """The title rows of a grid as paragraphs, and the rest as a table, without empty rows or columns."""
    rows = [cells for cells in grid if _filled(cells)]
    if not rows:
        return []
    start = _header(rows)
    # Above the header, one cell with room beside it is more likely a title or a date than a group.
    for top, fewest_groups in ((start - 1, 2), (start, 1)):
        if top >= 0 and (names := _two_tiers(rows[top : top + 5], fewest_groups)):
            start, rows[top : top + 2] = top, [list(map(Slot, names))]
            break
    titles = [Part(" | ".join(one_line(slot.text) for slot in _filled(cells)), page=page) for cells in rows[:start]]
    rows = _without_empty_columns(rows[start:])
    return [*titles, table_part(rows, _header_rows(rows), page)]


def sheet(rows: Grid, page: int | None = None) -> list[Part]:
    """A sheet's tables. A new one starts after an empty row, where a row of names stands between rows of figures."""
    cuts = [0]
    gap = None
    figures = False
    for n, cells in enumerate(rows):
        if not (filled := len(_filled(cells))):
            gap = n if gap is None else gap
        elif filled > 1:
            names = not _has_figures(cells)
            if gap is not None and figures and names and any(map(_has_figures, rows[n + 1 : n + 3])):
                cuts.append(gap)
            gap, figures = None, not names
    return [part for a, b in zip(cuts, [*cuts[1:], len(rows)], strict=True) for part in table(rows[a:b], page)]


def _filled(cells: Sequence[Slot]) -> list[Slot]:
    return [slot for slot in cells if slot.text.strip()]


def _has_figures(cells: Sequence[Slot]) -> bool:
    return any(_FIGURE.fullmatch(slot.text.strip()) for slot in cells)


def _without_empty_columns(rows: list[Sequence[Slot]]) -> list[Sequence[Slot]]:
    used = [any(slot.text.strip() for slot in column) for column in zip_longest(*rows, fillvalue=Slot(""))]
    if all(used):
        return rows
    return [
        [replace(slot, columns=sum(used[n : n + slot.columns])) for n, slot in enumerate(cells) if used[n]]
        for cells in rows
    ]


def _header_rows(rows: Grid) -> int:
    """As many as the file marks, or else one. A form has none: its headers are down its side."""
    if len(rows) < 2 or all([slot.heads for slot in cells] == [True, False] for cells in rows):
        return 0
    marked = takewhile(lambda cells: len(cells) > 1 and all(slot.heads for slot in cells), map(_filled, rows))
    count = len(list(marked))
    return count if 0 < count <= min(len(rows) - 1, _MOST_HEADER_ROWS) else 1


def _header(rows: Grid) -> int:
    """The first row that is about as full as the rows of data. Those above it are titles and notes."""
    counts = [len(_filled(cells)) for cells in rows[:_SAMPLE_ROWS]]
    if not (wide := [count for count in counts if count > 1]):
        return 0
    usual = median_high(wide)
    return next(n for n, count in enumerate(counts) if count > 1 and count > usual / 2)


def _two_tiers(rows: Grid, fewest_groups: int) -> list[str] | None:
    """One name for each column, if the first row groups the names in the second: "2024 Q1" and "2024 Q2".

    Forms and rows of data have gaps too, so each grouped column must hold figures, and every other have one name.
    """
    if len(rows) < 3 or len(_filled(rows[0])) < 2:
        return None
    columns = [[slot.text.strip() for slot in column] for column in zip_longest(*rows, fillvalue=Slot(""))]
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
        or not all(any(map(_FIGURE.fullmatch, column[2:])) for column in grouped)
        or any(_FIGURE.fullmatch(name) and not _YEAR.fullmatch(name) for column in grouped for name in column[:2])
        or any(len(group) == 1 and len(set(group[0][:2]) - {""}) > 1 for group in groups)
        or grouped[0] is columns_in_use[0]
    ):
        return None
    return [" ".join(dict.fromkeys((group[0][0], column[1]))).strip() for group in groups for column in group]
