"""Word processors' files, slides, spreadsheets and e-books: the checks that each must pass, and who reads it."""

import io
import zipfile
from collections.abc import Iterator

import anydoc

from leadline.core.errors import ReadError, UnsupportedError
from leadline.parsers import slides
from leadline.parsers.chapters import mended
from leadline.parsers.draft import Draft, File, Part
from leadline.parsers.flowing import Flowing, sheets
from leadline.parsers.formats import is_named_as_office
from leadline.parsers.headings import infer_headings
from leadline.parsers.hidden_cells import unfolded
from leadline.parsers.office_properties import properties
from leadline.parsers.old_word import word_extras
from leadline.parsers.superscripts import with_raised_numbers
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
    data = with_raised_numbers(mended(file.data) if form == "epub" else file.data, form)
    stated = properties(file.data)
    title = choose_title([], stated.title)
    if form in ("ppt", "pptx"):
        parts = _deck(data, form, file)
        title = choose_title([part for part in parts if part.page == 1]) or title
    elif form in ("xlsx", "ods"):
        parts = list(sheets(_parse(unfolded(file) if form == "xlsx" else data, form)))
    else:
        parts = _running_text(data, form, file)
        title = (title if form == "epub" else None) or choose_title(parts, stated.title)
    yield Draft(parts, title, metadata=stated.metadata)


def _deck(data: bytes, form: anydoc.Format, file: File) -> list[Part]:
    try:
        return slides.read(data, form)
    except ReadError:
        # The other library knows no slides, but it forgives more, and tells a locked file from a broken one.
        parts = Flowing(_parse(data, form), {}).parts
        file.warnings.append("Its slides could not be told apart, so citations have no slide numbers.")
        return parts


def _running_text(data: bytes, form: anydoc.Format, file: File) -> list[Part]:
    boxes, rewritten = word_extras(data) if form == "doc" else ([], {})
    flow = Flowing(_parse(data, form), rewritten)
    parts = flow.parts + boxes
    if flow.struck:
        file.warnings.append("Its struck-through text is left out.")
    if sum(part.level > 0 for part in parts) < 2:
        infer_headings(parts, flow.bold, bare=False)
    return parts


def _check_package(file: File) -> None:
    """Check a zipped file against the limits, before anything is unpacked."""
    try:
        with zipfile.ZipFile(io.BytesIO(file.data)) as package:
            entries = package.infolist()
            megabytes = sum(entry.file_size for entry in entries) / 2**20
            if megabytes > (limit := file.limits.unpacked_mb):
                raise ReadError(
                    f"It unpacks to {megabytes:.4g} MB, past the limit of {limit:g} MB. Raise limits.unpacked_mb.",
                    code="too_large",
                )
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
