"""Comments, margins, symbols and forms. The `noted` files are a page, a sheet and slides from LibreOffice."""

from pathlib import Path

import office_oxide
import pytest

from tests.parsers.samples import document, lines, pages, reading
from tests.parsers.test_office import edited

CASES = Path(__file__).parent / "cases"


def case(name):
    return reading(name, (CASES / name).read_bytes())


def text(name):
    return lines(case(name).documents[0])


@pytest.mark.parametrize("form", ["docx", "odt", "rtf", "doc"])
def test_a_page_has_its_margins_once_its_comment_apart_and_its_symbols(form):
    found = text(f"noted.{form}")
    assert found[:3] == ["Page header: Procedure HB-41", "Page footer: Valid until May 2031", "Work starts in May."]
    assert "Store 25 μg at −18 °C." in found
    assert found[-1 if form == "doc" else 3] == f"Comment{' by Ann' * (form != 'rtf')}: Moved to June, 码头."


@pytest.mark.parametrize("form", ["docx", "odt", "rtf", "doc"])
def test_a_word_processors_file_has_its_properties(form):
    [doc] = case(f"noted.{form}").documents
    assert (doc.title, doc.metadata) == ("港口 Plan", {"author": "Zoë Lee", "date": "2024-03-09"})


@pytest.mark.parametrize("form", ["docx", "odt"])
def test_text_in_the_style_of_code_gets_backticks(form):
    assert text(f"noted.{form}")[-1] == "Run `pump.start()` first."


@pytest.mark.parametrize("name", ["word-form.docx", "word-form.doc", "form.odt"])
def test_a_forms_choices_stand_beside_their_labels(name):
    assert text(name)[2:] == ["Service: Chilled overnight", "☑ Tail lift needed", "☐ Hazardous goods"]


def test_an_old_form_that_cannot_be_followed_says_what_may_be_missing():
    data = (CASES / "word-form.doc").read_bytes().replace("Data".encode("utf-16-le"), "Gone".encode("utf-16-le"))
    found = reading("a.doc", data)
    assert "Marlpit Ceramics" in found.documents[0].text and "choices" in found.warnings[0]


def test_a_symbol_that_word_inserted_in_an_old_file_is_read():
    """Word writes a bracket, with the symbol among its properties. LibreOffice wrote this file, and does not."""
    data = (CASES / "symbol-font.doc").read_bytes().replace(b"-\xf01\x008\0", b"(\x001\x008\0")
    fonts = b"\x50\x4a\5\0\x5e\x4a\5\0\x4f\x4a\1\0\x51\x4a\1\0"
    symbol = b"\x09\x6a\x01\0\x2d\xf0" + b"\x55\x08\x01" + b"\x35\x08\0" + fonts[:4]
    assert "Store the vials at −18 °C until" in document("a.doc", data.replace(fonts, symbol)).text


def test_an_inserted_symbol_is_read():
    assert text("symbol-font.docx")[1] == "Store the vials at −18 °C until the day of use."


@pytest.mark.parametrize(
    ("rtf", "expected"),
    [
        (r"{\header\trowd\cellx1\cellx2\intbl Acme\cell HB-41\cell\row}Go", "Page header: Acme HB-41\n\nGo"),
        (r"25 {\f3\fs24 m}g, {\f3 \'b3} 3", "25 μg, ≥ 3"),
        (r'{\field{\*\fldinst SYMBOL 45 \\f "Symbol" \\s 12}{\fldrslt\f3}}18', "−18"),
        (r"{\field{\*\fldinst{ FORMCHECKBOX }{\*\formfield{\fftype1\ffres25\ffdefres1}}}{\fldrslt}} Iced", "☑ Iced"),
        (r"To {\field{\*\fldinst FORMDROPDOWN {\*\formfield{\ffres1{\*\ffl Uig}{\*\ffl Oban}}}}{\fldrslt}}", "To Oban"),
    ],
)
def test_rich_text_has_its_symbols_and_choices(rtf, expected):
    assert (
        document("a.rtf", r"{\rtf1{\fonttbl{\f0 Arial;}{\f3\fcharset2 Symbol;}}\f0 " + rtf + r"\par}").text == expected
    )


def test_a_page_saved_from_word_has_its_symbols():
    page = "<p>25 <font face=Symbol>m</font>g at <span style='font-family:Symbol'>-</span>18"
    assert document("a.html", page).text == "25 μg at −18"


@pytest.mark.parametrize(("form", "place"), [("xlsx", "B2 (Oban)"), ("xls", "B2 (Oban)"), ("ods", "Oban")])
def test_a_sheet_has_its_name_and_its_notes_and_nothing_that_is_struck(form, place):
    rows = ["to | fare", "Oban | 4", "Mull", "Iona | 12", "Skye | 10³"]
    assert text(f"noted.{form}") == ["Fares 2024", *rows, f"Comment by Ann on {place}: Rises in June."]
    assert case(f"noted.{form}").warnings == ("Its struck-through text is left out.",)


@pytest.mark.parametrize("form", ["pptx", "odp"])
def test_slides_have_numbers_symbols_and_comments(form):
    assert pages(case(f"noted.{form}").documents[0]) == {
        1: "Store 25 μg for 12 euros.\n\nComment by Ann: Moved to June.",
        2: "Second\n\nto | fare\nOban | 4",
    }


def test_a_font_that_a_slide_names_for_symbols_does_not_change_its_letters():
    deck = office_oxide.PptxWriter()
    deck.add_slide_text(deck.add_slide(), "Mix")
    run = '<a:r><a:rPr><a:sym typeface="Symbol"/></a:rPr><a:t> some \uf06dg</a:t></a:r>'
    data = edited(deck.to_bytes(), ("ppt/slides/slide1.xml", "</a:r>", f"</a:r>{run}"))
    assert document("a.pptx", data).text == "Mix some μg"


@pytest.mark.parametrize("saved", ["<v></v>", "<v>0</v>"])
def test_formulas_without_saved_values_are_computed(saved):
    data = edited((CASES / "uncached-formulas.xlsx").read_bytes(), ("xl/worksheets/sheet1.xml", "<v></v>", saved))
    found = reading("a.xlsx", data)
    assert (lines(found.documents[0])[-2:], found.warnings) == (["Latch | 9 | 61 | 549", "Total | | | 871"], ())


def test_a_formula_that_cannot_be_computed_is_reported():
    data = edited((CASES / "uncached-formulas.xlsx").read_bytes(), ("xl/worksheets/sheet1.xml", "SUM(", "OWNMACRO("))
    assert ["could not be computed" in warning for warning in reading("a.xlsx", data).warnings] == [True]
