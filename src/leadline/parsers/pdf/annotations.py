"""What lies over a page: the values of a form's fields, comments, and the marks that strike words out."""

import ctypes
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import pypdfium2.raw as pdfium

from leadline.parsers.asides import comment
from leadline.parsers.characters import clean, one_line
from leadline.parsers.pdf.glyphs import Box, turned
from leadline.parsers.pdf.lines import Line
from leadline.parsers.pdf.rules import Rule

_NOT_COMMENTS = (pdfium.FPDF_ANNOT_LINK, pdfium.FPDF_ANNOT_POPUP, pdfium.FPDF_ANNOT_WIDGET)
_BOXES = (pdfium.FPDF_FORMFIELD_CHECKBOX, pdfium.FPDF_FORMFIELD_RADIOBUTTON)
_CHOICES = (pdfium.FPDF_FORMFIELD_COMBOBOX, pdfium.FPDF_FORMFIELD_LISTBOX)
_BLANK = re.compile(r"_{3,}")


class Annotations:
    """Those of a `pypdfium2.PdfPage`, whose document has had its forms set up."""

    def __init__(self, page: Any, textpage: Any, turn: int) -> None:
        self._textpage, self._turn = textpage, turn
        self._form = page.formenv
        self.strokes: list[Rule] = []
        self.comments: list[Line] = []
        self._fields: list[tuple[Line, str | None]] = []
        """Each value in its place, with its field's name. A box to tick has no name, as its label follows it."""
        for index in range(pdfium.FPDFPage_GetAnnotCount(page)):
            annotation = pdfium.FPDFPage_GetAnnot(page, index)
            kind = pdfium.FPDFAnnot_GetSubtype(annotation)
            if not pdfium.FPDFAnnot_GetFlags(annotation) & pdfium.FPDF_ANNOT_FLAG_HIDDEN:
                if kind == pdfium.FPDF_ANNOT_WIDGET and self._form:
                    self._read_field(annotation)
                elif kind not in _NOT_COMMENTS:
                    self._read_markup(annotation, kind)
            pdfium.FPDFPage_CloseAnnot(annotation)

    def fill_in(self, lines: list[Line], mirrored: bool) -> None:
        """Put the value of each field among a page's lines, beside its label."""
        printed = [line for line in lines if not line.aside]
        for value, name in self._fields:
            if mirrored:
                value.left, value.right = -value.right, -value.left
            level = [line for line in printed if value.top < (line.top + line.bottom) / 2 < value.bottom]
            before = max((line for line in level if line.left < value.left), key=lambda line: line.left, default=None)
            after = next((line for line in level if -2 < line.left - value.right < line.size * 3), None)
            over = [line for line in printed if -line.size < value.top - line.bottom < line.size * 1.5]
            above = next((line for line in over if abs(line.left - value.left) < line.size * 3), None)
            if name is None and after:
                after.text, after.left, after.gaps = f"{value.text} {after.text}", value.left, ()
            elif before and (before.text.endswith((":", "：")) or not above or len(level) == 1):
                _set_beside(before, value, lines)
            elif above and len(above.text) < 80:
                above.text, above.bold = f"{above.text.rstrip(':： ')}: {value.text}", False
            else:
                value.text = f"{name}: {value.text}" if name else value.text
                lines.insert(next((n for n, line in enumerate(lines) if line.top > value.top), len(lines)), value)

    def _read_field(self, widget: Any) -> None:
        form = self._form
        kind = pdfium.FPDFAnnot_GetFormFieldType(form, widget)
        value = _string(partial(pdfium.FPDFAnnot_GetFormFieldValue, form, widget))
        name = _string(partial(pdfium.FPDFAnnot_GetFormFieldAlternateName, form, widget))
        name = name or _string(partial(pdfium.FPDFAnnot_GetFormFieldName, form, widget))
        if kind in _BOXES:
            value = "☑" if pdfium.FPDFAnnot_IsChecked(form, widget) else "☐"
        elif kind in _CHOICES:
            options = range(pdfium.FPDFAnnot_GetOptionCount(form, widget))
            chosen = [n for n in options if pdfium.FPDFAnnot_IsOptionSelected(form, widget, n)]
            value = (
                ", ".join(_string(partial(pdfium.FPDFAnnot_GetOptionLabel, form, widget, n)) for n in chosen) or value
            )
        elif (
            kind != pdfium.FPDF_FORMFIELD_TEXTFIELD
            or pdfium.FPDFAnnot_GetFormFieldFlags(form, widget) & pdfium.FPDF_FORMFLAG_TEXT_PASSWORD
        ):
            return
        if value:
            self._fields.append((Line(value, *self._box(widget), size=10), None if kind in _BOXES else name))

    def _read_markup(self, annotation: Any, kind: int) -> None:
        marked = list(_marked(annotation))
        if kind == pdfium.FPDF_ANNOT_STRIKEOUT:
            for left, top, right, bottom in (turned(*each, self._turn) for each in marked):
                self.strokes.append(Rule(top * 0.45 + bottom * 0.55, left, right))
        said, author = (
            _string(partial(pdfium.FPDFAnnot_GetStringValue, annotation, key)) for key in (b"Contents", b"T")
        )
        if said:
            words = one_line(" ".join(self._textpage.get_text_bounded(*each) for each in marked))
            left, top, *_ = self._box(annotation)
            text = comment(said, author, words and f"“{words[:200]}”")
            self.comments.append(Line(text, left, top, left, top, size=10, aside=True))

    def _box(self, annotation: Any) -> Box:
        rect = pdfium.FS_RECTF()
        pdfium.FPDFAnnot_GetRect(annotation, rect)
        (left, right), (bottom, top) = sorted((rect.left, rect.right)), sorted((rect.bottom, rect.top))
        return turned(left, bottom, right, top, self._turn)


def _set_beside(label: Line, value: Line, lines: list[Line]) -> None:
    """A value follows its label as a cell of its own, or takes the place of the blank that is printed for it."""
    if label.right > value.middle or label.text.endswith("__"):
        text, count = _BLANK.subn(lambda _: f" {value.text} ", label.text, count=1)
        label.text, label.gaps = one_line(text if count else f"{text} {value.text}"), ()
        return
    value.top, value.bottom, value.size = label.top, label.bottom, label.size
    at = next(n for n, line in enumerate(lines) if line is label) + 1
    while at < len(lines) and lines[at].level_with(value) and lines[at].left < value.left:
        at += 1
    lines.insert(at, value)


def _marked(annotation: Any) -> Iterator[Box]:
    """The rectangles of text that a highlight or a stroke covers, as left, bottom, right and top."""
    quad = pdfium.FS_QUADPOINTSF()
    for n in range(pdfium.FPDFAnnot_CountAttachmentPoints(annotation)):
        pdfium.FPDFAnnot_GetAttachmentPoints(annotation, n, quad)
        xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
        yield min(xs), min(ys), max(xs), max(ys)


def _string(get: Callable[[Any, int], int]) -> str:
    """What a PDFium function writes as UTF-16, once it has been asked how long that is."""
    buffer = (ctypes.c_ushort * (get(None, 0) // 2))()
    get(buffer, ctypes.sizeof(buffer))
    return one_line(clean(bytes(buffer).decode("utf-16-le", "ignore")))
