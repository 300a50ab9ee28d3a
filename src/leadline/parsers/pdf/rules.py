"""The straight lines that a page draws: the borders of cells, underlines, and strokes through words."""

import ctypes
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any, NamedTuple

import pypdfium2.raw as pdfium
from pypdfium2 import PdfMatrix

from leadline.parsers.pdf.glyphs import Box, turned, unchecked

_THICKEST = 3.2
"""In points. A thicker bar is a shape, such as the shading of a row."""
_MOST_SEGMENTS = 2000
_DEEPEST_FORM = 4

_page_object = unchecked(pdfium.FPDFPage_GetObject, pdfium.FPDF_PAGEOBJECT)
_get_type = unchecked(pdfium.FPDFPageObj_GetType)
_get_bounds = unchecked(pdfium.FPDFPageObj_GetBounds)
_count_segments = unchecked(pdfium.FPDFPath_CountSegments)
_get_draw_mode = unchecked(pdfium.FPDFPath_GetDrawMode)


class Rule(NamedTuple):
    """A line that lies `at` one coordinate, and runs from `start` to `end` along the other."""

    at: float
    start: float
    end: float


class Rules(NamedTuple):
    """A page's rules, each kind in the order of `at`."""

    across: list[Rule]
    down: list[Rule]

    def mirrored(self) -> "Rules":
        across = [Rule(at, -end, -start) for at, start, end in self.across]
        return Rules(sorted(across), sorted(Rule(-at, start, end) for at, start, end in self.down))


def page_rules(page: Any, turn: int) -> Rules:
    """The rules of a `pypdfium2.PdfPage`, measured as its text is."""
    handle = page.raw
    objects = (_page_object(handle, n) for n in range(pdfium.FPDFPage_CountObjects(handle)))
    across, down = [], []
    for rectangle in _rectangles(objects, 0):
        left, top, right, bottom = turned(*rectangle, turn)
        if bottom - top <= min(_THICKEST, right - left):
            across.append(Rule((top + bottom) / 2, left, right))
        elif right - left <= _THICKEST:
            down.append(Rule((left + right) / 2, top, bottom))
    return Rules(_joined(across), _joined(down))


def _rectangles(objects: Iterable[Any], depth: int) -> Iterator[Box]:
    """The bounds of all that may be a rule, as left, bottom, right and top."""
    edges = [ctypes.c_float() for _ in range(4)]
    fill, stroke = ctypes.c_int(), ctypes.c_int()
    bounds, modes = [*map(ctypes.byref, edges)], [*map(ctypes.byref, (fill, stroke))]
    for item in objects:
        kind = _get_type(item)
        if kind == pdfium.FPDF_PAGEOBJ_PATH:
            _get_bounds(item, *bounds)
            left, bottom, right, top = edges[0].value, edges[1].value, edges[2].value, edges[3].value
            if top - bottom <= _THICKEST or right - left <= _THICKEST:
                yield left, bottom, right, top
            elif (count := _count_segments(item)) <= _MOST_SEGMENTS:
                _get_draw_mode(item, *modes)
                if stroke.value or count > 5:
                    yield from _placed(item, _sides(item, count))
        elif kind == pdfium.FPDF_PAGEOBJ_FORM and depth < _DEEPEST_FORM:
            inner = (pdfium.FPDFFormObj_GetObject(item, n) for n in range(pdfium.FPDFFormObj_CountObjects(item)))
            yield from _placed(item, _rectangles(inner, depth + 1))


def _sides(path: Any, count: int) -> Iterator[Box]:
    """The straight sides of a frame or a grid. A path with curves is a drawing."""
    x, y = ctypes.c_float(), ctypes.c_float()
    last = (0.0, 0.0)
    for n in range(count):
        segment = pdfium.FPDFPath_GetPathSegment(path, n)
        if (kind := pdfium.FPDFPathSegment_GetType(segment)) == pdfium.FPDF_SEGMENT_BEZIERTO:
            return
        pdfium.FPDFPathSegment_GetPoint(segment, x, y)
        if kind == pdfium.FPDF_SEGMENT_LINETO:
            yield min(last[0], x.value), min(last[1], y.value), max(last[0], x.value), max(last[1], y.value)
        last = (x.value, y.value)


def _placed(item: Any, rectangles: Iterable[Box]) -> Iterator[Box]:
    matrix = pdfium.FS_MATRIX()
    pdfium.FPDFPageObj_GetMatrix(item, matrix)
    place = PdfMatrix.from_raw(matrix).on_rect
    return (place(*rectangle) for rectangle in rectangles)


def _joined(pieces: list[Rule]) -> list[Rule]:
    """One rule for the pieces that touch end to end, as a border is often drawn cell by cell."""
    level = float("-inf")
    levelled = []
    for at, start, end in sorted(pieces):
        level = at if at - level > 1.2 else level
        levelled.append((level, start, end))
    rules: list[Rule] = []
    for at, group in groupby(sorted(levelled), lambda piece: piece[0]):
        _, first, reach = next(group)
        for _, start, end in group:  # noqa: B031
            if start > reach + 1:
                rules.append(Rule(at, first, reach))
                first = start
            reach = max(reach, end)
        rules.append(Rule(at, first, reach))
    return [rule for rule in rules if rule.end - rule.start > _THICKEST]
