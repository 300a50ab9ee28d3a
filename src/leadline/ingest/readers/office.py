"""Word processors' files, spreadsheets and e-books, and the checks that every zipped or OLE file must pass."""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from html import unescape

import anydoc

from leadline.errors import ReadError, UnsupportedError
from leadline.ingest.readers import slides
from leadline.ingest.readers.characters import one_line
from leadline.ingest.readers.draft import Draft, File, Part
from leadline.ingest.readers.formats import is_named_as_office
from leadline.ingest.readers.headings import infer_headings
from leadline.ingest.readers.hidden_cells import unfolded
from leadline.ingest.readers.repacking import with_raised_numbers
from leadline.ingest.readers.tables import sheet, table
from leadline.ingest.readers.titles import choose_title
from leadline.ingest.readers.wrapping import unwrap

_LOCKED = "It is locked with a password or DRM. Save a copy without."
_DAMAGED = "It is damaged or incomplete. Open it and save it again."
_ENCRYPTED_STREAM = "EncryptedPackage".encode("utf-16-le")
_TITLE = re.compile(rb"<dc:title[^>]*>([^<]+)<")
_PROPERTIES = re.compile(r"docProps/core\.xml|meta\.xml|.*\.opf")
_ROMAN = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii")


def read(file: File) -> Iterator[Draft]:
    stated = _open_package(file) if file.data.startswith(b"PK") else None
    form = anydoc.format_from_bytes(file.data)
    if form is None:
        if _ENCRYPTED_STREAM in file.data:
            raise ReadError(_LOCKED)
        if is_named_as_office(file):
            raise ReadError(_DAMAGED)
        raise UnsupportedError("It is an archive, or a program's own file, of a kind that is not read.")
    data = with_raised_numbers(file.data) if form in ("docx", "pptx") else file.data
    if form in ("ppt", "pptx"):
        try:
            parts = slides.read(data, form)
        except ReadError:
            # The other library knows no slides, but it forgives more, and tells a locked file from a broken one.
            parts = _Flow(_parse(data, form)).parts
            file.warnings.append("Its slides could not be told apart, so citations have no slide numbers.")
        first = [part for part in parts if part.page == 1]
        yield Draft(parts, choose_title(first) or choose_title([], stated))
    elif form in ("xlsx", "ods"):
        data = unfolded(file) if form == "xlsx" else data
        yield Draft(list(_sheets(_parse(data, form))), choose_title([], stated))
    else:
        flow = _Flow(_parse(data, form))
        parts = flow.parts + (slides.text_boxes(file.data) if form == "doc" else [])
        if sum(part.level > 0 for part in parts) < 2:
            infer_headings(parts, flow.bold, bare=False)
        yield Draft(parts, (choose_title([], stated) if form == "epub" else None) or choose_title(parts, stated))


def _open_package(file: File) -> str | None:
    """Check a zipped file against the limits, before anything is unpacked. Returns the title in its properties."""
    try:
        with zipfile.ZipFile(io.BytesIO(file.data)) as package:
            entries = package.infolist()
            megabytes = sum(entry.file_size for entry in entries) / 2**20
            if megabytes > (limit := file.limits.unpacked_mb):
                raise ReadError(
                    f"It unpacks to {megabytes:.4g} MB, past the limit of {limit:g} MB. Raise limits.unpacked_mb."
                )
            if any(entry.flag_bits & 1 for entry in entries):
                raise ReadError(_LOCKED)
            for entry in entries:
                if _PROPERTIES.fullmatch(entry.filename):
                    with package.open(entry) as properties:
                        title = _TITLE.search(properties.read(100_000))
                    return unescape(title[1].decode(errors="ignore")) if title else None
    except ReadError:
        raise
    except Exception as error:  # zipfile lets the errors of every decompressor through.
        raise ReadError(_DAMAGED) from error
    return None


def _parse(data: bytes, form: anydoc.Format) -> anydoc.Document:
    try:
        return anydoc.to_document(data, form)
    except anydoc.EncryptedError as error:
        raise ReadError(_LOCKED) from error
    except anydoc.ResourceLimitError as error:
        raise ReadError(f"It is too large or too deeply nested for its parser ({error.limit}). Split it.") from error
    except anydoc.ConvertError as error:
        raise ReadError(f"{_DAMAGED} ({error})") from error


def _sheets(document: anydoc.Document) -> Iterator[Part]:
    """Each sheet is a page, under its name. A workbook of one sheet comes without the name."""
    page = 0
    for block in document.blocks:
        if block.kind == "heading":
            page += 1
            yield Part(_text([block]), level=1, page=page)
        elif block.table:
            yield from sheet(_grid(block.table), page or 1)
        else:
            yield Part(_text([block]), page=page or 1)


class _Flow:
    """The `parts` of running text, with its notes at the end. `bold` holds the indexes of those wholly in bold."""

    def __init__(self, document: anydoc.Document) -> None:
        self.parts: list[Part] = []
        self.bold: set[int] = set()
        notes = document.notes
        self._notes = {note.id: number for number, note in enumerate(notes, 1)}
        self._add(document.blocks)
        self.parts += (Part(f"[{self._notes[note.id]}] {_text(note.blocks)}") for note in notes)

    def _add(self, blocks: Sequence[anydoc.Block]) -> None:
        for block in blocks:
            if block.table:
                self._add_table(block.table)
            elif block.list:
                self._add_list(block.list)
            elif block.blocks:
                self._add(block.blocks)
            elif block.text:
                self.parts.append(Part(block.text, "code"))
            elif (text := _inline(content := block.content or [], self._notes)).strip():
                if block.level and len(text) < 300:
                    self.parts.append(Part(text, level=block.level))
                    continue
                if all(run.style and run.style.bold for run in content if run.text and run.text.strip()):
                    self.bold.add(len(self.parts))
                lines = unwrap([one_line(line) for line in text.split("\n") if line.strip()])
                self.parts += (Part(line, glue="\n" if n else "\n\n") for n, line in enumerate(lines))

    def _add_table(self, found: anydoc.Table) -> None:
        rows = found.grid
        if found.kind == "data" and len(rows) > 1 and any(len(row) > 1 for row in rows):
            self.parts += table(_grid(found, self._notes))
        else:
            self._add([block for row in rows for slot in row if slot.cell for block in slot.cell.blocks])

    def _add_list(self, found: anydoc.List) -> None:
        for number, item in enumerate(found.items, found.start):
            start = len(self.parts)
            self._add(item.blocks)
            for part in self.parts[start + (number == found.start) :]:
                part.glue = "\n"
            for part in self.parts[start + 1 :]:
                part.depth += 1
            if start < len(self.parts) and self.parts[start].kind == "prose":
                self.parts[
                    start
                ].text = f"{item.marker_label or _marker(found.marker, number)} {self.parts[start].text}"


def _marker(family: str, number: int) -> str:
    if family == "bullet":
        return "-"
    label = str(number)
    if family.endswith("alpha") and 0 < number <= 26:
        label = chr(ord("a") + number - 1)
    elif family.endswith("roman") and 0 < number <= len(_ROMAN):
        label = _ROMAN[number - 1]
    return f"{label.upper() if family.startswith('upper') else label}."


def _grid(found: anydoc.Table, notes: dict[str, int] | None = None) -> list[list[str]]:
    """A cell that spans rows is repeated in each, so that every row can be read alone."""
    grid: list[list[str]] = []
    for row in found.grid:
        cells: list[str] = []
        for slot in row:
            if cell := slot.cell:
                cells.append(_text(cell.blocks, notes))
            else:
                below = slot.origin_col == len(cells) and slot.origin_row is not None and slot.origin_row < len(grid)
                cells.append(grid[slot.origin_row or 0][len(cells)] if below else "")
        grid.append(cells)
    return grid


def _text(blocks: Sequence[anydoc.Block], notes: dict[str, int] | None = None) -> str:
    """Blocks of any kind, on one line."""
    pieces = []
    for block in blocks:
        if content := block.content:
            pieces.append(_inline(content, notes or {}))
        elif block.table:
            pieces += (text for cells in _grid(block.table, notes) for text in cells)
        elif block.list:
            pieces.append("; ".join(_text(item.blocks, notes) for item in block.list.items))
        else:
            pieces.append(block.text or _text(block.blocks or [], notes))
    return one_line(" ".join(pieces))


def _inline(content: Sequence[anydoc.Inline], notes: dict[str, int]) -> str:
    pieces = []
    for run in content:
        match run.kind:
            case "text" | "math":
                pieces.append(run.text or "")
            case "link":
                pieces.append(_inline(run.content or [], notes))
            case "line_break":
                pieces.append("\n")
            case "checkbox":
                pieces.append("☑ " if run.checked else "☐ ")
            case "note_ref" if run.note_id in notes:
                pieces.append(f"[{notes[run.note_id]}]")
    return "".join(pieces)
