"""Workbooks. `marked.xls` and `marked.ods` are LibreOffice's copies of `marked.xlsx`, and the XLSB is made here."""

import re
import struct
from pathlib import Path

import pytest

from leadline.core.errors import ReadError
from tests.parsers.samples import document, lines, reading, zipped

CASES = Path(__file__).parent / "cases"
PLAIN, STRUCK, RAISED, SYMBOL = range(4)
SHOWN = [
    "Page header: Harbour tariff 7",
    "Fares",
    "Port | Was | Now | Load",
    "Oban | | 12 | 10³ t",
    "Uig | | thirty | 103 t",
    "码头 | | free | 25 μg",
    "Mull | 7 | α | 9",
]


def record(kind, *pieces):
    body = b"".join(pieces)
    return b"".join(bytes([n] if n < 128 else [n % 128 + 128, n // 128]) for n in (kind, len(body))) + body


def group(kind, records, *pieces):
    return record(kind, *pieces) + b"".join(records) + record(kind + 1)


def numbers(*values):
    return struct.pack(f"<{len(values)}I", *values)


def text(value):
    return numbers(len(value)) + value.encode("utf-16-le")


def rich(value, *changes):
    return b"\1" + text(value) + numbers(len(changes)) + b"".join(struct.pack("<HH", *each) for each in changes)


def font(name="Calibri", flags=0, script=0):
    return record(43, struct.pack("<4H13x", 220, flags, 400, script), text(name))


def links(*targets):
    kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    each = (f'<Relationship Id="r{n}" Type="{kinds}/{kind}" Target="{to}"/>' for n, (kind, to) in enumerate(targets))
    return f'<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">{"".join(each)}</Relationships>'


def xlsb():
    strings = []

    def cell(column, value):
        value, style = value if isinstance(value, tuple) else (value, PLAIN)
        if isinstance(value, int):
            return record(5, numbers(column, style), struct.pack("<d", value))
        strings.append(record(19, b"\0" + text(value) if isinstance(value, str) else value))
        return record(7, numbers(column, style, len(strings) - 1))

    table = [
        ["Port", "Was", "Now", "Load"],
        ["Oban", (41, STRUCK), 12, rich("103 t", (2, RAISED), (3, PLAIN))],
        ["Uig", ("free", STRUCK), (rich("ninety thirty", (7, PLAIN)), STRUCK), "103 t"],
        ["码头", (82, STRUCK), "free", rich("25 mg", (3, SYMBOL), (4, PLAIN))],
        ["Mull", 7, ("a", SYMBOL), 9],
        [("Iona " * 40, STRUCK), (1, STRUCK)],
    ]
    rows = [
        record(0, struct.pack("<IIHxB5x", n, 0, 300, 0x10 * (n == 4))) + b"".join(map(cell, range(4), row))
        for n, row in enumerate(table)
    ]
    hidden_column = group(390, [record(60, numbers(3, 3, 2000, 0), b"\1\0")])
    printed = group(479, [], bytes(2), text("&CHarbour tariff 7"), b"\xff" * 20)
    fonts = [font(), font(flags=8), font(script=1), font("Symbol")]
    styles = [record(47, struct.pack("<3H10x", 0, 0, n)) for n in range(4)]
    sheets = [record(156, numbers(n, n + 1), text(f"r{n}"), text(name)) for n, name in enumerate(["Fares", "Old"])]
    note = group(635, [record(637, rich("Until June"))], numbers(0, 1, 1, 2, 2), bytes(16))
    return zipped(
        {
            "[Content_Types].xml": '<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">'
            '<Default Extension="bin" ContentType="application/vnd.ms-excel.sheet.binary.macroEnabled.main"/></Types>',
            "_rels/.rels": links(("officeDocument", "xl/workbook.bin")),
            "xl/_rels/workbook.bin.rels": links(
                *[("worksheet", f"worksheets/sheet{n}.bin") for n in (1, 2)],
                *[(name, f"{name}.bin") for name in ("styles", "sharedStrings")],
            ),
            "xl/workbook.bin": group(131, [group(143, sheets)]),
            "xl/styles.bin": group(
                278, [group(611, fonts, numbers(4)), group(626, styles[:1], numbers(1)), group(617, styles, numbers(4))]
            ),
            "xl/sharedStrings.bin": group(159, strings, numbers(len(strings), len(strings))),
            "xl/worksheets/sheet1.bin": group(129, [hidden_column, group(145, rows), printed]),
            "xl/worksheets/sheet2.bin": group(129, [group(145, rows[:1])]),
            "xl/worksheets/_rels/sheet1.bin.rels": links(("comments", "../comments1.bin")),
            "xl/comments1.bin": group(628, [group(630, [record(632, text("Ann"))]), group(633, [note])]),
        }
    )


@pytest.mark.parametrize("form", ["xlsx", "xls", "xlsb"])
def test_every_format_shows_hidden_cells_symbols_and_powers_and_nothing_that_is_struck(form):
    found = reading(f"a.{form}", xlsb() if form == "xlsb" else (CASES / f"marked.{form}").read_bytes())
    *shown, note = lines(found.documents[0])
    assert shown[: len(SHOWN)] == SHOWN and "Iona" not in found.documents[0].text
    assert note == f"Comment{' by Ann' * (form != 'xls')} on C2 (Oban): Until June"
    assert sorted(warning[:26] for warning in found.warnings) == [
        "It has hidden sheets (1), ",
        "Its struck-through text is",
    ]


def test_an_open_workbook_leaves_out_its_hidden_sheet_and_shows_a_cells_symbols():
    found = reading("a.ods", (CASES / "marked.ods").read_bytes())
    assert lines(found.documents[0])[:6] == SHOWN[1:] and "secret" not in found.documents[0].text
    assert "hidden sheets (1)" in found.warnings[0]


def test_a_copied_workbook_keeps_its_number_formats_and_merged_cells():
    assert lines(document("a.xls", (CASES / "marked.xls").read_bytes()))[len(SHOWN) : -1] == [
        "Skye | 2024-03-09 | 12.5% | 1,200.00 kg",
        "Skye | TRUE | #DIV/0! | =1+1",
    ]


def test_a_workbook_whose_fonts_cannot_be_read_gives_its_cells_and_a_warning():
    data = (CASES / "marked.xls").read_bytes()
    found = reading("a.xls", re.sub(rb"(?s)\x31\0(?=.\0\xdc\0)", b"\x31\1", data))  # No record of a font is left.
    assert "Oban | 41" in found.documents[0].text
    assert ["struck-through" in warning for warning in found.warnings] == [True]


def test_a_binary_workbook_that_is_cut_short_is_refused():
    with pytest.raises(ReadError, match="damaged"):
        reading("a.xlsb", zipped({"xl/styles.bin": record(43, b"\0")}, onto=xlsb()))
