"""A workbook is often saved with a filter on or a group folded, and its parser would leave those cells out."""

import re
import struct

from leadline.parsers.draft import File
from leadline.parsers.repacking import repacked, unpacked

_WORKBOOK = re.compile(r"xl/workbook\.xml")
_SHEET = re.compile(r"xl/worksheets/[^/]+\.xml")
_HIDDEN_CELLS = re.compile(rb"""(<(?:\w+:)?(?:row|col)\b[^<>]*?)\shidden=["'](?:1|true)["']""")
_HIDDEN_SHEET = re.compile(rb"""<(?:\w+:)?sheet\b[^<>]*\sstate=["'](?:hidden|veryHidden)""")

# XLS is a run of records, each a type and a length. These open the workbook's own run, and each worksheet's.
_START = re.compile(rb"\x09\x08\x10\x00\x00\x06[\x05\x10]\x00")
_BOF, _EOF, _BOUND_SHEET = 0x809, 0x0A, 0x85
_LONGEST_RECORD = 8224
_HIDING_BITS = {(0x208, 16): (12, 0x20), (0x7D, 12): (8, 0x01)}
"""For the record of a row and that of some columns, the place and the mask of the bit that hides them."""


def unfolded(file: File) -> bytes:
    """An XLSX or XLS file with every row and column shown. Hidden sheets stay hidden, with a warning."""
    data, hidden = _zipped(file.data) if file.data.startswith(b"PK") else _binary(file)
    if hidden:
        file.warn(
            f"It has hidden sheets ({hidden}), which were left out. Unhide them to have them read.", "hidden_cells"
        )
    return data


def _zipped(data: bytes) -> tuple[bytes, int]:
    def shown(sheet: bytes) -> bytes:
        return _HIDDEN_CELLS.sub(rb"\1", sheet) if b"hidden=" in sheet else sheet

    return repacked(data, _SHEET, shown), len(_HIDDEN_SHEET.findall(unpacked(data, _WORKBOOK)))


def _binary(file: File) -> tuple[bytes, int]:
    """A run is changed only if it can be followed to its end, which shows that it lies in one piece in the file."""
    data, hidden, at, missed = bytearray(file.data), 0, 0, False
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
    return bytes(data), hidden
