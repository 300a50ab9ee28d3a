import office_oxide
import pytest

from tests.parsers.samples import document, zipped

CORE = """<cp:coreProperties xmlns:cp="cp" xmlns:dc="dc" xmlns:dcterms="dcterms"><dc:title>Dues</dc:title>
<dc:creator>{}</dc:creator><dcterms:created>2019-01-01T00:00:00Z</dcterms:created>
<dcterms:modified>2024-03-09T10:00:00Z</dcterms:modified></cp:coreProperties>"""


def workbook(author):
    book = office_oxide.XlsxWriter()
    book.set_cell(book.add_sheet("Dues"), 0, 0, "They rise.")
    return zipped({"docProps/core.xml": CORE.format(author)}, onto=book.to_bytes())


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.xlsx", workbook("Zoë Lee")),
        ("a.rtf", r"{\rtf1\ansicpg1252{\info{\title Dues}{\author Zo\'eb Lee}{\revtim\yr2024\mo3\dy9}}They rise.}"),
        (
            "a.html",
            "<title>Dues</title><meta name=author content='Zoë Lee'><meta name=date content=2024/3/9>They rise.",
        ),
        ("a.md", "---\ntitle: Dues\nauthor: Zoë Lee\ndate: 2024-03-09\n---\nThey rise."),
        ("a.eml", "From: Zoë Lee <z@example.org>\nSubject: Dues\nDate: 9 Mar 2024 10:00 +0000\n\nThey rise."),
    ],
    ids=lambda value: value[:6],
)
def test_a_document_has_its_title_author_and_date(name, content):
    doc = document(name, content)
    assert (doc.title, doc.metadata["author"], doc.metadata["date"]) == ("Dues", "Zoë Lee", "2024-03-09")


@pytest.mark.parametrize("name", ["Microsoft Office User", "(anonymous)"])
def test_an_accounts_default_name_is_no_author(name):
    assert document("a.xlsx", workbook(name)).metadata == {"date": "2024-03-09"}
