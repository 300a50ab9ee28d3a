import textwrap

import office_oxide
import pytest

from tests.parsers.samples import PARAGRAPH, SENTENCES, at, column, document, hits, lines, outline, pdf

TITLES = ["1. Grant of Mooring Rights.", "2. Governing law.", "3. Term."]
CLAUSES = [f"{title} {PARAGRAPH}" for title in TITLES]


def wrapped(*paragraphs):
    return "\n\n".join(textwrap.fill(paragraph, 70, drop_whitespace=True) for paragraph in paragraphs)


def word(folder):
    office_oxide.create_from_markdown("\n\n".join(CLAUSES), "docx", folder / "a.docx")
    return (folder / "a.docx").read_bytes()


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("a.txt", lambda _: wrapped(*CLAUSES)),
        ("a.md", lambda _: "\n\n".join(f"{title[:3]}**{title[3:]}** {PARAGRAPH}" for title in TITLES)),
        ("a.html", lambda _: "<ol>" + "".join(f"<li>{clause[3:]}</li>" for clause in CLAUSES)),
        ("a.docx", word),
        ("a.pdf", lambda _: pdf([op for n in range(3) for op in column(50, 99 * n + 99, textwrap.wrap(CLAUSES[n]))])),
    ],
)
def test_a_run_in_heading_heads_its_clause_in_every_format(name, make, tmp_path):
    assert [(hit.headings, hit.text) for hit in hits(name, make(tmp_path))] == [((t,), PARAGRAPH) for t in TITLES]


def test_subclauses_nest_and_one_without_a_title_is_not_cited_under_its_neighbour():
    rows = ["1. Fees", f"1.1 Harbour Dues. {SENTENCES}", f"1.2 {SENTENCES}", f"1.3 Late Payment. {SENTENCES}"]
    doc = document("a.txt", wrapped(*rows, f"2. Term. {PARAGRAPH}"))
    assert outline(doc) == [
        (1, "1. Fees"),
        (2, "1.1 Harbour Dues."),
        (2, "1.2"),
        (2, "1.3 Late Payment."),
        (1, "2. Term."),
    ]


def test_long_clauses_without_titles_are_headed_by_their_numbers_beside_the_preamble():
    clauses = [f"{n}. {PARAGRAPH} {PARAGRAPH}" for n in range(5)]
    doc = document("a.txt", wrapped("Preamble", PARAGRAPH, *clauses))
    assert outline(doc) == [(1, "Preamble"), *((1, f"{n}.") for n in range(5))]


def test_chinese_clauses_have_headings():
    body = "守塔人应当记录每一艘进港的船只，并在每周五把记录交给港务长。"
    doc = document("a.txt", f"第九条 【记录】{body}\n第十条 【保管】{body}\n第十一条 {body}")
    assert outline(doc) == [(1, "第九条 【记录】"), (1, "第十条 【保管】"), (1, "第十一条")]


@pytest.mark.parametrize(
    "items",
    [
        [f"1. Open the valve. {SENTENCES}", f"2. Start the pump. {SENTENCES}", f"3. Wait a minute. {SENTENCES}"],
        [f"{n}. {SENTENCES}" for n in range(1, 8)],
        ["1. Ann Lee. Pilot.", "2. Bo Chan. Cook."],
        ["1.1 Harbour Dues", "1.2 Late Payment"],
    ],
    ids=["steps", "conditions", "names", "outline"],
)
def test_a_list_stays_a_list(items):
    doc = document("a.md", "\n\n".join(items))
    assert (lines(doc), doc.headings) == ([item.strip() for item in items], ())


def test_a_list_within_a_clause_does_not_take_the_next_clauses_number():
    doc = document("a.txt", wrapped(*CLAUSES[:2], "1. rope for the mast;", "2. tar for the hull.", CLAUSES[2]))
    assert [title for _, title in outline(doc)] == TITLES


def test_centred_lines_are_the_title_and_the_main_divisions_and_a_box_is_opened():
    box = ["*" * 72, *(f"* {line:68} *" for line in textwrap.wrap(CLAUSES[2], 68)), "*" * 72]
    title = "\n".join(line.center(70) for line in ("Harbour Licence", "Version 2"))
    rows = [
        title,
        wrapped(PARAGRAPH),
        "Terms".center(70),
        wrapped(*CLAUSES[:2]),
        "\n".join(box),
        "Appendix A",
        PARAGRAPH,
    ]
    doc = document("a.txt", "\n\n".join(rows))
    assert doc.title == "Harbour Licence, Version 2"
    assert outline(doc) == [(1, "Terms"), *((2, title) for title in TITLES), (1, "Appendix A")]
    assert "*" not in doc.text


def test_a_figures_label_is_no_heading():
    assert document("a.html", f"<p>{PARAGRAPH}<p><b>Figure 2 Ships by Year</b><p>{PARAGRAPH}").headings == ()


def test_large_type_within_a_figure_is_no_heading():
    text = textwrap.wrap(PARAGRAPH)
    figure = [
        at(200, 250, "Harbour Map", 14),
        at(90, 300, "pier"),
        at(300, 340, "buoy"),
        at(50, 400, "Figure 1: The bay."),
    ]
    doc = document("a.pdf", pdf([at(50, 70, "Tides", 14), *column(50, 99, text), *figure, *column(50, 450, text)]))
    assert outline(doc) == [(1, "Tides")]
