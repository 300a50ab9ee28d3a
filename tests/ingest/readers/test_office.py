import office_oxide

from tests.ingest.readers.samples import PARAGRAPH, document, lines, outline, pages, zipped


def docx(folder, markdown):
    office_oxide.create_from_markdown(markdown, "docx", folder / "a.docx")
    return document("a.docx", (folder / "a.docx").read_bytes())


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


def test_an_open_document_is_read():
    spaces = " ".join(f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "text"))
    body = '<office:text><text:h text:outline-level="1">Tides</text:h><text:p>They turn.</text:p></office:text>'
    content = f"<office:document-content {spaces}><office:body>{body}</office:body></office:document-content>"
    doc = document("a.odt", zipped({"mimetype": "application/vnd.oasis.opendocument.text", "content.xml": content}))
    assert (doc.title, lines(doc)) == ("Tides", ["Tides", "They turn."])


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
