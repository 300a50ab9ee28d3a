import pytest

from leadline import Leadline
from leadline.retrieval.selecting.synonyms import synonyms
from tests.parsers.samples import column, pdf

REPORT = """# Northquay report

## Outlook

Our balance sheet is strong, and our payables are low. A strong balance sheet keeps the payables low.

## Key Balance Sheet Data

| | 2022 |
|---|---|
| Payables in days | 31 |

## 4.2 Moorings

Each berth was dredged by the Harbour Safety and Rescue Board (HSRB).

## Consolidated Balance Sheet

| | 2022 |
|---|---|
| Cash | 410 |
| Payables | 95 |

## Statement of Operations

| | 2022 |
|---|---|
| Sales | 900 |
| Wages | 620 |

## Fleet

Table 2: Ships by age.

| Ship | Years |
|---|---|
| Dunlin | 12 |
"""
LETTERS = ["The fax number is 555-0101."], ["The fax number is 555-0202."], ["Thank you for reading."]


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("locate")
    (folder / "report.md").write_text(REPORT, encoding="utf-8")
    (folder / "letters.pdf").write_bytes(pdf(*(column(72, 200, lines) for lines in LETTERS)))
    with Leadline(folder / "home") as client:
        client.add([folder / "report.md", folder / "letters.pdf"])
        yield client


@pytest.mark.parametrize(
    ("query", "heading"),
    [
        ("Using the balance sheet, how high are the payables?", "Consolidated Balance Sheet"),
        (
            "How high are the payables? Base your answer on the statement of financial position.",
            "Consolidated Balance Sheet",
        ),
        ("What is Northquay's working capital?", "Consolidated Balance Sheet"),
        ("What does Northquay's P&L show?", "Statement of Operations"),
        ("What is in Table 2 of the Northquay report?", "Fleet"),
        ("What work does section 4.2 of the Northquay report describe?", "4.2 Moorings"),
        ('What is said under "Moorings" in the Northquay report?', "4.2 Moorings"),
    ],
)
def test_the_table_or_section_that_a_question_points_at_comes_first(client, query, heading):
    first = client.search(query, flow="standard").hits[0]
    assert (first.headings[-1], first.signals["located"]) == (heading, 1)


@pytest.mark.parametrize(
    ("page", "answer"), [("page 1", "555-0101"), ("page two", "555-0202"), ("the second page", "555-0202")]
)
def test_a_page_that_is_named_answers(client, page, answer):
    assert client.ask(f"What is the fax number on {page}?").answer.text == answer


def test_another_page_does_not_answer_for_it(client):
    assert client.ask("What is the fax number on the last page?").status == "no_evidence"


def test_a_question_on_the_document_itself_starts_at_its_front(client):
    first = client.search("Who wrote this document with the fax number?", flow="standard").hits[0]
    assert (first.page, first.signals["located"]) == (1, 1)


def test_an_abbreviation_is_spelled_out(client):
    assert client.ask("What does HSRB stand for?").answer.text == "Harbour Safety and Rescue Board"


def test_synonyms_lead_on_to_theirs_and_never_repeat_the_query():
    assert {"balance sheet", "statement of financial position"} <= set(synonyms("the quick ratio"))
    assert synonyms("R&D spending") == ["research and development"]
    assert synonyms("ferry fares") == []
