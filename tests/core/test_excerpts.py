import pytest

from leadline import NotFoundError, UsageError, parsers
from leadline.core.excerpts import excerpt, outline
from leadline.core.records import Document, Page
from leadline.core.settings import Settings

TERMS = """# Terms

## 1. Fares

Pay on board.

### 1.1 Cars

Cars cost 30.

### Notes

Cash only.

## Article 12: `--refund` rules

Ask at the desk.

### Notes

Keep the ticket.

## 第三条 行李

限重二十公斤。
"""


@pytest.fixture
def terms():
    return parsers.read_bytes(TERMS.encode(), "/docs/terms.md", Settings()).documents[0]


def test_a_section_holds_those_under_it(terms):
    fares = outline("port", terms).sections[1]
    assert (fares.position, fares.level, fares.title) == (2, 2, "1. Fares")
    assert terms.text[fares.start : fares.end].split("\n\n")[-2:] == ["Notes", "Cash only."]


@pytest.mark.parametrize(
    ("name", "ending"),
    [
        ("fares", "Cash only."),
        ("Section 1", "Cash only."),
        ("1.1", "Cars cost 30."),
        ("12", "Keep the ticket."),
        ("--refund", "Keep the ticket."),
        ("Fares > Notes", "Cash only."),
        ("#6", "Keep the ticket."),
        ("第三条", "限重二十公斤。"),
    ],
)
def test_a_section_is_named_by_its_heading_number_path_or_position(terms, name, ending):
    found = excerpt("port", terms, name, None)
    assert found.text == terms.text[found.start : found.end] and found.text.endswith(ending)


def test_a_section_is_never_guessed(terms):
    with pytest.raises(UsageError, match=r"#4 Terms > 1\. Fares > Notes\n  #6 "):
        excerpt("port", terms, "Notes", None)
    for name in "2", "Boats", "":
        with pytest.raises(NotFoundError, match="has no section"):
            excerpt("port", terms, name, None)
    with pytest.raises(NotFoundError, match="has no pages"):
        excerpt("port", terms, None, 1)


def test_a_page_is_given_or_its_absence_explained():
    scan = Document(id="a", source="a", title="Scan", text="One.\nThree.", pages=(Page(1, 0, 4), Page(3, 5, 11)))
    assert excerpt("port", scan, None, 3).text == "Three."
    for page, why in (2, "has no text"), (4, "ends on page 3"):
        with pytest.raises(NotFoundError, match=why):
            excerpt("port", scan, None, page)
