"""A table's cells, from each kind of file to the rows of a hit."""

import csv
import io

from hypothesis import given
from hypothesis import strategies as st

from leadline.core.records import Cell, Hit, Table
from leadline.core.tables import rows
from leadline.index.old_tables import with_grid, with_grids
from tests.parsers.samples import at, document, hits, pdf, zipped


def named(name, content):
    return [{each.name: each.text for each in row.values} for hit in hits(name, content) for row in rows(hit)]


def written(table):
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(table)
    return f"sep=,\n{text.getvalue()}"


@given(st.lists(st.lists(st.text("a1| \u200b港ﬁ", max_size=6), min_size=2, max_size=2), min_size=1, max_size=4))
def test_a_cell_stays_under_its_column_whatever_it_holds(middles):
    table = [["Ship", "Days", "Notes", "Port"], *(["Tern", *middle, "Oban"] for middle in middles)]
    tidy = [[" ".join(cell.replace("\u200b", "").replace("ﬁ", "fi").split()) for cell in row] for row in table[1:]]
    expected = [{name: cell for name, cell in zip(table[0], row, strict=True) if cell} for row in tidy]
    assert named("a.csv", written(table)) == expected


def test_every_chunk_of_a_long_table_has_its_own_rows_and_all_the_names():
    content = written([["Ship", "Tonnes"], *([f"Tern {n}", n] for n in range(300))])
    first, *rest = hits("a.csv", content)
    assert rest and len(first.table.header) == 1 and not any(hit.table.header for hit in rest)
    assert named("a.csv", content) == [{"Ship": f"Tern {n}", "Tonnes": str(n)} for n in range(300)]


def test_a_row_too_long_for_one_chunk_keeps_its_columns():
    found = named("a.csv", written([["Ship", "Log", "Port"], ["Tern", "The tide turned. " * 1000, "Oban"]]))
    assert sum(row.get("Log", "").count("tide") for row in found) == 1000
    assert found[-1]["Port"] == "Oban"


def test_stacked_headers_name_the_columns_that_they_span_and_a_spanning_cell_is_marked():
    page = """<table><thead><tr><td rowspan=2>Port<td colspan=2>Summer<td colspan=2>Winter
        <tr><td>Ship<td>Day<td>Ship<td>Day</thead>
        <tr><td rowspan=2>Oban<td>Tern<td>Mon<td>Puffin<td>Tue<tr><td>Gull<td>Wed<td colspan=2>None</table>"""
    [hit] = hits("a.html", page)
    assert hit.table.columns == ("Port", "Summer Ship", "Summer Day", "Winter Ship", "Winter Day")
    assert len(hit.table.header) == 2
    assert [[(each.text, each.cell.columns, each.cell.rows) for each in row.values] for row in rows(hit)] == [
        [("Oban", 1, 2), *((text, 1, 1) for text in ("Tern", "Mon", "Puffin", "Tue"))],
        [("Oban", 1, 0), ("Gull", 1, 1), ("Wed", 1, 1), ("None", 2, 1)],
    ]


def test_a_word_file_s_header_rows_and_spans_are_kept():
    def row(*cells, mark=""):
        texts = (f"<w:tc><w:tcPr>{span}</w:tcPr><w:p><w:r><w:t>{text}</w:t></w:r></w:p></w:tc>" for text, span in cells)
        return f"<w:tr><w:trPr>{mark}</w:trPr>{''.join(texts)}</w:tr>"

    wide, top, below = '<w:gridSpan w:val="2"/>', '<w:vMerge w:val="restart"/>', "<w:vMerge/>"
    table = (
        row(("Port", top), ("Summer", wide), mark="<w:tblHeader/>")
        + row(("", below), ("Ship", ""), ("Day", ""), mark="<w:tblHeader/>")
        + row(("Oban", ""), ("Tern", ""), ("Mon", ""))
    )
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    body = f'<w:document xmlns:w="{space}"><w:body><w:tbl>{table}</w:tbl></w:body></w:document>'
    assert named("a.docx", zipped({"word/document.xml": body})) == [
        {"Port": "Oban", "Summer Ship": "Tern", "Summer Day": "Mon"}
    ]


def test_a_form_with_its_headers_down_the_side_has_no_header_row():
    [hit] = hits("a.html", "<table><tr><th>Built<td>1931<tr><th>Port<td>Oban</table>")
    assert [[each.text for each in row.values] for row in rows(hit)] == [["Built", "1931"], ["Port", "Oban"]]
    assert hit.table.columns == ()


def test_a_pdf_s_table_keeps_its_names_on_the_next_page():
    def page(*table):
        return [at(50 + 120 * x, 60 + 16 * y, text) for y, row in enumerate(table) for x, text in enumerate(row)]

    content = pdf(page(("Port", "Tide"), ("Oban", "4.1"), ("Uig", "3.9")), page(("Mull", "2.8"), ("Eigg", "3.1")))
    tides = {"Oban": "4.1", "Uig": "3.9", "Mull": "2.8", "Eigg": "3.1"}
    assert named("a.pdf", content) == [{"Port": port, "Tide": tide} for port, tide in tides.items()]


def test_neither_a_title_among_the_rows_nor_a_row_wider_than_the_header_is_named():
    [hit] = hits("a.csv", "Ship,Tonnes\nTern,4\nRetired\nGull,5\nPuffin,1,200\n")
    assert [any(each.name for each in row.values) for row in rows(hit)] == [True, False, True, False]


def test_a_table_with_no_grid_gives_its_lines_whole_and_prose_gives_no_rows():
    hit = Hit(id="a", text="Ship | Port\nTern | Oban", kind="table", context="Ship | Port", start=100)
    assert [(row.start, row.end, row.values[0].text) for row in rows(hit)] == [(112, 123, "Tern | Oban")]
    assert list(rows(hit.replace(kind="prose"))) == []


def test_a_cell_is_a_list_of_numbers_in_json():
    table = Table(("Ship",), rows=((Cell(0, 5, 9), Cell(1, 12, 16, columns=2)),))
    assert table.to_json() == '{"columns":["Ship"],"header":[],"rows":[[[0,5,9,1,1],[1,12,16,2,1]]]}'


def test_the_grid_that_the_first_format_lacked_is_recovered_from_its_text():
    content = "# Port\n## Empty\n## Fares\n|Route|Days|Fare|\n|-|-|-|\n|North|Mon\\|Wed|12|\n|South||8|"
    parsed, [hit] = document("a.md", content), hits("a.md", content)
    assert with_grids(parsed.replace(blocks=tuple(block.replace(table=None) for block in parsed.blocks))) == parsed
    assert with_grid(hit.replace(table=None)) == hit
    # That format wrote one bar for an empty first cell.
    [row] = rows(with_grid(hit.replace(table=None, text="| Sun | 9")))
    assert [(value.name, value.text) for value in row.values] == [("Days", "Sun"), ("Fare", "9")]
