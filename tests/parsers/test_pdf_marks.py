"""What a PDF shows besides its running text, and what it draws in another order than it is read."""

import textwrap

import pytest

from tests.parsers.samples import PARAGRAPH, at, column, document, lines, outline, pdf, reading

WRAPPED = textwrap.wrap(PARAGRAPH, 60)
NOTICE = at(50, 100, "Give ninety thirty days of notice.")
NINETY = "/Rect[80 697 116 709]/QuadPoints[80 709 116 709 80 697 116 697]"


def read(*contents, **options):
    return document("report.pdf", pdf(*contents, **options))


@pytest.mark.parametrize(
    ("drawn", "annotations"),
    [("80 703 m 116 703 l S", []), ("", [f"/Subtype/StrikeOut{NINETY}"])],
    ids=["rule", "mark"],
)
def test_struck_words_are_left_out_with_a_warning(drawn, annotations):
    found = reading("a.pdf", pdf([NOTICE, drawn], annotations=annotations))
    assert found.documents[0].text == "Give thirty days of notice."
    assert "struck" in found.warnings[0]


@pytest.mark.parametrize(
    "drawn",
    [[NOTICE, "80 698 m 116 698 l S"], [NOTICE, "10 703 m 590 703 l S"], ["1 G 80 703 m 116 703 l S", NOTICE]],
    ids=["underline", "gridline", "unseen"],
)
def test_other_lines_strike_nothing(drawn):
    assert "ninety" in read(drawn).text


def test_a_comment_is_marked_as_one():
    doc = read([NOTICE], annotations=[f"/Subtype/Highlight{NINETY}/T(Ann)/Contents(Too long.)"])
    assert lines(doc) == ["Give ninety thirty days of notice.", "Comment by Ann on “ninety”: Too long."]


def test_the_values_of_a_form_stand_beside_their_labels():
    labels = [at(50, 100, "Ship:"), at(50, 200, "Home port"), at(70, 300, "Carries cargo"), at(50, 400, "PIN:")]
    fields = [
        "/FT/Tx/T(a)/V(Hebe)/Rect[120 695 300 712]",
        "/FT/Tx/T(b)/V(Oban)/Rect[50 578 300 596]",
        "/FT/Btn/T(c)/V/Yes/AS/Yes/AP<</N<</Yes 6 0 R>>>>/Rect[50 498 62 510]",
        "/FT/Tx/T(d)/Ff 8192/V(1234)/Rect[120 395 300 412]",
        "/FT/Tx/T(e)/TU(Master)/V(Ann Lee)/Rect[50 200 300 218]",
    ]
    doc = read(labels, annotations=[f"/Subtype/Widget{field}" for field in fields])
    assert lines(doc) == ["Ship: Hebe", "Home port: Oban", "☑ Carries cargo", "PIN:", "Master: Ann Lee"]


def test_symbols_become_the_characters_that_they_draw():
    assert (
        read([at(50, 100, "At"), at(68, 100, "-", font="S"), at(74, 100, "20, 5"), at(110, 100, "m", font="S")]).text
        == "At −20, 5 μ"
    )


def test_hebrew_is_read_from_the_right_and_its_numbers_from_the_left():
    assert read([at(300, 100, "dc 240 cba", font="H")]).text == "אבג 240 גד"


def test_line_numbers_are_left_out():
    page = [
        op for n, text in enumerate(WRAPPED) for op in (at(20, 100 + 12 * n, str(n + 8)), at(50, 100 + 12 * n, text))
    ]
    assert read(page).text == PARAGRAPH


def test_the_ranks_in_a_table_are_no_line_numbers():
    ports = ["Oban", "Mull", "Iona", "Skye", "Rum"]
    page = [
        at(x, 100 + 14 * n, text)
        for n, port in enumerate(ports)
        for x, text in [(20, f"{n + 1}"), (60, port), (200, "7")]
    ]
    assert "3 | Iona | 7" in read(page).text


def test_a_watermark_cuts_no_sentence_and_is_said_once():
    mark = "BT /B 50 Tf 0.7 0.7 -0.7 0.7 150 300 Tm (INTERNAL COPY) Tj ET"
    doc = read([*column(50, 600, WRAPPED[:3]), mark], [mark, *column(50, 100, WRAPPED[3:])])
    assert lines(doc) == ["Page stamp: INTERNAL COPY", PARAGRAPH]


def test_a_numbered_division_outranks_bold_lines_and_a_cover_heads_nothing_later():
    def section(*titles):
        return [*(at(50, 60 + 24 * n, title, font="B") for n, title in enumerate(titles)), *column(50, 110, WRAPPED)]

    cover = [at(50, 40, "Port report", 24), at(50, 80, "Harbour Board", 16), *column(50, 110, WRAPPED)]
    pages = [section("Item 1. Ships", "Ferries"), section("Tugs"), section("Item 2. Fees"), section("Item 3. Staff")]
    assert outline(read(cover, *pages))[2:6] == [(2, "Item 1. Ships"), (3, "Ferries"), (3, "Tugs"), (2, "Item 2. Fees")]
