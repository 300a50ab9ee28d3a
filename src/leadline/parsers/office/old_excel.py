"""An XLS file is often saved with a filter on or a group folded, and its parser would leave those cells out."""

import re
import struct

from leadline.core.errors import ReadError
from leadline.parsers.asides import comment
from leadline.parsers.draft import File
from leadline.parsers.office.elements import sections, text_of
from leadline.parsers.office.flowing import Prepared

# XLS is a run of records, each a type and a length. These open the workbook's own run, and each worksheet's.
_START = re.compile(rb"\x09\x08\x10\x00\x00\x06[\x05\x10]\x00")
_BOF, _EOF, _BOUND_SHEET = 0x809, 0x0A, 0x85
_FONT, _STRUCK = 0x31, 0x08
_NOTE_TEXT = b"\xb6\x01\x12\x00"
_SMALL = 2**20
"""The notes and the name of a lone sheet take a second parser, which a large file is spared if it has no notes."""
_LONGEST_RECORD = 8224
_HIDING_BITS = {(0x208, 16): (12, 0x20), (0x7D, 12): (8, 0x01)}
"""For the record of a row and that of some columns, the place and the mask of the bit that hides them."""


def prepared(file: File) -> Prepared:
    data, hidden = _unfolded(file)
    warn_of_hidden_sheets(file, hidden)
    return Prepared(data, notes=_notes(data) if len(data) < _SMALL or _NOTE_TEXT in data else {})


def warn_of_hidden_sheets(file: File, count: int) -> None:
    if count:
        file.warn(
            f"It has hidden sheets ({count}), which were left out. Unhide them to have them read.", "hidden_cells"
        )


def _notes(data: bytes) -> dict[str, list[str]]:
    try:
        sheets = sections(data, "xls")
    except ReadError:
        return {}
    return {
        sheet.get("title") or "": [
            comment(text_of(note), note.get("author"), note["marker"].partition(" ")[0])
            for note in sheet.get("elements") or []
            if note.get("type") == "endnote" and note.get("marker")
        ]
        for sheet in sheets
        if not sheet.get("hidden")
    }


def _unfolded(file: File) -> tuple[bytes, int]:
    """A run is changed only if it can be followed to its end, which shows that it lies in one piece in the file."""
    data, hidden, at, missed, struck = bytearray(file.data), 0, 0, False, False
    while start := _START.search(file.data, at):
        at, depth, bits = start.start(), 0, []
        while at + 4 <= len(data):
            kind, size = struct.unpack_from("<HH", data, at)
            at += 4
            if not kind or size > _LONGEST_RECORD or at + size > len(data):
                break
            place, mask = _HIDING_BITS.get((kind, size), (0, 0))
            if mask and data[at + place] & mask:
                bits.append((at + place, mask))
            hidden += kind == _BOUND_SHEET and size > 4 and data[at + 4] in (1, 2)
            struck = struck or (kind == _FONT and size > 2 and bool(data[at + 2] & _STRUCK))
            depth += (kind == _BOF) - (kind == _EOF and not size)
            at += size
            if not depth:
                for place, mask in bits:
                    data[place] &= ~mask
                bits = []
                break
        missed = missed or bool(bits)
    if missed:
        file.warn("Its hidden rows and columns were left out. Save it as XLSX to have them read.", "hidden_cells")
    if struck:
        file.warnings.append("Any struck-through text in it is read as if it stood. Save it as XLSX to leave that out.")
    return bytes(data), hidden
