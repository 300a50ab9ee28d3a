"""A PDF's title and headings, from its bookmarks and from the type that lines are set in."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import takewhile
from typing import Any, NamedTuple

from leadline.parsers.characters import clean
from leadline.parsers.draft import Part
from leadline.parsers.headings import CAPTION, could_be_heading, numbering, unnumbered
from leadline.parsers.pdf.paragraphs import NAMED_NUMBER, Paragraph
from leadline.parsers.pdf.tables import UNIT_NOTE
from leadline.parsers.titles import choose_title
from leadline.parsers.wrapping import ends_sentence, is_item, width

_LARGER = 1.14
"""Type this many times the body's size is a heading's. 12 points over 11 is not, and 12 over 10.5 is."""
_SMALLER = 0.88
_LOOKAHEAD = 5
"""The most titles, subtitles and notes that stand between a heading and its text."""
_LEAD, _FAR_LARGER = 1.05, 1.4
"""How many times larger a title is than the other lines of its page: at least, and beyond doubt."""
_BUSY_PAGE = 6
"""Among more short lines than this, as on the cover of a form, the largest may be the name of the form or an office."""
_WORD = re.compile(r"[^\W\d_]{2}")
_NOT_A_HEADING = re.compile(r"[.,;。，；]$|\. \. \.|^\(.*\)$|^[a-z]+ |[=@]|://")
_CONTINUED = re.compile(r"\W*\((continued|cont['’.]?d?\.?|续)\)$", re.IGNORECASE)


_Bookmark = tuple[int, ...]
"""The numbers of a bookmark and of those that it lies in, from the outermost. Empty for a heading that has none."""


class _Style(NamedTuple):
    """How a heading looks. Of two styles, the greater is the more prominent."""

    size: int
    bold: bool
    capitals: bool
    upright: bool


class _Heading(NamedTuple):
    paragraph: Paragraph
    style: _Style
    number: str
    """The kind of number that it opens with, such as `1.1` or `item`."""
    bookmark: _Bookmark
    opens: bool
    """Whether a page was broken to start with it."""
    stacked: bool
    """Whether it stands directly under another heading."""

    @property
    def named(self) -> bool:
        """Whether its number has a name, as that of a chapter has, which makes it a main division in any type."""
        return self.number.isalpha()


def mark_headings(paragraphs: list[Paragraph], pdf: Any, size: float, stated: str | None) -> str | None:
    """Give a level to each heading, and return the title. `size` is the body's, and `stated` the file's own title."""
    body = [p for p in paragraphs if not p.aside]
    front = [p for p in body if p.part.page == 1 and _is_candidate(p, longest=300)]
    busy = len(front) > _BUSY_PAGE
    title = _title(front, size, busy, stated)
    headings = [h for h in _headings(body, _bookmarks(body, pdf), size) if h.paragraph is not title]
    pages: dict[_Style, set[int | None]] = defaultdict(set)
    for heading in headings:
        pages[heading.style].add(heading.paragraph.part.page)
    path: list[_Heading] = []
    for heading in headings:
        page = heading.paragraph.part.page
        # Type that one page alone uses, as a cover does, opens no section that the next pages are part of.
        path = [h for h in path if h.number or h.bookmark or len(pages[h.style]) > 1 or page in pages[h.style]]
        path = [*path[: _depth(heading, path, size)], heading]
        heading.paragraph.part.level = min(6, len(path) + bool(title))
    if title:
        title.part.level = 1
        return title.part.text
    opening = not busy or (front[0].bold and len(front[0].part.text) > 24 and not front[0].part.text.isupper())
    return choose_title([p.part for p in body] if opening else [], stated)


def _title(front: list[Paragraph], size: float, busy: bool, stated: str | None) -> Paragraph | None:
    """The line of the first page that is in the largest type, if it is clearly the title."""
    if not front:
        return None
    largest, *others = sorted(front, key=lambda p: -p.size)
    text, lead = largest.part.text, largest.size / max([size * _LARGER / _LEAD, *(p.size for p in others)])
    phrase = not text.isupper() and (width(text) > 24 or largest is front[0])
    if busy and not phrase and (lead < _FAR_LARGER or choose_title([], stated)):
        return None
    return largest if lead >= _LEAD and choose_title([Part(text, level=1)]) and choose_title([], text) else None


def _is_candidate(paragraph: Paragraph, longest: int = 200) -> bool:
    part = paragraph.part
    short_line = part.kind == "prose" and len(part.text) < longest and "\n" in part.glue
    return short_line and not CAPTION.match(part.text) and bool(_WORD.search(part.text))


def _headings(body: list[Paragraph], bookmarks: dict[int, _Bookmark], size: float) -> Iterator[_Heading]:
    named = Counter(match[1].lower() for p in body if p.bold and (match := NAMED_NUMBER.match(p.part.text)))
    marked = {}
    for n, p in enumerate(body):
        if _is_candidate(p):
            match = NAMED_NUMBER.match(p.part.text)
            number = numbering(p.part.text) or (match[1].lower() if match and named[match[1].lower()] > 2 else "")
            if n in bookmarks or _looks_like_heading(body, n, number, size):
                marked[n] = number
    leading = {n for n in marked if _leads_text(body, n, size)}
    proven = {_style(body[n]) for n in leading | bookmarks.keys()}
    foot = max((p.lines[-1].bottom for p in body), default=0)
    last = -2
    for n, number in marked.items():
        p = body[n]
        large = p.size >= size * _LARGER and (_style(p) in proven or not _labels_figure(body, n, size))
        numbered = number and (p.bold or _style(p).capitals)
        if n in bookmarks or n in leading or numbered or (large and p.part.page != 1):
            before = body[n - 1]
            turned = before.part.page != p.part.page
            opens = turned and (before.lines[-1].bottom < foot - size * 12 or _heads_table(body, n))
            yield _Heading(p, _style(p), number, bookmarks.get(n, ()), opens, last == n - 1 and not turned)
            last = n


def _style(p: Paragraph) -> _Style:
    words = _CONTINUED.sub("", p.part.text)
    return _Style(round(p.size), p.bold, words.isupper() and len(words) > 5, not p.lines[0].italic)


def _looks_like_heading(body: list[Paragraph], n: int, number: str, size: float) -> bool:
    p = body[n]
    text = p.part.text
    if p.size < size * _SMALLER or UNIT_NOTE.fullmatch(text) or (is_item(text) and not number):
        return False
    if _NOT_A_HEADING.search(text.removesuffix(".") if number and (p.bold or text.istitle()) else text):
        return False
    if p.size >= size * _LARGER or p.bold:
        return bool(number) or (text.count(",") < 4 and width(text) < 150)
    if number:
        in_list = any(numbering(other.part.text) == number for other in body[max(0, n - 1) : n + 2] if other is not p)
        return not in_list and could_be_heading(text.removesuffix("."))
    if text.isupper():
        return len(p.lines) < 4 and not p.lines[0].cells and could_be_heading(text[-80:])
    return len(p.lines) == 1 and p.lines[0].italic and could_be_heading(text)


def _leads_text(body: list[Paragraph], n: int, size: float) -> bool:
    """Whether a table or running text starts under a line, as it does not under the label of a figure."""
    above = body[n]
    for p in body[n + 1 : n + 1 + _LOOKAHEAD]:
        text, line = p.part.text, p.lines[0]
        if _is_figure_caption(text):
            return False
        gap = line.top - above.lines[-1].bottom if p.part.page == above.part.page else 0
        if gap > size * 8 or (gap < -size and above is not body[n] and not line.table):
            return False
        if p.part.kind == "table":
            return True
        if p.size >= size * _SMALLER and (width(text) > 80 or ends_sentence(text) or is_item(text)) and not p.bold:
            return True
        above = p
    return False


def _is_figure_caption(text: str) -> bool:
    return bool(CAPTION.match(text)) and text[0] in "Ff图"


def _labels_figure(body: list[Paragraph], n: int, size: float) -> bool:
    """Whether a figure's caption comes before any running text does."""
    for p in body[n + 1 : n + 60]:
        if _is_figure_caption(p.part.text):
            return p.part.page == body[n].part.page
        if abs(p.size - size) < 0.5 and len(p.lines) > 1:
            break
    return False


def _heads_table(body: list[Paragraph], n: int) -> bool:
    """Whether only titles and notes stand between a line and a table, as on the page of a statement."""
    after = (p for p in body[n + 1 : n + _LOOKAHEAD] if p.part.kind == "table" or ends_sentence(p.part.text))
    return next((p.part.kind == "table" for p in after), False)


def _depth(heading: _Heading, path: list[_Heading], size: float) -> int:
    """How many of the open sections a heading lies in."""
    if heading.bookmark:
        return len(list(takewhile(lambda above: above.bookmark and above.bookmark[-1] in heading.bookmark, path)))
    for n, above in enumerate(path):
        alike = (heading.style.size, heading.style.bold) == (above.style.size, above.style.bold)
        if heading.number and heading.number == above.number and (alike or heading.named):
            return n
    depth = len(path)
    if not (heading.stacked and not heading.named and path and heading.style.size <= path[-1].style.size):
        while depth and _closes(heading, path[depth - 1], size):
            depth -= 1
    return depth


def _closes(heading: _Heading, above: _Heading, size: float) -> bool:
    """Whether a heading ends an open section that is not numbered in the same way."""
    new, old = heading.style, above.style
    if above.named:
        return new.size > max(old.size, size * 1.5)
    if heading.named and not (above.number or above.bookmark):
        return old.size < new.size * 1.3
    if new.size != old.size:
        return new.size > old.size
    if above.number:
        # In large type, "References" ranks with "7 Conclusion". In the body's, a line in bold ranks below it.
        return not heading.number and new == old and above.paragraph.size > size * 1.05
    return new >= old or (new.bold >= old.bold and (heading.opens or bool(heading.number and not above.bookmark)))


def _bookmarks(body: list[Paragraph], pdf: Any) -> dict[int, _Bookmark]:
    """The bookmark of each paragraph that has one, by its index."""
    places = defaultdict(list)
    for n, paragraph in enumerate(body):
        if _is_candidate(paragraph):
            places[paragraph.part.page, _key(paragraph.part.text)].append(n)
    named = {}
    path: _Bookmark = ()
    for number, bookmark in enumerate(pdf.get_toc()):
        path = (*path[: bookmark.level], number)
        target = bookmark.get_dest()
        page = target.get_index() if target else None
        if page is not None and (found := places.get((page + 1, _key(clean(bookmark.get_title()))))):
            named[found.pop(0)] = path
    return named


def _key(title: str) -> str:
    return re.sub(r"[\W\d_]", "", unnumbered(title) or title).casefold()
