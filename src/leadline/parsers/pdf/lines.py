"""The text of a PDF page as lines with their places and type, in the order in which the page draws them."""

import re
from collections.abc import Callable, Iterator, Sequence
from statistics import median
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from leadline.parsers.characters import clean, raised
from leadline.parsers.draft import Grid
from leadline.parsers.pdf.glyphs import Glyphs, is_bold, is_italic
from leadline.parsers.wrapping import is_item, seam

HYPHEN = "\ufdd0"
"""Stands for a hyphen at the end of a line, until it is known whether the word keeps it."""
FIGURE = re.compile(
    r"[-+−–(<>~≈±]{0,2} ?(?:[A-Z]{0,2}[$€£¥₹])? ?[-−(]? ?\.?\d[\d,.]*(?: ?[%)x×*†‡KMB]| ?bps| ?pts?|[⁰¹²³⁴-⁹])*"
    r"(?: ?\([\w.,%]{1,6}\)| ?± ?[\d.]+%?)*|[$€£¥₹]? ?[-–—−]{1,3} ?%?"
)
"""An amount as tables write it, or the dash that stands for none."""
CURRENCY = re.compile(r"[A-Z]{0,2}[$€£¥₹] ?\(?")

_RUN = re.compile("[^\n\ufffe\x02]+[\ufffe\x02]?")
_WORD = re.compile(r"\S+")
_SECTION_NUMBER = re.compile(r"(\w+ )?(\d\d?[A-Z]?(\.\d\d?)*\.?|[A-Z](\.\d)*)")
_MARK = re.compile(r"(\(\w\w?\),? ?)+|\d\d?|[*†‡®™]+")
_CELL_GAP = 0.9
"""The gap, in ems, that parts two cells. Justified text seldom stretches a space so far."""
_SPACE = 0.3
"""In ems. The space of most fonts is narrower."""


class Gap(NamedTuple):
    """A wide space in a line, after this many words. In a tight table it may part two cells."""

    words: int
    left: float
    right: float


class Table(msgspec.Struct):
    """A grid, with the places between its columns and the rows that name them, which may be on an earlier page."""

    grid: Grid
    header: Grid
    borders: list[float]


class Line(msgspec.Struct):
    """Text on one baseline with no wide gap in it, or a cell, row or table made of such. `top` grows down the page."""

    text: str
    left: float
    top: float
    right: float
    bottom: float
    size: float
    bold: bool = False
    italic: bool = False
    aside: bool = False
    """Set for a footnote or a stamp, which is no part of the text around it."""
    gaps: tuple[Gap, ...] = ()
    stack: Sequence["Line"] = ()
    """For a cell of several lines, those lines."""
    cells: Sequence["Line"] = ()
    table: Table | None = None

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2

    def level_with(self, other: "Line") -> bool:
        """Whether two lines share most of the height of the lower one."""
        shared = min(self.bottom, other.bottom) - max(self.top, other.top)
        return shared > 0.4 * min(self.bottom - self.top, other.bottom - other.top)

    def shares_column(self, other: "Line") -> bool:
        """Whether one line has some of the other straight above or below it."""
        return self.left < other.right and other.left < self.right

    def take_in(self, other: "Line", between: str) -> None:
        """Grow by the text and the place of another line."""
        if len(other.text) > len(self.text):
            self.size = other.size
        self.text += between
        self.gaps += tuple(gap._replace(words=gap.words + self.text.count(" ")) for gap in other.gaps)
        self.text += other.text
        self.left, self.right = min(self.left, other.left), max(self.right, other.right)
        self.top, self.bottom = min(self.top, other.top), max(self.bottom, other.bottom)
        self.bold, self.italic = self.bold and other.bold, self.italic and other.italic

    def parted(self, parts: Callable[[Gap, str, str], bool]) -> Iterator["Line"]:
        """The line, cut at each gap that `parts` the words before and after it."""
        words = self.text.split(" ")
        start, left = 0, self.left
        kept: list[Gap] = []
        for gap in () if self.stack else self.gaps:
            if start < gap.words < len(words) and parts(gap, words[gap.words - 1], words[gap.words]):
                text = " ".join(words[start : gap.words])
                yield replace(self, text=text, left=left, right=gap.left, gaps=tuple(kept))
                start, left, kept = gap.words, gap.right, []
            else:
                kept.append(gap._replace(words=gap.words - start))
        yield replace(self, text=" ".join(words[start:]), left=left, gaps=tuple(kept)) if start else self


def joined(lines: Sequence[Line]) -> Line:
    """Lines as one, such as the wrapped lines of a cell."""
    if len(lines) == 1:
        return lines[0]
    whole = replace(lines[0], stack=[each for line in lines for each in line.stack or [line]])
    for line in lines[1:]:
        whole.take_in(line, "" if whole.text.endswith(HYPHEN) else seam(whole.text, line.text))
    return whole


def page_lines(glyphs: Glyphs) -> list[Line]:
    """The lines of a page, measured as if its main text ran from left to right."""
    lines: list[Line] = []
    for run in _RUN.finditer(glyphs.text):
        if not (words := list(_WORD.finditer(glyphs.text, *run.span()))):
            continue
        turn = glyphs.turn(words[0].start())
        for line in _split(glyphs, words, turn or 0):
            line.aside = turn != glyphs.main_turn
            # Raised and lowered characters are given lines of their own.
            last = lines[-1] if lines and lines[-1].aside == line.aside else None
            if last and -0.3 < (gap := (line.left - last.right) / last.size) < _CELL_GAP and last.level_with(line):
                if line.text.isdigit() and line.size < last.size * 0.85 and line.bottom < last.bottom - 1:
                    line.text = raised(line.text)
                if gap > _SPACE:
                    last.gaps += (Gap(last.text.count(" ") + 1, last.right, line.left),)
                last.take_in(line, " " if gap > 0.15 else "")
            elif line.text and not any(line.text in other.text and _overprints(line, other) for other in lines[-4:]):
                lines.append(line)
    return _with_marks(lines)


def _with_marks(lines: list[Line]) -> list[Line]:
    """Put each raised mark beside the text that it stands by. Browsers draw them after the rest of the page."""
    usual = median(line.size for line in lines) if lines else 0
    placed = set()
    for mark in (line for line in lines if line.size < usual * 0.85 and _MARK.fullmatch(line.text)):
        for host in lines:
            if not (host.top - mark.size < mark.top and host.top < mark.bottom < host.bottom - 1):
                continue
            if mark.size > host.size * 0.85 or mark.left > host.right + mark.size or mark.right < host.left - mark.size:
                continue
            words = host.text.split(" ")
            if mark.left < host.left:
                words.insert(0, raised(mark.text))
                host.left, host.gaps = mark.left, ()
            else:
                at = next((gap.words for gap in host.gaps if gap.left - 1 < mark.middle < gap.right + 1), len(words))
                words[min(at, len(words)) - 1] += raised(mark.text)
                host.right = max(host.right, mark.right)
            host.text = " ".join(words)
            placed.add(id(mark))
            break
    return [line for line in lines if id(line) not in placed]


def _split(glyphs: Glyphs, words: list[re.Match[str]], turn: int) -> list[Line]:
    """The words of one line, parted at wide gaps."""
    size = max(glyphs.size(words[len(words) // 2].start()), glyphs.size(words[-1].start()))
    lines: list[Line] = []
    spans: list[list[int]] = []
    line = None
    for word in words:
        text, start, last = word[0], word.start(), word.end() - 1
        left, top, right, bottom = glyphs.box(start, turn)
        if last > start:
            right = max(left, glyphs.box(last, turn)[2])
            text = _with_superscript(glyphs, word, turn) if text[-1].isdigit() else text
        gap = (left - line.right) / size if line else 0
        # Bold type is sometimes faked by printing the same words again.
        if line and gap < -0.6 and line.left - size <= left and right < line.right + size * 0.3 and text in line.text:
            continue
        if line and (-3 < gap < _CELL_GAP or (gap > 0 and len(lines) == 1 and _is_list_mark(line.text, text))):
            if gap > _SPACE:
                line.gaps += (Gap(line.text.count(" ") + 1, line.right, left),)
            line.text += f" {text}"
            line.right = max(line.right, right)
            spans[-1][1] = last
        else:
            lines.append(line := Line(text, left, top, right, bottom, size))
            spans.append([start, last])
    for line, (start, last) in zip(lines, spans, strict=True):
        # The first character may be a bullet or a footnote's number, so the height is taken further in.
        middle = (start + last) // 2
        while glyphs.text[middle].isspace():
            middle += 1
        _, line.top, _, line.bottom = glyphs.box(middle, turn)
        line.top = min(line.top, line.bottom - size * 0.8)
        if line.text.isdigit():  # It may be a footnote's mark, which ends the cell before it.
            line.size = glyphs.size(start)
        font = glyphs.font(middle)
        if is_bold(font) or is_italic(font):
            fonts = font, glyphs.font(start), glyphs.font(last - (last > start and not glyphs.text[last].isalnum()))
            line.bold, line.italic = all(map(is_bold, fonts)), all(map(is_italic, fonts))
        if line.text[-1] in "\ufffe\x02":
            line.text = line.text[:-1] + HYPHEN
        if not (line.text.isascii() and line.text.isprintable()):
            line.text = clean(line.text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")).strip()
    if len(lines) == 2 and lines[1].bold and _SECTION_NUMBER.fullmatch(lines[0].text) and lines[1].text[:2].isalpha():
        lines[0].take_in(lines.pop(), " ")
    return lines


def _is_list_mark(text: str, following: str) -> bool:
    """A bullet, a number or a citation's label, which is no cell however far off its text starts."""
    short = len(text) < 6 or (len(text) < 12 and text.endswith("]"))
    amounts = text[-1] in ")-–" and (FIGURE.fullmatch(following) or CURRENCY.fullmatch(following))
    return short and not amounts and is_item(f"{text} ")


def _with_superscript(glyphs: Glyphs, word: re.Match[str], turn: int) -> str:
    """A word whose last digits are raised, if they are drawn so."""
    size, floor = glyphs.size(word.start()), glyphs.box(word.start(), turn)[3]
    at = word.end()
    while (
        glyphs.text[at - 1] in "0123456789,"
        and glyphs.size(at - 1) < size * 0.85
        and glyphs.box(at - 1, turn)[3] < floor - 1
    ):
        at -= 1
    return word[0] if at == word.end() else glyphs.text[word.start() : at] + raised(glyphs.text[at : word.end()])


def _overprints(line: Line, earlier: Line) -> bool:
    within = earlier.left - line.size / 2 <= line.left and line.right <= earlier.right + line.size / 2
    return within and abs(line.bottom - earlier.bottom) < line.size / 4
