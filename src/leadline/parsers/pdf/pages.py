"""What one page of a PDF shows: its lines, its rules and the comments on it."""

from contextlib import closing
from typing import Any

import msgspec

from leadline.parsers.pdf.annotations import Annotations
from leadline.parsers.pdf.glyphs import Glyphs
from leadline.parsers.pdf.lines import Line
from leadline.parsers.pdf.margins import without_line_numbers
from leadline.parsers.pdf.rules import Rules, page_rules
from leadline.parsers.pdf.scans import needs_ocr
from leadline.parsers.pdf.struck import mask_struck
from leadline.parsers.pdf.text import page_lines


class Page(msgspec.Struct):
    lines: list[Line] = msgspec.field(default_factory=list)
    rules: Rules = msgspec.field(default_factory=lambda: Rules([], []))
    comments: list[Line] = msgspec.field(default_factory=list)
    struck: bool = False
    scanned: bool = False


def read_page(page: Any) -> Page:
    """The text that a `pypdfium2.PdfPage` holds as text."""
    with closing(page.get_textpage()) as textpage:
        glyphs = Glyphs(textpage)
        rules = page_rules(page, glyphs.main_turn)
        annotations = Annotations(page, textpage, glyphs.main_turn)
        lines = page_lines(glyphs)
        scanned = needs_ocr(page, lines, glyphs.text)
        if struck := mask_struck(page, glyphs, lines, rules.across, annotations.strokes):
            lines = page_lines(glyphs)
    lines = without_line_numbers(lines)
    annotations.fill_in(lines, glyphs.mirrored)
    lines = [line for line in lines if len(line.text) < 4 or line.text.strip("_ ")]
    return Page(lines, rules.mirrored() if glyphs.mirrored else rules, annotations.comments, struck, scanned)
