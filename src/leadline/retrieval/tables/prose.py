"""A sentence that gives one figure for each of several periods, as a table of one row."""

import re
from collections.abc import Iterator

from leadline.core.records import Cell, Hit, Table
from leadline.core.text.periods import mentions
from leadline.core.text.sentences import sentence_spans
from leadline.retrieval.tables.cues import shows
from leadline.retrieval.tables.figures import FIGURE, figure
from leadline.retrieval.tables.grid import Grid


def grids_in(hit: Hit) -> Iterator[Grid]:
    origin = hit.start or 0
    for start, end in sentence_spans(hit.text):
        sentence = hit.text[start:end]
        if len(dates := mentions(sentence)) < 2:
            continue
        spans = figures_in(sentence)
        units = {number and number.unit._replace(scale="") for a, b in spans for number in [figure(sentence[a:b])]}
        if len(spans) != len(dates) or len(units) > 1 or None in units or shows("change", sentence):
            continue
        # They pair off if the sentence says so, or if each figure stands next to its period.
        order = "".join(kind for _, kind in sorted([*((a, "f") for a, _ in spans), *((d.start, "d") for d in dates)]))
        if shows("each", sentence) or ("ff" not in order and "dd" not in order):
            cells = (
                Cell(at, origin + start + a, origin + start + b) for at, (a, b) in enumerate([(0, end - start), *spans])
            )
            names = ("", *(sentence[date.start : date.end] for date in dates))
            yield Grid([hit.replace(table=Table(names, (), (tuple(cells),)))])


def figures_in(text: str) -> list[tuple[int, int]]:
    """Where a text's figures are, other than those of its dates and of codes such as "X100"."""
    dates = mentions(text)
    spans = (_trimmed(text, *found.span()) for found in FIGURE.finditer(text))
    spans = ((start, end) for start, end in spans if not re.fullmatch("[A-Za-z]", text[start - 1 : start]))
    return [(start, end) for start, end in spans if not any(start < date.end and date.start < end for date in dates)]


def _trimmed(text: str, start: int, end: int) -> tuple[int, int]:
    """In prose, brackets hold an aside and do not make a figure negative."""
    words = text[start:end]
    return end - len(words.lstrip(" (–")), start + len(words.rstrip(" )"))
