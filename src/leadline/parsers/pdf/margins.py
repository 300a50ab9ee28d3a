"""What stands around a page's text: running headers and footers, page numbers and footnotes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from leadline.parsers.pdf.lines import Line

_NUMBER = re.compile(r"\d{1,9}")
_PAGE_NUMBER = re.compile(
    r"[-–—\s]*(page\s*|第\s*)?(\d{1,4}|[ivx]{1,5})\s*页?(\s*(of|/|[，,]?\s*共)\s*\d{1,4}\s*页?)?[-–—\s]*", re.IGNORECASE
)
_EDGE_LINES = 3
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
            sizes[round(line.size, 1)] += 1 if line.cells else len(line.text)
    return sizes.most_common(1)[0][0] if sizes else 10.0


def drop_running(pages: list[list[Line]], size: float) -> None:
    """Remove page numbers, and lines that stand at the same height at the edge of page after page."""
    at_edges: dict[str, _Placed] = defaultdict(list)
    running: set[int] = set()
    for page, lines in enumerate(pages):
        upright = sorted((line for line in lines if not line.aside), key=lambda line: line.top)
        for line in _edge(upright) + _edge(upright[::-1]) + [line for line in lines if line.aside]:
            if line.size <= size * _LARGEST:
                at_edges[_NUMBER.sub("#", line.text)].append((page, line))
        for line in (upright[0], upright[-1]) if len(upright) > 1 else ():
            if line.size <= size * _LARGEST and _is_page_number(line.text, len(pages)):
                running.add(id(line))
    for found in at_edges.values():
        for group in _in_step(found):
            running.update(map(id, _at_one_height(group, size, times=2 if len(pages) <= 4 else 3)))
    for lines in pages:
        # Pages that are all alike are content, however short.
        if kept := [line for line in lines if id(line) not in running]:
            lines[:] = kept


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


def mark_footnotes(lines: list[Line], size: float) -> None:
    """Set aside small type that has only more small type below it, on a page that has full-sized text."""
    body = [line for line in lines if line.size >= size * _SMALL and not line.aside]
    if len(body) < len(lines) / 3:
        return
    for line in lines:
        if line.size < size * _SMALL and not line.cells:
            line.aside = line.aside or all(other.top < line.top for other in body if other.shares_column(line))
