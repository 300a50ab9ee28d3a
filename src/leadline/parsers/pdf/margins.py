"""What stands around a page's text: running headers and footers, page numbers and footnotes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise

from leadline.parsers.asides import running
from leadline.parsers.pdf.lines import Line
from leadline.parsers.pdf.tables import UNIT_NOTE
from leadline.parsers.wrapping import is_wide, width

_NUMBER = re.compile(r"\d{1,9}")
_PAGE_NUMBER = re.compile(
    r"[-–—\s]*(page\s*|第\s*)?(\d{1,4}|[ivx]{1,5})\s*页?(\s*(of|/|[，,]?\s*共)\s*\d{1,4}\s*页?)?[-–—\s]*", re.IGNORECASE
)
_EDGE_LINES = 3
_TITLE_LINES = 6
_FEWEST_LINE_NUMBERS = 4
_LARGEST = 1.2
"""Of a running line's type, against the body's. A larger one is a heading, such as slide after slide repeats."""
_LARGEST_NUMBER = 1.6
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
    dropped: set[int] = set()
    for page, lines in enumerate(pages):
        upright = sorted((line for line in lines if not line.aside), key=lambda line: line.top)
        for line in _edge(upright) + _edge(upright[::-1]) + [line for line in lines if line.aside]:
            if line.aside or (line.size <= size * _LARGEST and not _is_tabular(line, upright)):
                at_edges[_NUMBER.sub("#", line.text)].append((page, line))
        for line in (upright[0], upright[-1]) if len(upright) > 1 else ():
            if line.size <= size * _LARGEST_NUMBER and _is_page_number(line.text, len(pages)):
                dropped.add(id(line))
    times = 2 if len(pages) <= 4 else 3
    said = Counter(line.text for lines in pages for line in lines)
    for found in at_edges.values():
        repeated = {id(line) for group in _in_step(found) for line in _at_one_height(group, size, times)}
        page, first = next((placed for placed in found if id(placed[1]) in repeated), found[0])
        if id(first) in repeated and said[first.text] <= len(found) and _keep_once(first, pages[page]):
            repeated.remove(id(first))
        dropped |= repeated
    for lines in pages:
        # Pages that are all alike are content, however short.
        if kept := [line for line in lines if id(line) not in dropped]:
            lines[:] = kept


def _keep_once(line: Line, page: list[Line]) -> bool:
    """Mark a running line as what it is, if it says anything. In bold over the text, it is the title of its pages."""
    at_top = sum(other.top > line.top for other in page) * 2 >= len(page) - 1
    place = "stamp" if line.aside else "header" if at_top else "footer"
    if not (marked := running([(place, line.text)], [])) or len(page) == 1:
        return bool(marked)
    if not (place == "header" and line.bold):
        line.text, line.aside, line.right = marked[0].text, True, line.left
    line.cells = ()
    return True


def _is_tabular(line: Line, lines: list[Line]) -> bool:
    """Whether a line is a table or its unit, or lies close to a row, as the header that a long table repeats does."""
    rows = (other for other in lines if other is not line and len(other.cells) > 1 + (not line.cells))
    close = (
        max(row.top - line.bottom, line.top - row.bottom) < line.size * (1.5 if line.cells else 0.5) for row in rows
    )
    return bool(line.table or UNIT_NOTE.fullmatch(line.text)) or any(close)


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


def without_line_numbers(lines: list[Line]) -> list[Line]:
    """A page without the numbers that count its lines in a margin, as those of manuscripts and pleadings do."""
    numbered: list[tuple[Line, list[Line]]] = []
    for line in lines:
        if line.text[0].isdecimal() and _NUMBER.fullmatch(line.text.partition(" ")[0]):
            numbered.append((line, list(line.parted(lambda gap, *_: gap.words == 1))))
    numbered = [(line, pieces) for line, pieces in numbered if pieces[0].text.isdecimal()]
    rest: dict[int, list[Line]] = {}
    while len(numbered) >= _FEWEST_LINE_NUMBERS:
        first = numbered[0][1][0]
        column = {id(line): pieces for line, pieces in numbered if pieces[0].shares_column(first) or pieces[0] is first}
        numbered = [entry for entry in numbered if id(entry[0]) not in column]
        text = [piece for line in lines for piece in (column[id(line)][1:] if id(line) in column else [line])]
        if _count_lines([pieces[0] for pieces in column.values()], text):
            rest |= {key: pieces[1:] for key, pieces in column.items()}
    return [piece for line in lines for piece in rest.get(id(line), [line])] if rest else lines


def _count_lines(numbers: list[Line], text: list[Line]) -> bool:
    """Whether numbers rise evenly beside running text, and not beside the items of a list or the rows of a table."""
    numbers.sort(key=lambda number: number.top)
    steps = [int(b.text) - int(a.text) for a, b in pairwise(numbers)]
    if len(numbers) < _FEWEST_LINE_NUMBERS or max(map(steps.count, (1, 5))) < len(steps) * 0.9:
        return False
    text = [line for line in text if not line.aside and numbers[0].top < line.bottom and line.top < numbers[-1].bottom]
    if sum(line.shares_column(numbers[-1]) for line in text) > 1:
        return False
    beside = [line for line in text if not line.text.isdecimal() and any(map(line.level_with, numbers))]
    full = max((line.right - line.left for line in beside), default=0) * 0.8
    wrapped = sum(width(line.text) > 35 and line.right - line.left > full for line in beside) > len(beside) * 0.5
    # The items of a list start at its numbers, and so do not start in the middle of a sentence.
    running_on = sum(line.text[0].islower() or is_wide(line.text[0]) for line in beside) > len(beside) * 0.2
    # Pleading paper numbers its lines whether or not they are written on.
    blank = sum(not any(map(number.level_with, text)) for number in numbers) > len(numbers) * 0.1
    return (wrapped and running_on) or (blank and len(numbers) > 20 and numbers[0].text == "1")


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
