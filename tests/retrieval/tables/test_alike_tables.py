"""Tables of one form, for several parts of one whole. None may answer for another."""

from types import SimpleNamespace

import pytest

from leadline.retrieval.tables.answers import with_tables
from tests.parsers.samples import hits

TABLES = {
    "Europe": "| Bicycles | $10 | $9 |\n| Locks | 2 | 1 |",
    "Asia": "| Bicycles | $30 | $20 |\n| Locks | 4 | 3 |\n| Scooters | 8 | 6 |",
    "Cash flows": "| Changes in working capital: |\n| Prepayments | $(3) | $2 |\n"
    "| Net cash from operating activities | 144 | 149 |\n| Dividends paid | (28) | (26) |",
    "Bakery division": "| Revenue | $560 | $520 |\n| Operating profit | 74 | 66 |",
    "Consolidated results": "| Revenue | $820 | $790 |\n| Operating profit | 31 | 58 |\n| Net income | 12 | 36 |",
    "Budget 2024": "| Donations | $900 | $800 |\n| Legacies | 50 | 40 |",
    "Accounts of our associate, Northmill": "| Borrowings | $410 | $395 |",
    "Funds": "| Donations | $842 | $815 |\n| Borrowings | 120 | 135 |",
    "Budget and actual results": "| Repairs | $171 | $150 |",
    "Rent past due": "| Arrears | $18 | $15 |",
    "Single tickets": "| Fare | $15 | $14 |",
    "Group tickets": "| Fare | $11 | $10 |",
    "Schedule 2": "| Cleaning | $21 | 4 |",
    "Fourth quarter": "| Freight | $61 | $52 |",
    "Full year": "| Freight | $221 | $190 |",
}
REPORT = "# Calder\n\nWe trade in Europe and Asia, and have a Bakery division.\n\n" + "".join(
    f"## {heading}\n\n| | 2024 | 2023 |\n|-|-|-|\n{rows}\n\n" for heading, rows in TABLES.items()
)
CHUNKS = [hit.replace(id=str(n), source="calder.md") for n, hit in enumerate(hits("calder.md", REPORT))]


def consult(question):
    library = SimpleNamespace(chunks=lambda *_: CHUNKS, opening=lambda _, end: REPORT[:end])
    return with_tables(question, [hit.replace(signals={"answer": 0.9}) for hit in CHUNKS[1:]], (), library)


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("What were bicycles in Europe in 2024?", "$10"),
        ("What were scooters in 2024?", "$8"),
        ("What was operating profit in 2024?", "$31"),
        ("What was the Bakery division's operating profit in 2024?", "$74"),
        ("What were donations in 2024?", "$842"),
        ("What was the budget for donations in 2024?", "$900"),
        ("What were borrowings in 2024?", "$120"),
        ("What were Northmill's borrowings in 2024?", "$410"),
        ("What was the group fare in 2024?", "$11"),
        ("What were repairs in 2024?", "$171"),
        ("What were arrears in 2024?", "$18"),
        ("What is expected in legacies in 2024?", "$50"),
        ("What was freight in 2024?", "$221"),
        ("What was freight in Q4 2024?", "$61"),
        ("What were dividends paid in 2024?", "−$28"),
        ("What were prepayments in the cash flows for 2024?", "−$3"),
    ],
)
def test_the_table_that_is_named_answers_or_else_that_of_the_whole(question, text):
    assert [each.text for each in consult(question)[1]] == [text]


@pytest.mark.parametrize(
    "question",
    [
        "What were scooters in Europe in 2024?",
        "what were scooters in europe in 2024?",
        "What was the Bakery division's net income in 2024?",
        "What were bicycles in 2024?",
        "What was the fare in 2024?",
        "What was cleaning in Schedule 4 in 2024?",
        "What were legacies in 2024?",
        "What was freight in Q3 2024?",
        "What were prepayments in 2024?",
        "What was the change in prepayments from 2023 to 2024?",
    ],
)
def test_no_figure_is_taken_from_a_table_that_may_not_be_meant(question):
    assert consult(question)[1] == []


def test_the_table_of_another_part_is_a_near_miss():
    [asia] = (hit for hit in consult("What were scooters in Europe in 2024?")[0] if "Scooters" in hit.text)
    assert asia.signals["answer"] < 0.5
