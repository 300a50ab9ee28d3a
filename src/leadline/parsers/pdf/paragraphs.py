"""Lines to paragraphs and tables, across columns and pages."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise
from statistics import median

import msgspec
from msgspec.structs import replace

from leadline.parsers.draft import Grid, Part
from leadline.parsers.grids import table_part
from leadline.parsers.headings import CAPTION, numbering
from leadline.parsers.lists import nest
from leadline.parsers.pdf.lines import HYPHEN, STRUCK, Line
from leadline.parsers.pdf.tables import LEADER, UNIT_NOTE
from leadline.parsers.wrapping import ends_sentence, is_item, is_wide, seam

_BROKEN = re.compile(rf"(-?)(\w{{0,40}}){HYPHEN}(\w*)")
_STRUCK = re.compile(f" ?{STRUCK}[{STRUCK} ]*")
_CUT = re.compile(r"\b([A-Za-z]{2,20}) (?=([a-z]{1,3}|(?<=[A-Z] )[A-Z]{2,3})\b)")
NAMED_NUMBER = re.compile(r"([A-Za-z]{4,}) (\d\d?[A-Z]?|[IVX]+)(?= ?[.:—–-]| [A-Z]|$)")
"""Such as "Item 7." or "Note 3:"."""
_DISPLAY_SIZE = 15
"""In points. Larger type is for titles, whose lines are broken anywhere."""
_NARROWEST_EMS = 12
"""No column of prose is narrower, so a shorter line is a label, or the last of its paragraph."""


class Paragraph(msgspec.Struct):
    """A part, with the type that it is set in."""

    part: Part
    size: float
    lines: list[Line]

    @property
    def bold(self) -> bool:
        return all(line.bold for line in self.lines)

    @property
    def aside(self) -> bool:
        return self.lines[0].aside


def paragraphs(pages: list[list[Line]]) -> list[Paragraph]:
    """The paragraphs of a document. One that goes on over a page is two, with no newline between them."""
    leading = _leading(pages)
    bodies = [[line for line in lines if not line.aside] for lines in pages]
    found: list[Paragraph] = []
    glue = "\n\n"
    for number, (lines, body, following) in enumerate(zip(pages, bodies, [*bodies[1:], []], strict=True), 1):
        groups = list(_groups(body, leading))
        page = [_paragraph(group, number) for group in groups]
        if page:
            page[0].part.glue = glue
        nest(((each.part, group[0].left) for each, group in zip(page, groups, strict=True)), step=8, leap=80)
        _step_over_figures(page)
        asides = [_paragraph(group, number) for group in _groups([line for line in lines if line.aside], leading)]
        glue = "\n\n"
        if body and following and _goes_on(body, len(body) - 1, following[0], None):
            glue = "" if body[-1].text.endswith(HYPHEN) else seam(body[-1].text, following[0].text)
            # Footnotes go before the last paragraph, so that they do not cut its sentence in two.
            if len(page) > 1 or page[0].part.glue == "\n\n" or not asides:
                page[-1:-1], asides = asides, []
            else:
                glue = "\n\n"
        found += page + asides
    _mend_words(found)
    return found


def _step_over_figures(page: list[Paragraph]) -> None:
    """Rejoin a sentence that a figure or a table, with its caption, was set in the middle of."""
    for n, first in enumerate(page):
        text = first.part.text
        if first.part.kind != "prose" or len(text) < 100 or ends_sentence(text):
            continue
        for m, rest in enumerate(page[n + 1 : n + 7], n + 1):
            if rest.part.kind == "prose" and abs(rest.size - first.size) < 0.3 and not CAPTION.match(rest.part.text):
                if m > n + 1 and rest.part.text[0].islower() and not is_item(rest.part.text):
                    first.part.text += ("" if text.endswith(HYPHEN) else " ") + page.pop(m).part.text
                break


def _leading(pages: list[list[Line]]) -> float:
    """The usual step from one line of a paragraph to the next, in ems."""
    steps = [
        step
        for lines in pages
        for line, after in pairwise(lines)
        if line.right - line.left > line.size * _NARROWEST_EMS and not line.table and not ends_sentence(line.text)
        if 0.8 < (step := (after.bottom - line.bottom) / line.size) < 3
    ]
    return median(steps) if steps else 1.2


def _groups(lines: list[Line], leading: float) -> Iterator[list[Line]]:
    for _, run in groupby(lines, lambda line: bool(line.table)):
        block = list(run)
        start = 0
        for n, after in enumerate(block[1:]):
            if not _goes_on(block, n, after, leading):
                yield block[start : n + 1]
                start = n + 1
        yield block[start:]


def _goes_on(lines: list[Line], n: int, after: Line, leading: float | None) -> bool:
    """Whether `after` belongs to the paragraph of line `n`. `leading` is None across pages."""
    line = lines[n]
    if line.table or after.table or abs(line.size - after.size) > line.size * 0.13 or LEADER.search(line.text[-30:]):
        return False
    if line.text.endswith(HYPHEN):
        return True
    if line.bold and not after.text[0].islower() and (UNIT_NOTE.fullmatch(after.text) or _opens_section(after)):
        return False
    ended = ends_sentence(line.text)
    runs_on = not ended and after.text[0].islower()
    if is_item(after.text) or (ended and numbering(after.text)) or (line.bold != after.bold and (ended or after.bold)):
        return runs_on and not is_item(after.text)

    wide = line.right - line.left > line.size * _NARROWEST_EMS
    margin = _right_margin(lines, n)
    in_column = wide or (runs_on and margin - line.left > line.size * _NARROWEST_EMS)
    ragged = 0 if ended else (margin - line.left) * 0.08
    # A line is full if the next word would not have fitted on it.
    full = in_column and line.right + _first_word(after) + line.size >= margin - ragged

    step = (after.bottom - line.bottom) / line.size
    if leading is None or step < 0.5:  # It is on the next page, or in the next column.
        return not ended and wide and (runs_on or (full and not line.bold))
    if step > max(leading, 1.2) * 1.25:  # A gap parts them, unless this paragraph is spaced more widely than the rest.
        return full and not ended and step < (3 if is_wide(line.text[-1]) else 2.2 if runs_on else 0)
    if line.size >= _DISPLAY_SIZE and step < 1.3 and not (ended or numbering(after.text)) and line.shares_column(after):
        return True
    if line.bold and not after.bold:
        return runs_on or (full and not numbering(line.text))
    if ended:
        hangs = is_item(line.text)
        return full and (hangs or abs(after.left - line.left) < line.size * 0.6 or after.left < line.left)
    centred = abs(line.left + line.right - after.left - after.right) < line.size and line.bold
    return full or (wide and (runs_on or centred))


def _opens_section(line: Line) -> bool:
    return line.bold and bool(NAMED_NUMBER.match(line.text) or numbering(line.text).isalpha())


def _right_margin(lines: list[Line], n: int) -> float:
    """Where the longest of the lines around line `n` ends, of those in its column and its type."""
    line = lines[n]
    column = [other for other in lines[max(0, n - 5) : n + 6] if other.shares_column(line)]
    return max((other.right for other in column if abs(other.size - line.size) < 1), default=line.right)


def _first_word(line: Line) -> float:
    """About how wide a line's first word is, with its space."""
    characters = 2 if is_wide(line.text[0]) else len(line.text.partition(" ")[0]) + 1
    return (line.right - line.left) * characters / len(line.text)


def _paragraph(lines: list[Line], page: int) -> Paragraph:
    size = median(line.size for line in lines)
    if table := lines[0].table:
        return Paragraph(replace(table_part(table.grid, 0, page), header=table.header), size, lines)
    text = lines[0].text + "".join(
        after.text if line.text.endswith(HYPHEN) else seam(line.text, after.text) + after.text
        for line, after in pairwise(lines)
    )
    # Word draws its bullets from the private-use part of a symbol font.
    text = f"•{text[1:]}" if "\ue000" <= text[0] <= "\uf8ff" else text
    return Paragraph(Part(text, page=page), size, lines)


def _mend_words(found: list[Paragraph]) -> None:
    """Take out what is struck, and join broken words, with a hyphen only where the document spells them so."""
    parts = [paragraph.part for paragraph in found]
    whole = " ".join(_BROKEN.sub(" ", part.text) if HYPHEN in part.text else part.text for part in parts).lower()
    words = Counter(re.findall(r"\w+(?:-\w+)*", whole))

    def mend(match: re.Match[str]) -> str:
        chained, first, second = match.groups()
        a, b = first.lower(), second.lower()
        compound = f"{a}-{b}" in words or (len(a) > 3 and len(b) > 3 and a in words and b in words)
        keep = a + b not in words and (chained or compound or (second and not second[0].islower()))
        return f"{chained}{first}{'-' if keep else ''}{second}"

    def mended(text: str) -> str:
        return _STRUCK.sub(lambda found: " " * (" " in found[0]), _BROKEN.sub(mend, text)).strip()

    def mended_grid(grid: Grid) -> Grid:
        return [[replace(slot, text=mended(slot.text)) for slot in row] for row in grid]

    def rejoin(match: re.Match[str]) -> str:
        first, second = match[1].lower(), match[2].lower()
        stray = len(second) == 1 and second not in "ai"
        return match[1] if words[first + second] > (0 if stray else max(1, words[first])) else match[0]

    # The anchor of a link may cut a word of a heading in two.
    for paragraph in found:
        if paragraph.bold and paragraph.part.kind == "prose":
            paragraph.part.text = _CUT.sub(rejoin, paragraph.part.text)
    for part in parts:
        part.header = mended_grid(part.header)
        if HYPHEN in part.text or STRUCK in part.text:
            part.text, part.grid = mended(part.text), mended_grid(part.grid)
