"""PDFium's characters by index. Its plain C calls are used, as there are several for every word."""

import ctypes
import math
import re
from collections import Counter
from functools import lru_cache
from typing import Any

import pypdfium2.raw as pdfium

from leadline.parsers.symbols import in_font

Box = tuple[float, float, float, float]
"""Left, top, right and bottom. `top` grows down the page."""

RIGHT_TO_LEFT = re.compile("[\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdcf\ufdf0-\ufdff\ufe70-\ufefc]")
"""Hebrew and Arabic, without Arabic's digits."""
_BOLD = re.compile(rb"bold|black|heavy|demi|medi(?!um)|cmbx|sfbx|simhei", re.IGNORECASE)
_ITALIC = re.compile(rb"ital|obli|-(bold)?it$|cmti|sfti", re.IGNORECASE)
_SYMBOL_FONT = re.compile(rb"(?:^|\+)(Symbol|Wingdings)(MT|-Regular)?(,|$)")
_MAYBE_SYMBOL = re.compile(
    r"[-£³\uf020-\uf0ffA-Za-z](?<![A-Za-z][A-Za-z])(?:(?<![A-Za-z])|(?<=\d.)|(?<=\d .)|(?<!\w.)(?!\w))"
)
"""Where a symbol may be stored under its code: signs, lone letters and those that start a unit, as in "5 mg" for μg."""
_MAYBE_REPRINTED = re.compile(r"(\S)\1++(?:(?:(\S)\2++)+|(?<!\S..)(?!\S))")
"""Bold type and shadows are faked by printing each character again: several in a row, or one that stands alone."""
_NOTHING = "\u2060"
"""Holds a character's place until the text is cleaned."""
_NAME_BYTES = ctypes.c_ulong(128)
_SLANT = 0.1
"""In quarter turns. The text layer of a crooked scan leans less than this, and a watermark more."""


def unchecked(function: Any, result: Any = ctypes.c_int) -> Any:
    """A PDFium function that does not convert its arguments, which is most of what a call costs."""
    bare = type(function)(ctypes.cast(function, ctypes.c_void_p).value)
    bare.restype = result
    return bare


_get_box = unchecked(pdfium.FPDFText_GetLooseCharBox)
_get_matrix = unchecked(pdfium.FPDFText_GetMatrix)
_get_size = unchecked(pdfium.FPDFText_GetFontSize, ctypes.c_double)
_get_font = unchecked(pdfium.FPDFText_GetFontInfo)


def turned(left: float, bottom: float, right: float, top: float, turn: int) -> Box:
    """A rectangle of the page, as one sees it who reads text drawn at this many quarter turns."""
    box = (left, -top, right, -bottom)
    for _ in range(turn):
        box = (-box[3], box[0], -box[1], box[2])
    return box


def is_right_to_left(text: str) -> bool:
    """Whether most letters are Arabic or Hebrew."""
    count = len(RIGHT_TO_LEFT.findall(text))
    return count > 0 and count * 2 > sum(map(str.isalpha, text))


class Glyphs:
    """The characters of a `pypdfium2.PdfTextPage`."""

    def __init__(self, textpage: Any) -> None:
        self._owner, self._page = textpage, textpage.raw
        self._rect = (ctypes.c_float * 4)()
        self._matrix = (ctypes.c_float * 6)()
        self._name = ctypes.create_string_buffer(_NAME_BYTES.value)
        count = max(0, pdfium.FPDFText_CountChars(self._page))
        units = (ctypes.c_ushort * (count * 2 + 1))()
        if count and pdfium.FPDFText_GetText(self._page, 0, count, units) == count + 1:
            self.text = "".join(map(chr, units[:count]))
        else:
            # The text leaves some characters out or doubles them, so its indexes would not be theirs.
            self.text = "".join(chr(min(pdfium.FPDFText_GetUnicode(self._page, n), 0x10FFFF)) for n in range(count))
        self.text = _MAYBE_SYMBOL.sub(self._as_drawn, self.text)
        self.text = _MAYBE_REPRINTED.sub(self._printed_once, self.text)
        self.mirrored = is_right_to_left(self.text)
        """Whether the page is read from the right. Its lines are then measured as in a mirror."""
        turns = Counter(self.turn(n) for n in range(0, count, count // 40 + 1) if not self.text[n].isspace())
        self.main_turn = next((turn for turn, _ in turns.most_common() if turn is not None), 0)

    def _as_drawn(self, found: re.Match[str]) -> str:
        font = _SYMBOL_FONT.search(self.font(found.start()))
        return in_font(found[0], font[1].decode()) if font else found[0]

    def _printed_once(self, found: re.Match[str]) -> str:
        return "".join(_NOTHING if self._is_reprint(n) else self.text[n] for n in range(*found.span()))

    def _is_reprint(self, index: int) -> bool:
        """Whether a character lies almost on the same one before it. The letters of a ligature lie exactly so."""
        if not index or self.text[index - 1] != self.text[index]:
            return False
        (left, top, right, bottom), (next_left, next_top, *_) = self.box(index - 1, 0), self.box(index, 0)
        across, down = abs(next_left - left), abs(next_top - top)
        return across + down > 0 and across < (right - left) * 0.4 and down < (bottom - top) * 0.2

    def turn(self, index: int) -> int | None:
        """The quarter turns, anticlockwise, at which a character is drawn. None if it is slanted."""
        _get_matrix(self._page, index, self._matrix)
        turns = math.atan2(self._matrix[1], self._matrix[0]) / (math.pi / 2)
        return round(turns) % 4 if abs(turns - round(turns)) < _SLANT else None

    def box(self, index: int, turn: int) -> Box:
        _get_box(self._page, index, self._rect)
        left, top, right, bottom = self._rect[:]
        return turned(left, bottom, right, top, turn) if turn else (left, -top, right, -bottom)

    def baseline(self, index: int, turn: int) -> float:
        x, y = ctypes.c_double(), ctypes.c_double()
        pdfium.FPDFText_GetCharOrigin(self._page, index, x, y)
        return turned(x.value, y.value, x.value, y.value, turn)[1]

    def size(self, index: int) -> float:
        _get_matrix(self._page, index, self._matrix)
        size: float = _get_size(self._page, index)
        return max(1.0, abs(size) * math.hypot(self._matrix[2], self._matrix[3]))

    def font(self, index: int) -> bytes:
        length = _get_font(self._page, index, self._name, _NAME_BYTES, None)
        return self._name.value if 0 < length <= len(self._name) else b""


@lru_cache
def is_bold(font: bytes) -> bool:
    return bool(_BOLD.search(font))


@lru_cache
def is_italic(font: bytes) -> bool:
    return bool(_ITALIC.search(font))
