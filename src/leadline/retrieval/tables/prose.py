"""A sentence that gives one figure for each of several periods, as a table of one row."""

from collections.abc import Iterator

from leadline.core.records import Cell, Hit, Table
from leadline.core.text.sentences import sentence_spans
from leadline.retrieval.tables.cues import shows
from leadline.retrieval.tables.figures import FIGURE, figure
from leadline.retrieval.tables.grid import Grid
from leadline.retrieval.tables.periods import mentions


def grids_in(hit: Hit) -> Iterator[Grid]:
    origin = hit.start or 0
    for start, end in sentence_spans(hit.text):
        sentence = hit.text[start:end]
        if len(dates := mentions(sentence)) < 2:
            continue
        spans = [_trimmed(sentence, *found.span()) for found in FIGURE.finditer(sentence)]
        spans = [(a, b) for a, b in spans if not any(a < date.end and date.start < b for date in dates)]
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


def _trimmed(text: str, start: int, end: int) -> tuple[int, int]:
    """In prose, brackets hold an aside and do not make a figure negative."""
    words = text[start:end]
    return end - len(words.lstrip(" (–")), start + len(words.rstrip(" )"))
