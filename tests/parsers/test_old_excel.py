import struct

from leadline.core.settings import Limits
from leadline.parsers.draft import File
from leadline.parsers.office.old_excel import prepared


def record(kind, body=b""):
    return struct.pack("<HH", kind, len(body)) + body


def run(kind, *records):
    return record(0x809, struct.pack("<HH12x", 0x600, kind)) + b"".join(records)


def worksheet(hidden):
    row = record(0x208, struct.pack("<12xI", 0x100 | 0x20 * hidden))
    columns = record(0x7D, struct.pack("<8xH2x", hidden))
    # This cell's place, row 520 and column 16, has the same bytes as the start of a row's record.
    cell = record(0x203, struct.pack("<HH", 520, 16) + b"\xff" * 14)
    return run(0x10, columns, row, cell)


def unfold(data):
    file = File(data, "a.xls", Limits())
    return prepared(file).data, file.warnings


def test_the_rows_and_columns_of_an_old_workbook_are_shown_and_nothing_else_changes():
    book = run(0x05, record(0x85, bytes([0, 0, 0, 0, 1, 0])), record(0x0A))
    data, [warning] = unfold(book + worksheet(True) + record(0x0A))
    assert data == book + worksheet(False) + record(0x0A)
    assert "hidden sheets (1)" in warning


def test_a_sheet_that_is_not_in_one_piece_is_left_alone_with_a_warning():
    broken = worksheet(True) + b"\xff" * 512
    data, [warning] = unfold(broken)
    assert data == broken and "Save it as XLSX" in warning
