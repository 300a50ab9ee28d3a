"""Reads a PDF, page by page.

Pages, headings, tables, footnotes, form fields and comments are kept. Text is read in the order in which the file draws
it, and Arabic and Hebrew from the right. Page numbers and line numbers are dropped. Headings come from bookmarks,
numbering and type. A table is found by its rules or by how its text lines up, and keeps its header when it goes on over
a page.

Formulas and the labels of charts come out as fragments. A table without rules may be cut in two, or have a column named
wrongly, if its cells hold whole paragraphs or its header is irregular. Two such tables side by side may be read as one.
Attached files and dynamic XFA forms are not read, and get a warning. A PDF that needs a password to open is not read.
"""

import logging
import threading
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby
from typing import Any

import pypdfium2

from leadline.core.errors import ReadError
from leadline.parsers.asides import warn_of_struck_text
from leadline.parsers.characters import clean, one_line
from leadline.parsers.draft import Draft, File
from leadline.parsers.ocr import on_scan
from leadline.parsers.pdf.lines import Table
from leadline.parsers.pdf.margins import body_size, drop_running, lift_titles, mark_footnotes, without_line_numbers
from leadline.parsers.pdf.outline import mark_headings
from leadline.parsers.pdf.pages import Page, read_page
from leadline.parsers.pdf.paragraphs import Paragraph, paragraphs
from leadline.parsers.pdf.rows import find_rows
from leadline.parsers.pdf.ruled import find_ruled_tables
from leadline.parsers.pdf.scans import legible, read_scan
from leadline.parsers.pdf.tables import find_tables
from leadline.parsers.properties import Properties

_PDFIUM = threading.Lock()
"""PDFium is not thread-safe, even for different documents."""


def read(file: File) -> Iterator[Draft]:
    with _PDFIUM, closing(_open(file.data)) as pdf:
        pages = _pages(pdf, file)
        _read_scans(pdf, pages, file)
        found, size = _lay_out(pages)
        stated = Properties(_info(pdf, "Title"), [_info(pdf, "Author")], [_info(pdf, "CreationDate")])
        title = mark_headings(found, pdf, size, stated.title)
    parts = [paragraph.part for paragraph in found]
    if not parts and "damaged_pages" in file.codes.values():
        raise ReadError(" ".join(file.warnings), code="damaged_pages")
    yield Draft(parts, title, metadata=stated.metadata)


def _info(pdf: Any, key: str) -> str | None:
    try:
        return str(pdf.get_metadata_value(key))
    except UnicodeDecodeError:
        return None


def _open(data: bytes) -> Any:
    try:
        return pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise ReadError("It is locked with a password. Save a copy without one.", code="locked") from error
        raise ReadError("It is a damaged or incomplete PDF. Download or export it again.", code="damaged") from error


def _lay_out(pages: list[Page]) -> tuple[list[Paragraph], float]:
    """The paragraphs and tables of all the pages, and the size of the body's type."""
    rows = [find_rows(find_ruled_tables(page.lines, page.rules)) for page in pages]
    size = body_size(rows)
    drop_running(rows, size)
    earlier: Table | None = None
    for lines, page in zip(rows, pages, strict=True):
        lift_titles(lines)
        lines[:] = find_tables(lines, page.rules.across, earlier)
        mark_footnotes(lines, size)
        earlier = next((line.table for line in reversed(lines) if not line.aside), None)
        lines += page.comments
    return paragraphs(rows), size


def _pages(pdf: Any, file: File) -> list[Page]:
    if pdf.get_formtype() != pypdfium2.raw.FORMTYPE_NONE:
        # The library logs advice on how to build it when a form has XFA too, whose values the fields also hold.
        logging.getLogger("pypdfium2").setLevel(logging.ERROR)
        pdf.init_forms()
    pages, broken = [], []
    for index in range(len(pdf)):
        try:
            with closing(pdf[index]) as page:
                pages.append(read_page(page))
        except pypdfium2.PdfiumError:
            pages.append(Page())
            broken.append(index)
    if pdf.get_formtype() == pypdfium2.raw.FORMTYPE_XFA_FULL:
        file.warnings.append(
            "It is a dynamic XFA form, whose content is not read. Print it to a PDF from Adobe Reader."
        )
    if any(page.struck for page in pages):
        warn_of_struck_text(file)
    if broken:
        file.warn(f"Left out as damaged: {_listed(broken)}.", "damaged_pages")
    if attached := [pdf.get_attachment(n).get_name() for n in range(pdf.count_attachments())]:
        file.warnings.append(f"The files attached to it are not read: {one_line(clean(', '.join(attached)))}.")
    return pages


def _read_scans(pdf: Any, pages: list[Page], file: File) -> None:
    """Replace each page that is a picture of text with OCR's reading of it."""
    if not (report := on_scan.get()):
        return
    scans = [index for index, page in enumerate(pages) if page.scanned]
    for done, index in enumerate(scans):
        report(done, len(scans))
        with closing(pdf[index]) as page:
            lines = read_scan(page)
        # A slide's own few words are better than OCR's reading of them.
        if legible(lines) > legible(pages[index].lines) * 1.2:
            pages[index] = Page(without_line_numbers(lines), comments=pages[index].comments)
    if scans:
        report(len(scans), len(scans))
    if blank := [index for index in scans if not legible(pages[index].lines)]:
        file.warnings.append(f"OCR found no text in the pictures on {_listed(blank)}.")


def _listed(indexes: list[int]) -> str:
    """Such as "page 2" or "pages 1-3, 7"."""
    runs = [[index + 1 for _, index in run] for _, run in groupby(enumerate(indexes), lambda pair: pair[1] - pair[0])]
    ranges = ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
    return f"page{'s' if len(indexes) > 1 else ''} {ranges}"
