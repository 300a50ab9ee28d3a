"""An XLS file as its author sees it.

The parser of sheets heeds no fonts, and leaves out the cells that a filter or a folded group hides. A workbook that has
either is copied to XLSX, with what each cell shows.
"""

import io
import struct
from collections.abc import Iterator
from functools import cache
from typing import Any

import olefile
import xlrd
from xlrd.formatting import std_format_strings

from leadline.parsers.asides import warn_of_struck_text
from leadline.parsers.draft import File
from leadline.parsers.office.flowing import Prepared
from leadline.parsers.office.workbooks import Font, cell_name, note, printed, runs_of, shown, warn_of_hidden_sheets

_PRINTED = {0x14: "header", 0x15: "footer"}
"""The records of [MS-XLS] that hold these, which xlrd passes over."""


def prepared(file: File) -> Prepared:
    try:
        book = xlrd.open_workbook(
            file_contents=file.data,
            logfile=io.StringIO(),
            formatting_info=True,
            ragged_rows=True,
            ignore_workbook_corruption=True,
        )
        sheets = [sheet for sheet in book.sheets() if not sheet.visibility]
        fonts = [Font(font.name, bool(font.struck_out), font.escapement == 1) for font in book.font_list]
        is_plain = not any(font.alters for font in fonts) and not any(map(_hides_cells, sheets))
        lines = list(_printed(file.data)) if book.biff_version >= 80 else []
        data = file.data if is_plain else _as_xlsx(book, sheets, fonts, file)
    except Exception:  # Any oddity shows as any error at all. The parser of sheets forgives more, and will judge.
        file.warnings.append(
            "Its notes and hidden cells were left out, and any struck-through text in it is read as if it stood."
            " Save it as XLSX to have it read whole."
        )
        return Prepared(file.data)
    warn_of_hidden_sheets(file, book.nsheets - len(sheets))
    return Prepared(data, lines, {sheet.name: _notes(sheet) for sheet in sheets})


def _printed(data: bytes) -> Iterator[tuple[str, str]]:
    with olefile.OleFileIO(io.BytesIO(data)) as container:
        stream = container.openstream("Workbook" if container.exists("Workbook") else "Book").read()
    at = 0
    while at + 4 <= len(stream):
        kind, size = struct.unpack_from("<HH", stream, at)
        if kind in _PRINTED and size > 3:
            encoding = "utf-16-le" if stream[at + 6] & 1 else "latin-1"
            yield _PRINTED[kind], printed(stream[at + 7 : at + 4 + size].decode(encoding, "ignore"))
        at += 4 + size


def _hides_cells(sheet: Any) -> bool:
    return any(line.hidden for line in (*sheet.rowinfo_map.values(), *sheet.colinfo_map.values()))


def _notes(sheet: Any) -> list[str]:
    def label(row: int) -> str:
        values = sheet.row_values(row) if row < sheet.nrows else []
        return next((value for value in values if value and isinstance(value, str)), "")

    return [
        note(found.text, found.author, cell_name(row, column), label(row))
        for (row, column), found in sorted(sheet.cell_note_map.items())
    ]


def _as_xlsx(book: Any, sheets: list[Any], fonts: list[Font], file: File) -> bytes:
    import xlsxwriter

    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True, "date_1904": bool(book.datemode)}) as copy:

        @cache
        def number_format(key: int) -> Any:
            """A built-in format goes by its number, since its pattern depends on the reader's country."""
            pattern = book.format_map[key].format_str
            return copy.add_format({"num_format": key if pattern == std_format_strings.get(key) else pattern})

        for sheet in sheets:
            page = copy.add_worksheet(sheet.name)
            for top, bottom, left, right in sheet.merged_cells:
                if (bottom - top) * (right - left) > 1:
                    page.merge_range(top, left, bottom - 1, right - 1, "")
            for row, cells in enumerate(sheet.get_rows()):
                for column, cell in enumerate(cells):
                    if cell.value != "":
                        style = book.xf_list[cell.xf_index]
                        changes = [(at, fonts[n]) for at, n in sheet.rich_text_runlist_map.get((row, column), ())]
                        value = _value(cell, fonts[style.font_index], changes, file)
                        write = page.write_string if isinstance(value, str) else page.write
                        write(row, column, value, number_format(style.format_key))
    return buffer.getvalue()


def _value(cell: Any, font: Font, changes: list[tuple[int, Font]], file: File) -> str | float:
    if cell.ctype == xlrd.XL_CELL_TEXT:
        return shown(runs_of(cell.value, font, changes), file)
    if font.struck:
        warn_of_struck_text(file)
        return ""
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return str(xlrd.error_text_from_code.get(cell.value, ""))
    return bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else float(cell.value)
