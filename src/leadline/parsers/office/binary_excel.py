"""An XLSB file as its author sees it. No library tells of its fonts, so its records are changed before it is parsed.

The numbers and the layouts of the records are those of [MS-XLSB].
"""

import re
import struct
from collections.abc import Iterable, Iterator

from leadline.core.errors import ReadError
from leadline.parsers.asides import warn_of_struck_text
from leadline.parsers.draft import File
from leadline.parsers.office.flowing import Prepared
from leadline.parsers.office.repacking import repacked, targets, unpacked
from leadline.parsers.office.workbooks import Font, cell_name, note, printed, runs_of, shown, warn_of_hidden_sheets

_ROW, _COLUMNS, _FONT, _STYLE, _CELL_STYLES, _SHARED_STRING, _SHEET, _PRINTED = 0, 60, 43, 47, 617, 19, 156, 479
_AUTHOR, _NOTE, _NOTE_TEXT = 632, 635, 637
_TEXT_CELL, _SHARED_CELL, _TEXT_FORMULA, _RICH_CELL = 6, 7, 8, 62
_CELLS = {*range(2, 12), _RICH_CELL}
_HIDING_BITS = {_ROW: (11, 0x10), _COLUMNS: (16, 0x01)}
"""The place and the mask of the bit that hides a row, or some columns."""
_NO_STRING = 0xFFFFFFFF
_SHEETS, _NOTES = re.compile(r"xl/worksheets/[^/]+\.bin"), re.compile(r"xl/comments\d*\.bin")
BOOK = "xl/workbook.bin"

_Record = tuple[int, bytes]


def prepared(file: File) -> Prepared:
    try:
        return _Workbook(file).prepared()
    except (struct.error, IndexError) as error:
        raise ReadError("It is a damaged workbook. Open it and save it again.", code="damaged") from error


class _Workbook:
    def __init__(self, file: File) -> None:
        self._file = file
        self._strings = [body for kind, body in self._part("xl/sharedStrings.bin") if kind == _SHARED_STRING]
        self._fonts: list[Font] = []
        self._styles: list[Font] = []
        self._printed: list[tuple[str, str]] = []
        for kind, body in self._part("xl/styles.bin"):
            if kind == _FONT:
                self._fonts.append(Font(next(_texts(body, 21)), struck=bool(body[2] & 0x08), raised=body[6] == 1))
            elif kind == _CELL_STYLES:  # The styles before it are the named ones, which no cell refers to.
                self._styles = []
            elif kind == _STYLE:
                self._styles.append(self._font(*struct.unpack_from("<4xH", body)))
        self._alters = any(font.alters for font in self._fonts)

    def prepared(self) -> Prepared:
        sheets = [body for kind, body in self._part(BOOK) if kind == _SHEET]
        visible = [tuple(_texts(body, 8))[:2] for body in sheets if not body[0]]
        warn_of_hidden_sheets(self._file, len(sheets) - len(visible))
        paths = targets(self._file.data, BOOK)
        notes = {name: list(self._notes(paths.get(link, ""))) for link, name in visible}
        data = repacked(self._file.data, _SHEETS, lambda sheet: _joined(map(self._as_shown, _records(sheet))))
        return Prepared(data, self._printed, notes)

    def _part(self, name: str) -> Iterator[_Record]:
        return _records(unpacked(self._file.data, re.compile(re.escape(name))))

    def _font(self, index: int) -> Font:
        return self._fonts[index] if index < len(self._fonts) else Font()

    def _as_shown(self, record: _Record) -> _Record:
        kind, body = record
        if kind in _HIDING_BITS:
            at, mask = _HIDING_BITS[kind]
            return kind, body[:at] + bytes([body[at] & ~mask]) + body[at + 1 :]
        if kind == _PRINTED:
            self._printed += zip(("header", "footer") * 3, map(printed, _texts(body, 2)), strict=False)
        elif kind in _CELLS and self._alters and (text := self._cell_text(kind, body)) is not None:
            units = text.encode("utf-16-le")
            return _TEXT_CELL, body[:8] + struct.pack("<I", len(units) // 2) + units
        return record

    def _cell_text(self, kind: int, body: bytes) -> str | None:
        """What a cell shows, or None if that is a value which the parser has to format."""
        style = int.from_bytes(body[4:7], "little")
        font = self._styles[style] if style < len(self._styles) else Font()
        if kind in (_TEXT_CELL, _TEXT_FORMULA):
            return shown([(next(_texts(body, 8)), font)], self._file)
        if kind == _SHARED_CELL:
            return self._rich_text(self._strings[struct.unpack_from("<8xI", body)[0]], font)
        if kind == _RICH_CELL:
            return self._rich_text(body[8:], font)
        if font.struck:
            warn_of_struck_text(self._file)
        return "" if font.struck else None

    def _rich_text(self, string: bytes, font: Font) -> str:
        has_runs, length = struct.unpack_from("<BI", string)
        rest = string[5 + length * 2 :]
        runs = rest[4 : 4 + struct.unpack_from("<I", rest)[0] * 4] if has_runs & 1 else b""
        changes = [(at, self._font(n)) for at, n in struct.iter_unpack("<HH", runs)]
        return shown(runs_of(next(_texts(string, 1)), font, changes), self._file)

    def _notes(self, sheet: str) -> Iterator[str]:
        if not (name := next(filter(_NOTES.fullmatch, targets(self._file.data, sheet).values()), None)):
            return
        labels, authors, author, row, column = self._labels(sheet), [], 0, 0, 0
        for kind, body in self._part(name):
            if kind == _AUTHOR:
                authors.append(next(_texts(body, 0)))
            elif kind == _NOTE:
                author, row, column = struct.unpack_from("<II4xI", body)
            elif kind == _NOTE_TEXT:
                yield note(self._rich_text(body, Font()), authors[author], cell_name(row, column), labels.get(row, ""))

    def _labels(self, sheet: str) -> dict[int, str]:
        """The first words in each row."""
        labels: dict[int, str] = {}
        row = 0
        for kind, body in self._part(sheet):
            if kind == _ROW:
                (row,) = struct.unpack_from("<I", body)
            elif kind in _CELLS and not labels.get(row):
                labels[row] = self._cell_text(kind, body) or ""
        return labels


def _texts(body: bytes, at: int) -> Iterator[str]:
    """The strings that follow one another from a place in a record, each after its length."""
    while True:
        (length,) = struct.unpack_from("<I", body, at)
        start, at = at + 4, at + 4 + (0 if length == _NO_STRING else length * 2)
        yield body[start:at].decode("utf-16-le", "replace")
        if at + 4 > len(body):
            return


def _records(part: bytes) -> Iterator[_Record]:
    at = 0
    while at < len(part):
        kind, at = _read_varint(part, at)
        size, at = _read_varint(part, at)
        yield kind, part[at : at + size]
        at += size


def _joined(records: Iterable[_Record]) -> bytes:
    part = bytearray()
    for kind, body in records:
        part += _varint(kind) + _varint(len(body)) + body
    return bytes(part)


def _read_varint(part: bytes, at: int) -> tuple[int, int]:
    if part[at] < 0x80:
        return part[at], at + 1
    higher, end = _read_varint(part, at + 1)
    return higher << 7 | part[at] & 0x7F, end


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + _varint(number >> 7)
