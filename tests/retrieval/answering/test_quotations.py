import pytest
from hypothesis import given
from hypothesis import strategies as st

from leadline.core.records import Hit
from leadline.research.reasoners.extractive.page import repeats
from leadline.retrieval.answering.quotations import quotations
from tests.parsers.samples import hits


def said(text, **fields):
    return [each.text for each in quotations(Hit(id="a", text=text, **fields))]


def test_footnote_marks_are_dropped():
    assert said("The quay is old.[12][citation needed] It leaks.[a]") == [
        "The quay is old.",
        "It leaks.",
    ]


def test_dots_that_lead_to_a_value_do_not_part_it_from_its_name():
    assert said("Mooring fee . . . . . . 45 euros") == ["Mooring fee . . . . . . 45 euros"]


@pytest.mark.parametrize(
    "sentence",
    [
        "It must lie in the range [0, 1] at all times.",
        "See Smith v Jones [2019] UKSC 5.",
        "依据国发[2015]28号文件执行。",
        "The name is argv[1] and the row is rows[i].",
        'He wrote that "[t]he plan has failed".',
    ],
)
def test_brackets_that_are_the_texts_own_are_kept(sentence):
    assert said(sentence) == [sentence]


@pytest.mark.parametrize(
    "other",
    [
        "Contractors are not allowed to keep backups for 30 days.",
        "Contractors are allowed to keep backups for 90 days.",
    ],
)
def test_sentences_that_conflict_are_not_repeats(other):
    first, second = quotations(Hit(id="a", text=f"Contractors are allowed to keep backups for 30 days. {other}"))
    assert not repeats(first, second)


def test_a_quotation_of_several_sentences_stays_whole():
    assert said('She said: "We sail. We never wait." Then they left.')[0] == 'She said: "We sail. We never wait."'


@pytest.mark.parametrize(
    "line",
    [
        "Main article: History of the port",
        "^ Pell, J. (1901). Herring. ISBN 978-0-00-000000-2.",
        "For other uses, see Port (disambiguation).",
        "The crew in 1902. From left to right: Pell, Corrie.",
    ],
)
def test_pointers_and_references_are_not_quoted(line):
    assert not any(word in " ".join(said(line)) for word in ("Main", "ISBN", "uses", "left to right"))


@pytest.mark.parametrize(
    ("name", "content", "quoted"),
    [
        ("a.csv", "Ticket,Notes,Fare,Season\nChild,,6 euros", "Ticket: Child; Fare: 6 euros"),
        ("a.csv", "Route,Days,Fare,Notes\nNorth,Mon|Wed,12,\n", "Route: North; Days: Mon|Wed; Fare: 12"),
        ("a.csv", "Route,Days,Fare,Notes\nNorth,Mon | Wed,12,\n", "Route: North; Days: Mon | Wed; Fare: 12"),
        ("a.md", "# Port\n## Empty\n## Fares\n| Route | Fare |\n|-|-|\n| North | 12 |", "Route: North; Fare: 12"),
    ],
)
def test_a_row_is_named_by_its_header(name, content, quoted):
    [hit] = hits(name, content)
    [row] = quotations(hit)
    assert (row.text, hit.text[row.start : row.end]) == (quoted, hit.text.split("\n")[-1])


def test_a_short_item_is_quoted_whole_with_the_lines_under_it():
    assert said("- draught {number} Depth in metres. Measured aft.\n  Default: 4.\n- beam: 9") == [
        "draught {number} Depth in metres. Measured aft. Default: 4.",
        "beam: 9",
    ]


def test_a_list_item_knows_the_items_above_it_even_in_an_earlier_chunk():
    hit = Hit(id="a", text="- needs a booking in the summer months\n- Bicycle")
    first, second = quotations(hit, preceding="- Fares\n  - Car\n    ")
    assert (first.outline, first.form, second.outline) == (("Fares", "Car"), "item", ())


@pytest.mark.parametrize(
    ("text", "leans"),
    [
        ("She was built in 1993.", True),
        ("In 1993, it was sold.", True),
        ("The patent that he filed was refused.", True),
        ("她毕业于临澜理工大学。", True),
        ("Pell sold the boat that he had built.", False),
        ("However, the railway closed in 1978.", False),
    ],
)
def test_a_sentence_that_needs_the_one_before_it_is_known(text, leans):
    [quotation] = quotations(Hit(id="a", text=text))
    assert quotation.leans is leans


@given(st.text(alphabet='ab A.!"()[]1-*|\n。中 '), st.sampled_from(["prose", "table", "code"]))
def test_any_text_gives_quotations_inside_it(text, kind):
    for quotation in quotations(Hit(id="a", text=text, kind=kind)):
        assert quotation.text
        assert 0 <= quotation.start < quotation.end <= len(text)
