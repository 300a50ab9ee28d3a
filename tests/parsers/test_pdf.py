import textwrap

import pytest

from leadline.core.errors import ReadError
from leadline.parsers.pdf.lines import Line
from leadline.parsers.pdf.scans import reading_order
from tests.parsers.samples import PARAGRAPH, at, column, document, lines, marked, outline, pages, pdf, reading

WRAPPED = textwrap.wrap(PARAGRAPH, 60)
TABLE = [("Port", "Day", "Tide"), ("Oban", "Mon", "4.1"), ("Mull", "Tue", "3.9"), ("Iona", "Wed", "3.5")]
CELLS = [[at(50 + 120 * x, 100 + 14 * y, cell) for x, cell in enumerate(row)] for y, row in enumerate(TABLE)]


def read(*contents, **options):
    return document("report.pdf", pdf(*contents, **options))


def test_lines_become_paragraphs():
    assert lines(read([*column(50, 100, WRAPPED), *column(50, 200, WRAPPED)])) == [PARAGRAPH, PARAGRAPH]


def test_a_paragraph_goes_on_in_the_next_column():
    narrow = textwrap.wrap(PARAGRAPH, 38)
    assert read([*column(40, 600, narrow[:4]), *column(320, 100, narrow[4:])]).text == PARAGRAPH


def test_a_sentence_goes_on_past_a_footnote_a_footer_and_a_header():
    def page(number, body):
        return [at(50, 30, "Harbour Board annual report"), *body, at(50, 770, f"Draft, sheet {number} of 2")]

    first = page(1, [*column(50, 600, WRAPPED[:3]), at(50, 700, "1 As the rules require.", size=7)])
    doc = read(first, page(2, column(50, 100, WRAPPED[3:])))
    assert lines(doc) == [
        "Page header: Harbour Board annual report",
        "1 As the rules require.",
        "Page footer: Draft, sheet 1 of 2",
        PARAGRAPH,
    ]
    assert pages(doc)[2] == " ".join(WRAPPED[3:])


def test_a_total_at_the_foot_of_each_page_is_no_footer():
    doc = read(*[[*column(50, 100, WRAPPED), at(50, 770, f"Total due: {total}")] for total in (120, 75, 310)])
    assert doc.text.count("Total due") == 3


def test_a_broken_word_is_joined_and_a_compound_keeps_its_hyphen():
    rows = [
        "The well-known keeper of the old stone light-",
        "house on the point was an elderly and well-",
        "known man.",
    ]
    assert read(column(50, 100, rows)).text.endswith("lighthouse on the point was an elderly and well-known man.")


def test_a_footnotes_number_does_not_change_a_figure():
    assert read([at(50, 100, "Crew: 120"), at(104, 96, "3", size=6)]).text == "Crew: 120³"


def test_words_printed_twice_to_look_bold_are_read_once():
    assert read([at(50, 100, "Annual report"), at(50.3, 100, "Annual report")]).text == "Annual report"


def test_letters_printed_twice_for_a_shadow_are_read_once_and_double_letters_stay():
    letters = [at(50 + 12 * n + by, 100 + by, each, 20) for n, each in enumerate("Hall 5") for by in (0, 2)]
    assert read([*letters, at(50, 200, "The bookkeeper paid 1100 or 55.")]).text.split("\n\n") == [
        "Hall 5",
        "The bookkeeper paid 1100 or 55.",
    ]


@pytest.mark.parametrize("order", [CELLS, list(zip(*CELLS, strict=True))], ids=["by row", "by column"])
def test_a_table_is_a_row_a_line(order):
    doc = read([cell for cells in order for cell in cells])
    assert (marked(doc, "table"), doc.blocks[0].header) == ([" | ".join(row) for row in TABLE], "Port | Day | Tide")


def test_a_cell_of_two_lines_stays_in_its_row():
    last = [*column(50, 156, ["Port", "Ellen"]), at(170, 156, "Thu"), at(290, 156, "2.8")]
    assert marked(read([*(cell for cells in CELLS for cell in cells), *last]), "table")[-1] == "Port Ellen | Thu | 2.8"


def test_a_table_keeps_its_header_on_the_next_page():
    more = [at(50 + 120 * x, 100 + 14 * y, f"{x}{y}0") for y in range(3) for x in range(3)]
    doc = read([cell for cells in CELLS for cell in cells], more)
    assert [block.header for block in doc.blocks] == ["Port | Day | Tide"] * 2


def test_a_page_set_on_its_side_is_read():
    assert read(["0 1 -1 0 800 0 cm", *column(50, 300, WRAPPED)]).text == PARAGRAPH


def test_type_gives_headings_and_the_title():
    body = [at(50, 60, "Port guide", 20), at(50, 100, "Tides", 14), *column(50, 120, WRAPPED)]
    doc = read([*body, at(50, 220, "Springs", font="B"), *column(50, 240, WRAPPED)], title="Old name")
    assert (doc.title, outline(doc)) == ("Port guide", [(1, "Port guide"), (2, "Tides"), (3, "Springs")])


def test_bookmarks_give_headings_in_any_type():
    doc = read([at(50, 80, "Tides"), *column(50, 110, WRAPPED)], bookmarks=[("Tides", 0)])
    assert outline(doc) == [(1, "Tides")]


@pytest.mark.parametrize(("stated", "title"), [("Tide tables", "Tide tables"), ("Microsoft Word - x.doc", "report")])
def test_the_stated_title_is_used_if_it_is_one(stated, title):
    assert read(column(50, 100, WRAPPED), title=stated).title == title


def test_a_table_of_contents_is_debris():
    entries = [f"{name} {'.' * 40} {page}" for name, page in [("Tides", 2), ("Fees", 5), ("Ship", 9), ("Crew", 12)]]
    assert marked(read([*column(50, 100, entries), *column(50, 300, WRAPPED)]), "debris") == entries


def test_the_columns_of_a_scan_are_read_one_after_the_other():
    def line(name, left, right, top):
        return Line(name.ljust(40, "x"), left, top, right, top + 10, 10)

    left, right = ([line(f"{x}{n}", x, x + 240, 100 + 12 * n) for n in range(5)] for x in (40, 320))
    title = line("title", 100, 500, 50)
    assert reading_order([*right, title, *left]) == [title, *left, *right]


def test_a_locked_file_says_so():
    lock = b"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O(" + b"o" * 32 + b")/U(" + b"u" * 32 + b")>>/Root"
    with pytest.raises(ReadError, match="password"):
        reading("a.pdf", pdf([at(50, 50, "Secret")]).replace(b"/Root", lock))


def test_nested_items_are_indented():
    doc = read([at(50, 100, "- Ships"), at(70, 112, "- Iona"), at(50, 124, "- Crew")])
    assert lines(doc) == ["- Ships", "  - Iona", "- Crew"]


def test_citations_beside_their_labels_are_references_and_no_table():
    cited = [(f"[Lee0{n}]", f"Ann Lee. Tides. Quay Press, 200{n}.") for n in range(3)]
    rows = [
        at(x, 240 + 20 * n, text) for n, entry in enumerate(cited) for x, text in zip((50, 120), entry, strict=True)
    ]
    doc = read([*column(50, 100, WRAPPED), at(50, 210, "References", 14), *rows])
    assert marked(doc, "references") == [" ".join(entry) for entry in cited]


def test_a_footnote_s_mark_that_ends_a_cell_does_not_join_its_figure():
    cells = [at(50, 60, "8,935"), at(80, 56, "2", size=6), at(200, 60, "67,413"), at(300, 60, "453")]
    assert "8,935²" in document("a.pdf", pdf(cells)).text
