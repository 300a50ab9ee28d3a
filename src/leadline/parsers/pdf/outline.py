"""A PDF's headings, from its bookmarks and from the type that lines are set in."""

import re
from collections import defaultdict
from itertools import pairwise
from typing import Any

from leadline.parsers.characters import clean
from leadline.parsers.headings import infer_headings, numbering, unnumbered
from leadline.parsers.pdf.paragraphs import CAPTION, Paragraph

_LARGER = 1.14
"""Type this many times the body's size is a heading's. 12 points over 11 is not, and 12 over 10.5 is."""
_FEW_BOOKMARKS = 3
"""Fewer than this do not cover a document, so bold and numbered lines count too."""
_WORD = re.compile(r"[^\W\d_]{2}")
_NOT_A_HEADING = re.compile(r"[.,;。，；]$|\. \. \.")


def mark_headings(paragraphs: list[Paragraph], pdf: Any, size: float) -> None:
    """Give a level to each heading. `size` is that of the body's type."""
    candidates = list(filter(_is_candidate, paragraphs))
    bookmarked = _from_bookmarks(candidates, pdf)
    large, sizes = _in_large_type(candidates, paragraphs, size)
    if bookmarked:
        _complete_bookmarks(candidates, large, sizes)
    else:
        for p in large:
            p.part.level = min(6, sizes.index(round(p.size)) + 1)
    if bookmarked < _FEW_BOOKMARKS:
        _from_bold_and_numbers(candidates, paragraphs, size)


def _is_candidate(paragraph: Paragraph) -> bool:
    part = paragraph.part
    short_line = part.kind == "prose" and len(part.text) < 200 and "\n" in part.glue
    return short_line and not paragraph.aside and not CAPTION.match(part.text) and bool(_WORD.search(part.text))


def _in_large_type(
    candidates: list[Paragraph], paragraphs: list[Paragraph], size: float
) -> tuple[list[Paragraph], list[int]]:
    """The candidates that their size makes headings, and those sizes from the largest down."""
    large = [p for p in candidates if p.size >= size * _LARGER and not _NOT_A_HEADING.search(p.part.text)]
    # Large type in the front matter, below the title, is for authors and dates, and is not used again.
    sizes = sorted({round(p.size) for p in large}, reverse=True)
    leading = {id(p) for p, after in pairwise(paragraphs) if after.size < size * _LARGER and len(after.part.text) > 40}
    used = {round(p.size) for p in large if p.part.page != 1 or numbering(p.part.text) or id(p) in leading}
    sizes = [s for s in sizes if s == sizes[0] or s in used]
    return [p for p in large if round(p.size) in sizes and p.part.text.count(",") < 3], sizes


def _complete_bookmarks(candidates: list[Paragraph], large: list[Paragraph], sizes: list[int]) -> None:
    """Add what bookmarks leave out: later lines in the type of a bookmarked one, and the title above them all."""
    levels = {round(p.size): p.part.level for p in large if p.part.level}
    first = next(p.part.page or 1 for p in candidates if p.part.level)
    for p in large:
        if (p.part.page or 1) > first:
            p.part.level = p.part.level or levels.get(round(p.size), 0)
    if large and not large[0].part.level and large[0].part.page == 1 and round(large[0].size) == sizes[0]:
        for p in candidates:
            p.part.level += bool(p.part.level)
        large[0].part.level = 1


def _from_bold_and_numbers(candidates: list[Paragraph], paragraphs: list[Paragraph], size: float) -> None:
    # A plain line between two tables is a row whose other cells are empty.
    tables = {n for n, p in enumerate(paragraphs) if p.part.kind == "table"}
    body = [
        p
        for n, p in enumerate(paragraphs)
        if n in tables or (p.size >= size * 0.9 and (p.bold or p.part.level or not {n - 1, n + 1} <= tables))
    ]
    eligible = set(map(id, candidates))
    bold = {n for n, p in enumerate(body) if p.bold and id(p) in eligible}
    infer_headings([p.part for p in body], bold, bare=False)


def _from_bookmarks(candidates: list[Paragraph], pdf: Any) -> int:
    """Give each bookmark's level to the line that it names. Returns how many were found."""
    places = defaultdict(list)
    for paragraph in candidates:
        places[paragraph.part.page, _key(paragraph.part.text)].append(paragraph.part)
    found = 0
    for bookmark in pdf.get_toc():
        target = bookmark.get_dest()
        page = target.get_index() if target else None
        if page is not None and (parts := places.get((page + 1, _key(clean(bookmark.get_title()))))):
            parts.pop(0).level = min(6, bookmark.level + 1)
            found += 1
    return found


def _key(title: str) -> str:
    return re.sub(r"[\W\d_]", "", unnumbered(title) or title).casefold()
