"""The text of a PDF page as lines with their places and type, in the order in which the page draws them."""

import ctypes
import math
import re
from collections import Counter
from typing import Any

import msgspec
import pypdfium2.raw as pdfium

from leadline.parsers.characters import clean, raised
from leadline.parsers.wrapping import is_item

HYPHEN = "\ufdd0"
"""Stands for a hyphen at the end of a line, until it is known whether the word keeps it."""

_WORD = re.compile("[^\\s\ufffe\x02]+[\ufffe\x02]?|\n")
_BOLD = re.compile(rb"bold|black|heavy|demi|medi(?!um)|cmbx|sfbx|simhei", re.IGNORECASE)
_SECTION_NUMBER = re.compile(r"\d\d?(\.\d\d?)*\.?|[A-Z](\.\d)*")
_CELL_GAP = 0.9
"""The gap, in ems, that parts two cells. Justified text seldom stretches a space so far."""


class Line(msgspec.Struct):
    """Text on one baseline with no wide gap in it, or a table row made of such. `top` grows down the page."""

    text: str
    left: float
    top: float
    right: float
    bottom: float
    size: float
    bold: bool = False
    cells: list["Line"] = msgspec.field(default_factory=list)
    aside: bool = False
    """Set for a footnote or a stamp, which is no part of the text around it."""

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
        self.text += between + other.text
        self.left, self.right = min(self.left, other.left), max(self.right, other.right)
        self.top, self.bottom = min(self.top, other.top), max(self.bottom, other.bottom)
        self.bold = self.bold and other.bold


def page_lines(textpage: Any) -> list[Line]:
    """The lines of a `pypdfium2.PdfTextPage`, measured as if its main text ran from left to right."""
    glyphs = _Glyphs(textpage.raw)
    lines: list[tuple[Line, int]] = []
    words: list[re.Match[str]] = []
    for word in [*_WORD.finditer(glyphs.text), None]:
        if word and word[0] != "\n":
            words.append(word)
        if words and (not word or word[0][-1] in "\n\ufffe\x02"):
            turn = glyphs.turn(words[0].start())
            for line in _split(glyphs, words, turn):
                # Raised and lowered characters are given lines of their own.
                last = lines[-1][0] if lines and lines[-1][1] == turn else None
                if last and last.level_with(line) and -0.3 < (gap := (line.left - last.right) / last.size) < _CELL_GAP:
                    if line.text.isdigit() and line.size < last.size * 0.85 and line.bottom < last.bottom - 1:
                        line.text = raised(line.text)
                    last.take_in(line, " " if gap > 0.15 else "")
                elif line.text and not any(_overprints(line, earlier) for earlier, _ in lines[-4:]):
                    lines.append((line, turn))
            words = []

    turns: Counter[int] = Counter()
    for line, turn in lines:
        turns[turn] += len(line.text)
    for line, turn in lines:
        line.aside = turn != turns.most_common(1)[0][0]
    return [line for line, _ in lines]


def _split(glyphs: "_Glyphs", words: list[re.Match[str]], turn: int) -> list[Line]:
    """The words of one line, parted at wide gaps."""
    size = max(glyphs.size(words[len(words) // 2].start()), glyphs.size(words[-1].start()))
    lines: list[Line] = []
    spans: list[list[int]] = []
    for word in words:
        start, last = word.start(), word.end() - 1
        left, top, _, bottom = glyphs.box(start, turn)
        right = max(left, glyphs.box(last, turn)[2])
        text = _with_superscript(glyphs, word, turn) if word[0][-1].isdigit() else word[0]
        line = lines[-1] if lines else None
        # Bold type is sometimes faked by printing the same words again.
        within = line and line.left - size <= left < line.right - size * 0.6 and right < line.right + size * 0.3
        if line and within and word[0] in line.text:
            continue
        near = line and -size * 3 < left - line.right < size * _CELL_GAP
        if line and (near or (left > line.right and _is_list_mark(line.text))):
            line.text += f" {text}"
            line.right = max(line.right, right)
            spans[-1][1] = last
        else:
            lines.append(Line(text, left, top, right, bottom, size))
            spans.append([start, last])
    for line, (start, last) in zip(lines, spans, strict=True):
        # The first character may be a bullet or a footnote's number, so the height is taken further in.
        middle = next((n for n in range((start + last) // 2, last) if not glyphs.text[n].isspace()), last)
        _, line.top, _, line.bottom = glyphs.box(middle, turn)
        line.top = min(line.top, line.bottom - size * 0.8)
        if line.text.isdigit():  # It may be a footnote's mark, which ends the cell before it.
            line.size = glyphs.size(start)
        line.bold = all(glyphs.bold(n) for n in (middle, start, last))
        if line.text[-1] in "\ufffe\x02":
            line.text = line.text[:-1] + HYPHEN
        line.text = clean(line.text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")).strip()
    if len(lines) == 2 and lines[1].bold and _SECTION_NUMBER.fullmatch(lines[0].text) and lines[1].text[:2].isalpha():
        lines[0].take_in(lines.pop(), " ")
    return lines


def _is_list_mark(text: str) -> bool:
    """A bullet, a number or a citation's label, which is no cell however far off its text starts."""
    return (len(text) < 6 or (len(text) < 12 and text.endswith("]"))) and is_item(f"{text} ")


def _with_superscript(glyphs: "_Glyphs", word: re.Match[str], turn: int) -> str:
    """A word whose last digits are raised, if they are drawn so."""
    size, floor = glyphs.size(word.start()), glyphs.box(word.start(), turn)[3]
    at = word.end()
    while (
        glyphs.text[at - 1] in "0123456789,"
        and glyphs.size(at - 1) < size * 0.85
        and glyphs.box(at - 1, turn)[3] < floor - 1
    ):
        at -= 1
    return glyphs.text[word.start() : at] + raised(glyphs.text[at : word.end()])


def _overprints(line: Line, earlier: Line) -> bool:
    within = earlier.left - line.size / 2 <= line.left and line.right <= earlier.right + line.size / 2
    return within and abs(line.bottom - earlier.bottom) < line.size / 4 and line.text in earlier.text


class _Glyphs:
    """PDFium's characters by index. Its plain C calls are used, as there are several for every word."""

    def __init__(self, textpage: Any) -> None:
        self._page = textpage
        self._rect = pdfium.FS_RECTF()
        self._matrix = pdfium.FS_MATRIX()
        self._name = ctypes.create_string_buffer(128)
        count = max(0, pdfium.FPDFText_CountChars(textpage))
        units = (ctypes.c_ushort * (count * 2 + 1))()
        if count and pdfium.FPDFText_GetText(textpage, 0, count, units) == count + 1:
            self.text = "".join(map(chr, units[:count]))
        else:
            # The text leaves some characters out or doubles them, so its indexes would not be theirs.
            self.text = "".join(chr(min(pdfium.FPDFText_GetUnicode(textpage, n), 0x10FFFF)) for n in range(count))

    def turn(self, index: int) -> int:
        """The quarter turns, anticlockwise, at which a character is drawn."""
        pdfium.FPDFText_GetMatrix(self._page, index, self._matrix)
        return round(math.atan2(self._matrix.b, self._matrix.a) / (math.pi / 2)) % 4

    def box(self, index: int, turn: int) -> tuple[float, float, float, float]:
        """Left, top, right and bottom, as one who reads the character sees them."""
        rect = self._rect
        pdfium.FPDFText_GetLooseCharBox(self._page, index, rect)
        box = (rect.left, -rect.top, rect.right, -rect.bottom)
        for _ in range(turn):
            box = (-box[3], box[0], -box[1], box[2])
        return box

    def size(self, index: int) -> float:
        pdfium.FPDFText_GetMatrix(self._page, index, self._matrix)
        size: float = pdfium.FPDFText_GetFontSize(self._page, index)
        return max(1.0, abs(size) * math.hypot(self._matrix.c, self._matrix.d))

    def bold(self, index: int) -> bool:
        length = pdfium.FPDFText_GetFontInfo(self._page, index, self._name, len(self._name), None)
        return 0 < length <= len(self._name) and bool(_BOLD.search(self._name.value))
