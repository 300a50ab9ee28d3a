import io
import zipfile

import office_oxide
import pytest

from leadline.core.errors import ReadError
from tests.parsers.samples import PARAGRAPH, document, lines, outline, pages, reading, zipped


def docx(folder, markdown):
    office_oxide.create_from_markdown(markdown, "docx", folder / "a.docx")
    return document("a.docx", (folder / "a.docx").read_bytes())


def edited(data, *edits):
    with zipfile.ZipFile(io.BytesIO(data)) as package:
        files = {name: package.read(name).decode() for name in package.namelist()}
    for name, old, new in edits:
        assert old in files[name]
        files[name] = files[name].replace(old, new)
    return zipped(files)


def book(chapter):
    files = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container><rootfiles><rootfile full-path="book.opf"/></rootfiles></container>',
        "book.opf": '<package><manifest><item id="a" href="a.html" media-type="application/xhtml+xml"/></manifest>'
        '<spine><itemref idref="a"/></spine></package>',
        "a.html": chapter,
    }
    return document("a.epub", zipped(files))


def test_a_raised_number_does_not_join_the_figure_before_it_in_word(tmp_path):
    docx(tmp_path, "Load")
    up = '<w:r><w:rPr><w:vertAlign w:val="superscript"/><w:lang w:val="en-GB"/></w:rPr><w:t>{}</w:t></w:r>'
    runs = "".join(
        f"<w:r><w:t>{base}</w:t></w:r>{up.format(top)}" for base, top in [(10, 3), (",10", -6), (",1", "st")]
    )
    data = edited((tmp_path / "a.docx").read_bytes(), ("word/document.xml", "<w:body>", f"<w:body><w:p>{runs}</w:p>"))
    assert lines(document("a.docx", data)) == ["10³,10⁻⁶,1st", "Load"]


@pytest.mark.parametrize(
    ("properties", "text"),
    [
        ('<a:rPr baseline="30000" dirty="0"/>', "10³"),
        ('<a:rPr baseline="30000"><a:latin typeface="Arial"/></a:rPr>', "10³"),
        ('<a:rPr baseline="0"/>', "103"),
    ],
)
def test_a_raised_number_does_not_join_the_figure_before_it_on_a_slide(properties, text):
    deck = office_oxide.PptxWriter()
    deck.add_slide_text(deck.add_slide(), "10")
    edit = "ppt/slides/slide1.xml", "10</a:t></a:r>", f"10</a:t></a:r><a:r>{properties}<a:t>3</a:t></a:r>"
    assert document("a.pptx", edited(deck.to_bytes(), edit)).text == text


def test_a_word_file_keeps_headings_lists_and_tables(tmp_path):
    doc = docx(tmp_path, "# Port guide\n\n## Tides\n\n- rope\n- tar\n\n| Day | Tide |\n|--|--|\n| Mon | 4.1 |\n")
    assert lines(doc) == ["Port guide", "Tides", "- rope", "- tar", "Day | Tide", "Mon | 4.1"]
    assert (doc.title, outline(doc), doc.blocks[0].header) == (
        "Port guide",
        [(1, "Port guide"), (2, "Tides")],
        "Day | Tide",
    )


def test_bold_and_numbered_lines_head_a_file_without_heading_styles(tmp_path):
    doc = docx(tmp_path, f"{PARAGRAPH}\n\n**Fees**\n\n{PARAGRAPH}\n\n一、范围\n\n{PARAGRAPH}")
    assert outline(doc) == [(1, "Fees"), (2, "一、范围")]


def test_a_footnote_is_marked_and_kept():
    doc = document("a.rtf", r"{\rtf1 The fare rose.{\footnote By a tenth.}\par}")
    assert lines(doc) == ["The fare rose.[1]", "[1] By a tenth."]


def test_each_sheet_is_a_page_under_its_name():
    book = office_oxide.XlsxWriter()
    for name in ("Fares", "Fleet"):
        sheet = book.add_sheet(name)
        for row, cells in enumerate([("name", "count"), (name.lower(), 12)]):
            for column, value in enumerate(cells):
                book.set_cell(sheet, row, column, value)
    doc = document("a.xlsx", book.to_bytes())
    assert pages(doc) == {1: "Fares\n\nname | count\nfares | 12", 2: "Fleet\n\nname | count\nfleet | 12"}


def test_filtered_rows_and_folded_columns_are_read_and_a_hidden_sheet_is_reported():
    book = office_oxide.XlsxWriter()
    for name in ("Fares", "Scratch"):
        sheet = book.add_sheet(name)
        for row, cells in enumerate([("to", "fare"), ("Oban", 4), (name, 12)]):
            for column, value in enumerate(cells):
                book.set_cell(sheet, row, column, value)
    data = edited(
        book.to_bytes(),
        ("xl/worksheets/sheet1.xml", '<row r="2"', '<row r="2" hidden="1"'),
        ("xl/worksheets/sheet1.xml", "<sheetData>", '<cols><col min="2" max="2" hidden="true"/></cols><sheetData>'),
        ("xl/workbook.xml", 'name="Scratch"', 'name="Scratch" state="hidden"'),
    )
    found = reading("a.xlsx", data)
    assert lines(found.documents[0]) == ["Fares", "to | fare", "Oban | 4", "Fares | 12"]
    assert ["hidden sheets (1)" in warning for warning in found.warnings] == [True]


def test_slides_keep_their_numbers_past_an_empty_one():
    deck = office_oxide.PptxWriter()
    for title in ("Season review", None, "Fares"):
        slide = deck.add_slide()
        if title:
            deck.set_slide_title(slide, title)
            deck.add_slide_text(slide, "All went well.")
    doc = document("a.pptx", deck.to_bytes())
    assert pages(doc) == {1: "Season review\n\nAll went well.", 3: "Fares\n\nAll went well."}
    assert doc.title == "Season review"


def open_document(kind, body):
    names = ("office", "text", "table", "drawing", "presentation")
    spaces = " ".join(f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in names)
    body = f"<office:body><office:{kind}>{body}</office:{kind}></office:body>"
    content = f"<office:document-content {spaces}>{body}</office:document-content>"
    return zipped({"mimetype": f"application/vnd.oasis.opendocument.{kind}", "content.xml": content})


def open_table(name, *rows):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    body = "".join(f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>" for row in rows)
    return f'<table:table table:name="{name}">{body}</table:table>'


def test_an_open_document_is_read():
    body = '<text:h text:outline-level="1">Tides</text:h><text:p>They turn.</text:p>'
    doc = document("a.odt", open_document("text", body))
    assert (doc.title, lines(doc)) == ("Tides", ["Tides", "They turn."])


def test_an_open_spreadsheet_has_a_page_for_each_sheet():
    body = open_table("Fares", ("to", "fare"), ("Oban", 4)) + open_table("Fleet", ("ship", "tons"), ("Iona", 70))
    doc = document("a.ods", open_document("spreadsheet", body))
    assert pages(doc) == {1: "Fares\n\nto | fare\nOban | 4", 2: "Fleet\n\nship | tons\nIona | 70"}


def test_an_open_presentation_keeps_its_text_notes_and_tables():
    text = "<drawing:text-box><text:p>{}</text:p></drawing:text-box>"
    box = '<drawing:frame presentation:class="{}">' + text + "</drawing:frame>"
    first = box.format("title", "Review") + f"<presentation:notes>{box.format('notes', 'Smile.')}</presentation:notes>"
    second = f"<drawing:frame>{open_table('t', ('to', 'fare'), ('Oban', 4))}</drawing:frame>"
    body = "".join(f"<drawing:page>{slide}</drawing:page>" for slide in (first, second))
    assert lines(document("a.odp", open_document("presentation", body))) == [
        "Review",
        "Smile.",
        "to | fare",
        "Oban | 4",
    ]


def test_comma_separated_values_named_as_a_workbook_are_read():
    assert lines(document("a.xls", "to,fare\nOban,4\n")) == ["to | fare", "Oban | 4"]


def test_the_xml_of_office_2003_is_read():
    cell = "<Cell{}><Data>{}</Data></Cell>".format
    rows = [cell("", "to") + cell("", "via") + cell("", "fare"), cell("", "Oban") + cell(' Index="3"', 4)]
    rows = "".join(f"<Row>{row}</Row>" for row in rows)
    workbook = f'<?xml version="1.0"?><Workbook><Worksheet Name="Fares"><Table>{rows}</Table></Worksheet></Workbook>'
    assert lines(document("a.xls", workbook)) == ["Fares", "to | via | fare", "Oban | | 4"]
    letter = (
        '<w:wordDocument xmlns:w="w"><w:body><w:p><w:r><w:t>Fares rise.</w:t></w:r></w:p></w:body></w:wordDocument>'
    )
    assert document("a.doc", letter).text == "Fares rise."
    with pytest.raises(ReadError, match="damaged"):
        document("a.xls", workbook[:-9])


def test_an_ebook_is_read_in_the_order_of_its_spine():
    items = "".join(f'<item id="{name}" href="{name}.xhtml" media-type="application/xhtml+xml"/>' for name in "ab")
    package = (
        '<package xmlns="http://www.idpf.org/2007/opf"><metadata xmlns:dc="http://purl.org/dc/elements/1.1/">'
        f"<dc:title>Rope &amp; Tar</dc:title></metadata><manifest>{items}</manifest>"
        '<spine><itemref idref="b"/><itemref idref="a"/></spine></package>'
    )
    files = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container><rootfiles><rootfile full-path="book.opf"/></rootfiles></container>',
        "book.opf": package,
        "a.xhtml": "<html><body><p>Second.</p></body></html>",
        "b.xhtml": "<html><body><p>First.</p></body></html>",
    }
    doc = document("a.epub", zipped(files))
    assert (doc.title, lines(doc)[-2:]) == ("Rope & Tar", ["First.", "Second."])


def test_nested_items_are_indented(tmp_path):
    assert lines(docx(tmp_path, "- Ships\n  - Iona\n- Crew\n")) == ["- Ships", "  - Iona", "- Crew"]


@pytest.mark.parametrize(
    "chapter",
    [
        "<html><head><title/></head><body><div>渡轮&nbsp;十点开。</div><div>Fares rise.</div></body></html>".encode(),
        "<html><meta charset=gbk><body><p><ruby>渡<rt>dù</rt></ruby>轮 十点开。<p>Fares rise.".encode("gbk"),
    ],
)
def test_a_chapter_that_is_careless_html_is_read_whole(chapter):
    assert lines(book(chapter)) == ["渡轮 十点开。", "Fares rise."]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("<pre><![CDATA[if (a < b && c > d)]]><br/>go();</pre>", ["if (a < b && c > d)", "go();"]),
        ("<!-- <![CDATA[ --><p>Fares rise.</p>", ["Fares rise."]),
        ("<p>Fares\x0crise.</p><div class='unseen'>Page 4</div>", ["Fares rise."]),
        ("<p>Built in 1952<a epub:type='noteref' href='#n'>3</a></p>", ["Built in 1952³"]),
    ],
)
def test_mending_a_chapter_keeps_what_its_xml_means(body, expected):
    doctype = '<!DOCTYPE html [<!ENTITY nbsp "&#160;">]>'
    head = "<head><title>One</title><style>div.unseen {display: none}</style></head>"
    assert lines(book(f"{doctype}<html>{head}<body>{body}</body></html>")) == expected
