"""The rows of data in a table that is held together by alignment alone."""

import re
from bisect import bisect
from collections.abc import Iterator
from itertools import groupby

from leadline.parsers.draft import Slot
from leadline.parsers.pdf.columns import Row, cut, is_amount, reach
from leadline.parsers.pdf.lines import FIGURE, HYPHEN, joined
from leadline.parsers.pdf.rules import Rule
from leadline.parsers.wrapping import is_wide

_Placed = dict[int, Row]
"""The lines of a row's cells, by their columns."""

_UNFINISHED = re.compile(rf"(\b(and|or|of|the|to|for|in|on|from|by|with|at)|[,&/{HYPHEN}-])$")
_REMARK = re.compile(r"\([^\W\d]{3}[^()]*\)?")
"""Words in brackets, such as "(includes 4 as chair)", which go on from the line above."""


def body_grid(rows: list[Row], borders: list[float], rules: list[Rule]) -> list[list[Slot]]:
    """The rows under a header, with each cell in its column and its wrapped lines joined."""
    merged: list[_Placed] = []
    for cells in rows:
        placed: _Placed = {}
        for cell in cut(cells, borders):
            span = reach(cell, borders)
            placed.setdefault(span[-1] if is_amount(cell.text) else span[0], []).append(cell)
        if merged and _is_wrapped(merged[-1], placed, borders):
            for column, lines in placed.items():
                merged[-1].setdefault(column, []).extend(lines)
        else:
            merged.append(placed)
    return [slots for group in _groups(merged, rules) for slots in _with_spans(group, len(borders) + 1)]


def _groups(rows: list[_Placed], rules: list[Rule]) -> Iterator[list[_Placed]]:
    """The rows, parted at each rule that runs across the table."""
    lines = [line for row in rows for cell in row.values() for line in cell]
    left, right = min(line.left for line in lines), max(line.right for line in lines)
    levels = [rule.at for rule in rules if rule.start < left + 5 and rule.end > right - 5]
    return (list(group) for _, group in groupby(rows, lambda row: bisect(levels, row[max(row)][0].bottom - 3)))


def _with_spans(rows: list[_Placed], columns: int) -> list[list[Slot]]:
    """Rows between two rules. A cell to the left of the labels, and alone in its column, is about them all."""
    grid = [[Slot(joined(row[n]).text if n in row else "") for n in range(columns)] for row in rows]
    labels = next((n for n in range(columns) if all(slots[n].text for slots in grid)), 0)
    if len(rows) > 1 and not any(FIGURE.fullmatch(slots[labels].text) for slots in grid):
        for column in range(labels):
            filled = [n for n, row in enumerate(rows) if column in row]
            wrapped = 1 < len(filled) < 4 and filled[0] > 0 and filled[-1] - filled[0] < len(filled)
            if (len(filled) == 1 or wrapped) and any(FIGURE.fullmatch(slot.text) for slot in grid[-1][labels:]):
                text = joined([line for n in filled for line in rows[n][column]]).text
                for n, slots in enumerate(grid):
                    slots[column] = Slot(text, rows=0 if n else len(grid))
    return grid


def _is_wrapped(above: _Placed, row: _Placed, borders: list[float]) -> bool:
    """Whether a row holds only the next lines of the cells above it."""
    pairs = [(above[column][-1], row[column][0]) for column in above.keys() & row.keys()]
    first = row[min(row)][0]
    gap = (first.top - max(lines[-1].bottom for lines in above.values())) / first.size
    if gap > 0.7 or any(_are_two_values(a.text, b.text, len(row) > 1) for a, b in pairs):
        return False
    if not pairs:  # A label and its figures, set at different heights.
        return above.keys() == {0} and not above[0][-1].text.endswith(":")
    if 0 not in row:
        return not any(is_amount(lines[0].text) for lines in row.values()) and len(row) < len(above)
    if 0 not in above or (label := above[0][-1]).text.endswith((":", "：")) or label.bold != first.bold:
        return False
    if len(row) == 1 and _REMARK.fullmatch(first.text) and first.text.endswith(")"):
        return True
    if above.keys() != {0}:
        return all(b.text[0].islower() for _, b in pairs) and (
            len(row) < len(above) or any(_UNFINISHED.search(a.text) for a, _ in pairs)
        )
    next_word = first.size * (1 if is_wide(first.text[0]) else 0.5 * len(first.text.split()[0]) + 3)
    full = label.right - label.left > first.size * 10 and label.right + next_word > borders[0]
    full = full and (len(row) > 1 or first.text.endswith(":"))
    return bool(first.text[0].islower() or _UNFINISHED.search(label.text) or full)


def _are_two_values(upper: str, lower: str, in_row: bool) -> bool:
    return (is_amount(upper) and not (in_row and _REMARK.fullmatch(lower))) or (is_amount(lower) and in_row)
