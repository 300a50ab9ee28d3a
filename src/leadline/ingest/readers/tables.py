"""Tables as text: a line for each row, under the row that names the columns."""

import re
from collections.abc import Iterable, Sequence
from statistics import median_high

from leadline.ingest.readers.characters import one_line
from leadline.ingest.readers.draft import Part

_FIGURE = re.compile(r"[-+(−]?[$€£¥]?\s?\d[\d,.' ]*[%)]?")
_SAMPLE_ROWS = 200


def row(cells: Iterable[str]) -> str:
    """One row. An empty cell keeps its place, so that the rest stay under their columns."""
    return one_line(" | ".join(cells)).rstrip("| ")


def table(grid: Iterable[Sequence[str]], page: int | None = None) -> list[Part]:
    """The title rows of a grid as paragraphs, and the rest as a table, without empty rows or columns."""
    rows = [cells for cells in grid if any(map(str.strip, cells))]
    if not rows:
        return []
    start = _header(rows)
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
