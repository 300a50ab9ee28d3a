"""Word processors' files, slides, spreadsheets and e-books: the checks that each must pass, and who reads it.

A word processor's file keeps its headings, lists, tables, text boxes, comments, form fields and footnotes, and has no
page numbers. An e-book must be free of DRM.

Each slide is a page, with its tables, chart data, speaker notes and comments. Each sheet that has data is a page, with
its values as they are formatted, even in filtered and hidden rows. XLSX formulas without saved values are computed. A
hidden sheet is left out, with a warning. A PPT file does not tell which words are struck through, so there they stay,
with a warning.
"""

import io
import zipfile
from collections.abc import Iterator

import anydoc

from leadline.core.errors import ReadError, UnsupportedError
from leadline.parsers.asides import running, warn_of_struck_text
from leadline.parsers.draft import Draft, File, Part
from leadline.parsers.formats import is_named_as_office
from leadline.parsers.headings import infer_headings
from leadline.parsers.office import binary_excel, excel, old_excel, old_word, open_document, rich_text, slides, word
from leadline.parsers.office.chapters import mended
from leadline.parsers.office.flowing import Flowing, Prepared, sheets
from leadline.parsers.office.properties import properties
from leadline.parsers.office.superscripts import with_raised_numbers
from leadline.parsers.titles import choose_title

_LOCKED = "It is locked with a password or DRM. Save a copy without."
_DAMAGED = "It is damaged or incomplete. Open it and save it again."
_ENCRYPTED_STREAM = "EncryptedPackage".encode("utf-16-le")


def read(file: File) -> Iterator[Draft]:
    if file.data.startswith(b"PK"):
        _check_package(file)
    form = anydoc.format_from_bytes(file.data)
    if form is None:
        if _ENCRYPTED_STREAM in file.data:
            raise ReadError(_LOCKED, code="locked")
        if is_named_as_office(file):
            raise ReadError(_DAMAGED, code="damaged")
        raise UnsupportedError("It is an archive, or a program's own file, of a kind that is not read.")
    ready, stated = _prepared(file, form), properties(file.data)
    title, margins = choose_title([], stated.title), ready.running
    if form in ("ppt", "pptx"):
        parts = _deck(ready, form, file)
    elif form in ("xlsx", "ods"):
        parts = list(sheets(_parse(ready.data, form), ready.notes))
    else:
        flow = Flowing(_parse(ready.data, form), ready)
        parts, margins = flow.parts, flow.running
        if flow.struck:
            warn_of_struck_text(file)
        if sum(part.level > 0 for part in parts) < 2:
            infer_headings(parts, flow.bold, bare=False)
    if form in ("ppt", "pptx", "odp"):
        title = choose_title([part for part in parts if part.page == 1]) or title
    elif form not in ("xlsx", "ods") and not (form == "epub" and title):
        title = choose_title(parts, stated.title)
    yield Draft(running(margins, parts) + parts, title, metadata=stated.metadata)


def _prepared(file: File, form: anydoc.Format) -> Prepared:
    data = with_raised_numbers(mended(file.data) if form == "epub" else file.data, form)
    match form:
        case "docx":
            return word.prepared(data)
        case "doc":
            return old_word.prepared(file)
        case "rtf":
            return rich_text.prepared(data)
        case "odt" | "ods" | "odp":
            return open_document.prepared(data, file, is_workbook=form == "ods")
        case "xlsx" if not data.startswith(b"PK"):
            return old_excel.prepared(file)
        case "xlsx":
            return binary_excel.prepared(file) if binary_excel.BOOK.encode() in data else excel.prepared(file)
    return Prepared(data)


def _deck(ready: Prepared, form: anydoc.Format, file: File) -> list[Part]:
    if form == "ppt" and slides.has_struck_text(ready.data):
        file.warnings.append("Its struck-through text is read as if it stood. Save it as PPTX to leave that out.")
    try:
        return slides.read(ready.data, form)
    except ReadError:
        # The other library knows no slides, but it forgives more, and tells a locked file from a broken one.
        parts = Flowing(_parse(ready.data, form), ready).parts
        file.warnings.append("Its slides could not be told apart, so citations have no slide numbers.")
        return parts


def _check_package(file: File) -> None:
    """Check a zipped file against the limits, before anything is unpacked."""
    try:
        with zipfile.ZipFile(io.BytesIO(file.data)) as package:
            entries = package.infolist()
            file.check_unpacked(sum(entry.file_size for entry in entries))
            if any(entry.flag_bits & 1 for entry in entries):
                raise ReadError(_LOCKED, code="locked")
    except ReadError:
        raise
    except Exception as error:  # zipfile lets the errors of every decompressor through.
        raise ReadError(_DAMAGED, code="damaged") from error


def _parse(data: bytes, form: anydoc.Format) -> anydoc.Document:
    try:
        return anydoc.to_document(data, form)
    except anydoc.EncryptedError as error:
        raise ReadError(_LOCKED, code="locked") from error
    except anydoc.ResourceLimitError as error:
        raise ReadError(
            f"It is too large or too deeply nested for its parser ({error.limit}). Split it.", code="too_large"
        ) from error
    except anydoc.ConvertError as error:
        raise ReadError(f"{_DAMAGED} ({error})", code="damaged") from error
