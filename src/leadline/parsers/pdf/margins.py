"""What stands around a page's text: running headers and footers, page numbers and footnotes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from leadline.parsers.pdf.lines import Line
from leadline.parsers.pdf.tables import UNIT_NOTE

_NUMBER = re.compile(r"\d{1,9}")
_PAGE_NUMBER = re.compile(
    r"[-–—\s]*(page\s*|第\s*)?(\d{1,4}|[ivx]{1,5})\s*页?(\s*(of|/|[，,]?\s*共)\s*\d{1,4}\s*页?)?[-–—\s]*", re.IGNORECASE
)
_WORDS = re.compile(r"[^\W\d_]{2}")
_EDGE_LINES = 3
_TITLE_LINES = 6
_LARGEST = 1.2
"""Of a running line's type, against the body's. A larger one is a heading, such as slide after slide repeats."""
_SMALL = 0.93
"""Of a footnote's type, against the body's: a point less at any usual size."""

_Placed = list[tuple[int, Line]]
"""Lines, each with the index of its page."""


def body_size(pages: list[list[Line]]) -> float:
    """The size of type that most of the text has, outside tables."""
    sizes: Counter[float] = Counter()
    for lines in pages:
        for line in lines:
            sizes[round(line.size, 1)] += 1 if line.cells or line.table else len(line.text)
    return sizes.most_common(1)[0][0] if sizes else 10.0


def drop_running(pages: list[list[Line]], size: float) -> None:
    """Remove page numbers, and keep only the first of the lines that stand at the edge of page after page."""
    at_edges: dict[str, _Placed] = defaultdict(list)
    running: set[int] = set()
    for page, lines in enumerate(pages):
        upright = sorted((line for line in lines if not line.aside), key=lambda line: line.top)
        for line in _edge(upright) + _edge(upright[::-1]) + [line for line in lines if line.aside]:
            if line.size <= size * _LARGEST and not _is_tabular(line, upright) and not UNIT_NOTE.fullmatch(line.text):
                at_edges[_NUMBER.sub("#", line.text)].append((page, line))
        for line in (upright[0], upright[-1]) if len(upright) > 1 else ():
            if line.size <= size * _LARGEST and _is_page_number(line.text, len(pages)):
                running.add(id(line))
    for found in at_edges.values():
        times = 2 if len(pages) <= 4 else 3
        repeated = {id(line) for group in _in_step(found) for line in _at_one_height(group, size, times)}
        page, first = next((placed for placed in found if id(placed[1]) in repeated), found[0])
        if id(first) in repeated and _WORDS.search(first.text) and not _PAGE_NUMBER.fullmatch(first.text):
            repeated.remove(id(first))
            # In bold over the text, it is the title of the pages that repeat it.
            first.aside = first.aside or not first.bold or first.bottom == max(line.bottom for line in pages[page])
            first.cells = ()
        running |= repeated
    for lines in pages:
        # Pages that are all alike are content, however short.
        if kept := [line for line in lines if id(line) not in running]:
            lines[:] = kept


def _is_tabular(line: Line, lines: list[Line]) -> bool:
    """Whether a line is a table or lies close to a row of one, as the header that a long table repeats does."""
    rows = (other for other in lines if other is not line and len(other.cells) > 1 + (not line.cells))
    close = (
        max(row.top - line.bottom, line.top - row.bottom) < line.size * (1.5 if line.cells else 0.5) for row in rows
    )
    return line.table is not None or any(close)


def _is_page_number(text: str, pages: int) -> bool:
    # An offprint may start at page 300, but a year on a cover is no page number.
    digits = _NUMBER.search(text)
    return (not digits or int(digits[0]) <= pages + 500) and bool(_PAGE_NUMBER.fullmatch(text))


def _in_step(found: _Placed) -> Iterable[_Placed]:
    """Groups of lines whose numbers stay, or of which one keeps step with the page. Others, as totals, are content."""
    alike: dict[tuple[int, ...], _Placed] = defaultdict(list)
    for page, line in found:
        numbers = [int(digits) for digits in _NUMBER.findall(line.text)]
        alike[(-1, *numbers)].append((page, line))
        for n in range(min(len(numbers), 12)):
            alike[(n, *numbers[:n], numbers[n] - page, *numbers[n + 1 :])].append((page, line))
    return alike.values()


def _at_one_height(group: _Placed, size: float, times: int) -> Iterator[Line]:
    """The lines that stand at about the same height on this many pages."""
    heights = Counter(round(line.top / size) for line in dict(group).values())
    for _, line in group:
        at = round(line.top / size)
        if heights[at - 1] + heights[at] + heights[at + 1] >= times:
            yield line


def _edge(inwards: list[Line]) -> list[Line]:
    """The outermost few lines, if a gap parts them from the rest."""
    for count in range(min(_EDGE_LINES, len(inwards) - 1), 0, -1):
        outer, inner = inwards[count - 1], inwards[count]
        if max(inner.top - outer.bottom, outer.top - inner.bottom) > outer.size * 0.6:
            return inwards[:count]
    return []


def lift_titles(lines: list[Line]) -> None:
    """Put first the few lines that stand over all the others, though the page draws them later."""
    if first := next((line for line in lines if not line.aside), None):
        above = [line for line in lines if line.bottom < first.top + 1 and not line.aside]
        # The next column may start higher than the first one does.
        titles = all(line.bold or line.size > first.size * 1.1 or line.shares_column(first) for line in above)
        if 0 < len(above) <= _TITLE_LINES and titles:
            lifted = set(map(id, above))
            lines[:] = sorted(above, key=lambda line: line.top) + [line for line in lines if id(line) not in lifted]


def mark_footnotes(lines: list[Line], size: float) -> None:
    """Set aside small type that has only more small type below it, on a page that has full-sized text."""
    body = [line for line in lines if line.size >= size * _SMALL and not line.aside]
    if len(body) < len(lines) / 3:
        return
    for line in lines:
        if line.size < size * _SMALL and not line.table:
            line.aside = line.aside or all(other.top < line.top for other in body if other.shares_column(line))
