"""Text that was saved from a web page, with its menus, boxes and captions and without the tags that told them apart.

Nothing here touches text that a person typed: its rules apply only to a file that `is_scraped`.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from leadline.parsers.contents import mark_contents
from leadline.parsers.draft import Part
from leadline.parsers.grids import plain_grid, table_part
from leadline.parsers.headings import could_be_heading, infer_headings
from leadline.parsers.references import mark_references
from leadline.parsers.wrapping import ends_sentence, is_item, width

Runs = list[tuple[int, list[str]]]
"""Each run of filled lines, with the number of blank lines before it."""

_WIDGET = re.compile(r"\s*\[\s*[^\W\d_]{2,12}\s*\]$")
_POINTER = re.compile(r"[^\W\d_]+( [^\W\d_]+){0,2}(: |：)\S")
_REFERRAL = re.compile(r"(^|\. )(For [^.]{1,150}, see |See also\b.|(It is n|N)ot to be confused with )")
_PARAGRAPH = 250
_WIDE_GAP = 3
_BOX_LINES = 8


def is_scraped(runs: Runs) -> bool:
    """Whether a text has unwrapped paragraphs, and the many blank stretches of any length that stripped tags leave.

    People leave a blank line or two, and keep to the same number.
    """
    gaps = Counter(blanks for blanks, _ in runs[1:] if blanks >= _WIDE_GAP)
    if gaps.total() < 6 or len(gaps) < 4:
        return False
    paragraphs = sum(_is_paragraph(line) for _, lines in runs for line in lines)
    return paragraphs >= 3 and not _has_bullets([line for _, lines in runs for line in lines])


def layout(runs: Runs) -> list[Part]:
    """The parts of such a text, each line being one."""
    parts = [Part(line.strip(), glue="\n" if n else "\n\n") for _, lines in runs for n, line in enumerate(lines)]
    gaps = [0 if n else blanks for blanks, lines in runs for n in range(len(lines))] + [0]
    _drop_widgets(parts)
    mark_contents(parts)
    for n, part in enumerate(parts[:-1]):
        if not part.level and (_is_caption(part, gaps[n], gaps[n + 1]) or _is_pointer(parts, n)):
            part.kind = "debris"
    if not any(part.level for part in parts):
        infer_headings(parts)
    mark_references(parts)
    return list(_boxes(parts, gaps))


def _is_paragraph(line: str) -> bool:
    return width(line[:_PARAGRAPH]) >= _PARAGRAPH and ends_sentence(line)


def _has_bullets(lines: list[str]) -> bool:
    """A page's bullets go with its tags. A text full of them was typed."""
    return sum(is_item(line) and line[0] not in "^↑" for line in lines) > len(lines) * 0.2


def _drop_widgets(parts: list[Part]) -> None:
    """Remove a bracketed word that ends one heading after another: it was a button."""
    found = [
        (part, match)
        for part in parts
        if len(part.text) < 120
        and (match := _WIDGET.search(part.text))
        and could_be_heading(part.text[: match.start()])
    ]
    counts = Counter(match[0] for _, match in found)
    for part, match in found:
        if counts[match[0]] >= 3:
            part.text = part.text[: match.start()]


def _is_caption(part: Part, before: int, after: int) -> bool:
    """A line on its own below the hole that a picture left."""
    return before >= _WIDE_GAP and after >= 2 and len(part.text) < 600


def _is_pointer(parts: list[Part], n: int) -> bool:
    """A line that only sends the reader elsewhere, such as "More: Tides, Harbours" at the top of a section."""
    text = parts[n].text
    if len(text) < 300 and _REFERRAL.search(text):
        return True
    at_top = n > 0 and (parts[n - 1].kind == "debris" or could_be_heading(parts[n - 1].text))
    return at_top and bool(_POINTER.match(text)) and len(text) < 400 and not ends_sentence(text)


def _boxes(parts: list[Part], gaps: list[int]) -> Iterator[Part]:
    """The parts, with all around the article as boilerplate, and the boxes within it as boilerplate or tables."""
    paragraphs = [n for n, part in enumerate(parts) if part.kind == "prose" and _is_paragraph(part.text)]
    if not paragraphs:
        yield from parts
        return
    # Below the reference lists, even a long line is a footer or a row of categories.
    last_heading = max((n for n, part in enumerate(parts) if part.level), default=paragraphs[-1])
    closed = any(part.kind == "references" for part in parts[max(0, last_heading - 5) : last_heading + 5])
    last = last_heading if closed else max(paragraphs[-1], last_heading)

    def is_fragment(n: int) -> bool:
        part = parts[n]
        if part.level or part.kind == "references":
            return False
        sentence = width(part.text) > 60 and ends_sentence(part.text)
        return part.kind == "debris" or not sentence or (closed and n > last_heading)

    for fragments, group in groupby(range(len(parts)), is_fragment):
        span = list(group)
        box = [parts[n] for n in span]
        loose = [n for n in span if parts[n].kind == "prose"]
        outside = span[-1] < paragraphs[0] or span[0] > last
        introduced = span[0] > 0 and parts[span[0] - 1].text.endswith((":", "："))
        boxed = len(loose) >= _BOX_LINES and sum(gaps[n] >= 2 for n in loose[1:]) >= 2
        if fragments and boxed and not outside and (rows := _table(parts, gaps, span)):
            yield rows
            continue
        if fragments and (outside or (boxed and not introduced)):
            for part in box:
                part.kind = "debris"
        yield from box


def _table(parts: list[Part], gaps: list[int], span: list[int]) -> Part | None:
    """A table comes out as a line for each cell and a gap for each row. Unlike a menu, it has figures in most rows."""
    rows: list[list[str]] = []
    for n in span:
        if gaps[n] >= 2 or not rows:
            rows.append([])
        rows[-1].append(parts[n].text)
    data = [cells for cells in rows if 2 <= len(cells) <= 30 and any(re.search(r"\d", cell) for cell in cells)]
    if len(data) < max(3, len(rows) / 2):
        return None
    return table_part(plain_grid(rows), header_rows=int(len(rows[0]) > 1 and rows[0] not in data))
