"""Pages that are pictures of text."""

import re
from itertools import pairwise
from statistics import median
from typing import Any

import pypdfium2.raw as pdfium

from leadline.parsers.characters import clean
from leadline.parsers.ocr import recognise
from leadline.parsers.pdf.lines import HYPHEN, Line

_STAMP_CHARACTERS = 150
"""A scan may carry this much real text, such as a copier's stamp or a page number."""
_UNMAPPED = re.compile("[\ue000-\uf8ff\ufffd\ufdd0]")
LONG_SIDE_PIXELS = 2000


def needs_ocr(page: Any, lines: list[Line], glyphs: str) -> bool:
    """Whether a page is mostly a picture with next to no text, or has text in a font that maps to no characters."""
    text = "".join(line.text for line in lines)
    if len(glyphs) > _STAMP_CHARACTERS and legible(lines) < len(glyphs) * 0.2:
        return True
    if len(text.encode()) > _STAMP_CHARACTERS:
        return False
    covered = shapes = 0.0
    for item in page.get_objects():
        shapes += item.type == pdfium.FPDF_PAGEOBJ_PATH
        if item.type == pdfium.FPDF_PAGEOBJ_IMAGE:
            left, bottom, right, top = item.get_bounds()
            covered += (right - left) * (top - bottom)
    width, height = page.get_size()
    # Text that was turned into outlines is a great many shapes.
    return bool(covered > width * height * 0.5 or (not text and (covered or shapes > 100)))


def legible(lines: list[Line]) -> int:
    """How many characters of these lines stand for something."""
    return sum(len(_UNMAPPED.sub("", line.text)) for line in lines)


def read_scan(page: Any) -> list[Line]:
    """The lines that OCR finds on a page, in reading order."""
    scale = LONG_SIDE_PIXELS / max(page.get_size())
    lines = [
        Line(re.sub(r"(?<=[a-z])-$", HYPHEN, text), *(edge / scale for edge in edges), size=0)  # type: ignore[misc]
        for found, *edges in recognise(page.render(scale=scale).to_numpy())
        if (text := clean(found).strip())
    ]
    if not lines:
        return []
    # A box's height varies with the letters in it, so only a clear difference counts as another size of type.
    usual = median(line.bottom - line.top for line in lines)
    for line in lines:
        height = line.bottom - line.top
        line.size = (height if height > usual * 1.6 else usual) * 0.8
    return reading_order(lines)


def reading_order(lines: list[Line]) -> list[Line]:
    """Lines from the top down, but column by column where the page has columns of prose."""
    rows: list[list[Line]] = []
    for line in sorted(lines, key=lambda line: line.top + line.bottom):
        if rows and rows[-1][0].level_with(line):
            rows[-1].append(line)
        else:
            rows.append([line])
    prose = [[line for line in row if len(line.text.encode()) > 30] for row in rows]
    gutters = [(a.right + b.left) / 2 for row in prose for a, b in pairwise(sorted(row, key=lambda line: line.left))]
    across = [line for row in rows for line in sorted(row, key=lambda line: line.left)]
    if len(gutters) < 4:
        return across
    gutter = sorted(gutters)[len(gutters) // 3]
    ordered: list[Line] = []
    left: list[Line] = []
    right: list[Line] = []
    for line in across:
        if line.left + line.size < gutter < line.right - line.size:
            ordered += [*left, *right, line]
            left, right = [], []
        else:
            (left if line.left + line.right < gutter * 2 else right).append(line)
    return ordered + left + (reading_order(right) if left else right)
