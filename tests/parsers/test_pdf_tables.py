"""A PDF's tables. The type is Courier, six points to a letter."""

import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.parsers.samples import PARAGRAPH, at, column, document, lines, marked, outline, pdf

WRAPPED = textwrap.wrap(PARAGRAPH, 60)


def read(*contents):
    return document("report.pdf", pdf(*contents))


def row(y, label, *values, font="R"):
    """A label, and values that end at the same places in every row."""
    cells = [at(320 + 80 * n - 6 * len(text), y, text, font=font) for n, text in enumerate(values) if text]
    return [at(50, y, label, font=font), *cells] if label else cells


def rule(x0, y0, x1, y1):
    return f"{x0} {800 - y0} m {x1} {800 - y1} l S"


def columns(doc):
    return [block.table.columns for block in doc.blocks]


BODY = [*row(130, "Oban", "1", "2", "3", "4"), *row(144, "Mull", "5", "", "7", ""), *row(158, "Iona", "", "8", "", "9")]


def test_an_empty_cell_keeps_its_place():
    doc = read([*row(116, "", "Jan", "Feb", "Mar", "Apr"), *BODY])
    assert marked(doc, "table")[0] == "| | Jan | Feb | Mar | Apr"
    assert marked(doc, "table")[2:] == ["Mull | 5 | | 7", "Iona | | 8 | | 9"]
    assert [cell.column for cell in doc.blocks[0].table.rows[2]] == [0, 2, 4]


@pytest.mark.parametrize("rules", [[], [rule(290, 105, 405, 105), rule(450, 105, 565, 105)]], ids=["bare", "ruled"])
def test_a_header_spans_the_columns_under_it(rules):
    head = [at(340, 102, "2023"), at(500, 102, "2024"), *row(116, "Port", "In", "Out", "In", "Out")]
    assert columns(read([*head, *BODY, *rules])) == [("Port", "2023 In", "2023 Out", "2024 In", "2024 Out")]


@pytest.mark.parametrize("number", ["TABLE II", "Table 2", "Table B.2"])
def test_a_caption_under_its_number_is_no_part_of_the_header(number):
    caption = [at(400 - 3 * len(text), y, text) for y, text in ((90, number), (102, "CALLS AT THE ISLANDS BY MONTH"))]
    doc = read([*caption, *row(116, "Port", "Jan", "Feb", "Mar", "Apr"), *BODY])
    assert columns(doc) == [("Port", "Jan", "Feb", "Mar", "Apr")]
    assert number in doc.text


@pytest.mark.parametrize("left", [45, 290])
def test_a_name_that_wraps_lower_than_the_others_stays_over_its_own_column(left):
    head = [*row(104, "Port", "In", "Out", "Crew", "Fees"), *row(116, "", "", "", "", "due")]
    assert columns(read([*head, *BODY, rule(left, 119, 565, 119)])) == [("Port", "In", "Out", "Crew", "Fees due")]


def test_a_remark_in_brackets_stays_with_the_row_above_it():
    rows = [
        *row(116, "Port", "Kind", "Ships"),
        *[*row(130, "Oban", "Ferry", "8"), *row(141, "", "& cargo", "(four new)")],
        *[*row(158, "Mull", "Ferry", "5"), *row(169, "(summer only)"), *row(186, "Iona", "Ferry", "2")],
    ]
    assert marked(read(rows), "table")[1:] == [
        "Oban | Ferry & cargo | 8 (four new)",
        "Mull (summer only) | Ferry | 5",
        "Iona | Ferry | 2",
    ]


def test_the_wrapped_lines_of_a_header_are_one_name():
    doc = read([*row(104, "", "Ships", "", "Fees", ""), *row(116, "Port", "in", "Crew", "due", "Tax"), *BODY])
    assert marked(doc, "table")[0] == "Port | Ships in | Crew | Fees due | Tax"


def test_signs_belong_to_their_figures():
    first = [
        at(50, 130, "Dues"),
        at(255, 130, "$"),
        *row(130, "", "(1,200"),
        at(331, 130, ")"),
        *row(130, "", "", "4.5"),
    ]
    doc = read([*row(116, "", "Sum", "Rate"), *first, at(412, 130, "%"), *row(144, "Fines", "(403)", "(397)")])
    assert marked(doc, "table")[1:] == ["Dues | $(1,200) | 4.5%", "Fines | (403) | (397)"]


def test_a_wrapped_label_is_one_cell_and_a_title_of_rows_is_another():
    rows = [at(50, 130, "Income:"), at(50, 144, "Dues from ships and"), *row(156, "Crews", "1", "2")]
    doc = read([*row(116, "", "2023", "2024"), *rows, *row(170, "Rent", "3", "4")])
    assert marked(doc, "table")[1:] == ["Income:", "Dues from ships and Crews | 1 | 2", "Rent | 3 | 4"]


def test_the_title_heads_a_table_and_the_unit_stands_just_above_it():
    head = [at(50, 70, "Harbour Dues", font="B"), *row(102, "", "2021", "2022", "2023", "2024")]
    doc = read([*column(50, 10, WRAPPED[:3])], [*head, at(390, 116, "(in millions)"), *BODY])
    assert outline(doc) == [(1, "Harbour Dues")]
    assert lines(doc)[1:4] == ["Harbour Dues", "(in millions)", "| | 2021 | 2022 | 2023 | 2024"]


def test_a_table_goes_on_over_a_page_on_which_a_column_is_empty():
    more = [*row(100, "Skye", "1", "", "3", "4"), *row(114, "Rum", "5", "", "7", "8")]
    doc = read([*row(116, "Port", "Jan", "Feb", "Mar", "Apr"), *BODY], more)
    assert columns(doc) == [("Port", "Jan", "Feb", "Mar", "Apr")] * 2
    assert marked(doc, "table")[-1] == "Rum | 5 | | 7 | 8"


def test_a_header_that_every_page_repeats_is_no_running_header():
    doc = read(*[[*row(110, "Port", "Jan", "Feb", "Mar", "Apr"), *BODY, *row(172, "Rum", str(n))] for n in range(5)])
    assert columns(doc) == [("Port", "Jan", "Feb", "Mar", "Apr")] * 5


def test_a_second_header_starts_a_second_table():
    second = [*row(180, "Ship", "Tons", "Crew"), *row(194, "Hebe", "40", "6"), *row(208, "Juno", "55", "8")]
    doc = read([*row(116, "Port", "Jan", "Feb", "Mar", "Apr"), *BODY, *second])
    assert columns(doc)[1] == ("Ship", "Tons", "Crew")


def test_rules_give_cells_that_span_rows_and_columns():
    across = [rule(x, y, 350, y) for x, y in [(50, 100), (150, 120), (50, 140), (150, 160), (50, 180)]]
    down = [rule(x, y, x, 180) for x, y in [(50, 100), (150, 100), (250, 120), (350, 100)]]
    texts = [(55, 124, "Port"), (155, 114, "Tide"), (155, 134, "Low"), (255, 134, "High"), (55, 164, "Oban")]
    texts += [(155, 154, "1.1"), (255, 154, "4.0"), (255, 174, "3.8")]
    doc = read([*across, *down, *(at(*text) for text in texts)])
    assert columns(doc) == [("Port", "Tide Low", "Tide High")]
    assert marked(doc, "table")[2:] == ["Oban | 1.1 | 4.0", "Oban | | 3.8"]


def test_rules_between_the_columns_alone_join_no_rows():
    frame = [*(rule(45, y, 330, y) for y in (104, 120, 165)), *(rule(x, 104, x, 165) for x in (45, 200, 330))]
    rows = [*row(116, "Port", "Ships"), *row(130, "Oban", "1"), *row(144, "Mull", "5"), *row(158, "Iona", "8")]
    assert marked(read([*frame, *rows]), "table") == ["Port | Ships", "Oban | 1", "Mull | 5", "Iona | 8"]


def test_a_column_of_years_is_not_taken_for_line_numbers():
    doc = read([op for n in range(25) for op in row(100 + 14 * n, str(2000 + n), str(n * n), str(90 - n * 3))])
    assert "2003 | 9 | 81" in doc.text


def test_words_that_are_stretched_apart_are_no_table():
    places = [(50, 130, 200, 290), (50, 110, 215, 280), (50, 145, 190, 300), (50, 120, 230, 270)]
    assert not read([at(x, 100 + 12 * n, "tide") for n, xs in enumerate(places) for x in xs]).blocks


WORDS = [
    "Port",
    "and",
    "$",
    ")",
    "%",
    "(1)",
    "2024",
    "1,200",
    "-",
    "Total:",
    "(in millions)",
    "a b  c",
    "....",
    "1.",
    "7",
]
PLACES = st.tuples(st.sampled_from([50, 62, 110, 170, 176, 230, 290]), st.integers(0, 12), st.sampled_from(WORDS))


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(PLACES, min_size=12, max_size=40), st.booleans(), st.booleans())
def test_any_arrangement_of_words_gives_cells_within_their_tables(placed, in_order, ruled):
    placed = sorted(placed, key=lambda word: (word[1], word[0])) if in_order else placed
    page = [at(x, 100 + 9 * y, text, font="RB"[y < 2]) for x, y, text in placed]
    grid = [*(rule(45, y, 340, y) for y in (88, 112, 160, 215)), *(rule(x, 88, x, 215) for x in (45, 165, 340))]
    doc = read([at(50, 30, "Dues"), *page, *grid * ruled], page[::2])
    for block in filter(lambda block: block.table, doc.blocks):
        cells = [cell for cells in (*block.table.header, *block.table.rows) for cell in cells]
        assert all(block.start <= cell.start < cell.end <= block.end for cell in cells)
