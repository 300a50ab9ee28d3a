"""A report with many tables, of which a search has found one passage."""

from types import SimpleNamespace

import pytest

from leadline.retrieval.tables.answers import with_tables
from tests.parsers.samples import at, column, hits, pdf

YEARS = "| | 2023 | 2022 |\n|-|-|-|\n"
REPORT = f"""# 4K Ferries

## Goodwill

Goodwill is tested for impairment each year.

## Costs as a share of sales

{YEARS}| Fuel | 12.5% | 11.0% |

## Useful lives

These are the lives assumed in 2023.

| Asset | Years |
|-|-|
| Vessels | 20-30 |

## Cash flows

(in thousands)

{YEARS}| Changes in working capital: |
| Spares | $(9,000) | $200 |
| Deposits | 310 | 120 |

## Contracts

(in thousands)

{YEARS}| Receivables | $500 | $400 |

## Summary

(in millions)

{YEARS}| Fuel | $4.2 | $3.9 |

## Income

(in thousands)

| | Years Ended | |
|-|-|-|
| | June 30, 2023 | June 30, 2022 |
| Fuel | $4,231 | $3,880 |
| Wages | 7,100 | 6,900 |
| Net income | 950 | 870 |
| Net sales | 30,000 | 29,000 |
| Cost of sales | 21,000 | 20,000 |
| Depreciation and amortization expense | 640 | 600 |

## Hedges

(in thousands)

| Gain | Booked in | 2023 |
|-|-|-|
| Futures | Cost of sales | $39 |

## Other income

(in thousands)

| Gain | Booked in | 2023 |
|-|-|-|
| Futures | Cost of sales | $39 |

## Funds

(in thousands)

{YEARS}| Cash flows from operating activities: |
| Profit | $950 | $870 |
| Adjustments: |
| Wear | 640 | 600 |
| Net cash provided by operating activities | 1,590 | 1,470 |

## Balance sheet

(in thousands)

{YEARS}| Goodwill | $1,383 | $1,384 |
| Vessels | 52,000 | 54,000 |
| Spares | 2,400 | 11,400 |
| Receivables, net | 1,141 | 1,042 |

## Audit committee

| Director | Status |
|-|-|
| Ann Voss | Independent |
| Cat Ng | Independent |

## Board of directors

| Director | Status | No. of meetings attended |
|-|-|-|
| Ann Voss | Independent | 7 |
| Ben Oak | Executive | 7 |
| Cat Ng | Independent | 5 |
| Dan Roe | Independent | 6 |
| Eve Lim | Executive | 4 |
"""


PLANS = "# Prices\n\n" + "".join(
    f"## {plan} plan\n\n| Item | 2024 |\n|-|-|\n| Setup fee | ${fee} |\n\n"
    f"| Item | Price |\n|-|-|\n| Support | ${fee} |\n\n"
    for plan, fee in (("Standard", 50), ("Business", 150), ("Enterprise", 900))
)


def answer(question, found, chunks=None, allowed=list):
    chunks = [hit.replace(id=str(n), source="4K.md") for n, hit in enumerate(chunks or hits("4K.md", REPORT))]
    library = SimpleNamespace(chunks=lambda *_: chunks, opening=lambda *_: "")
    best = [hit for hit in chunks if found in hit.text][:1]
    return next(iter(with_tables(question, best, (), library, allowed)[1]), None)


@pytest.mark.parametrize(
    ("question", "found", "text"),
    [
        ("What was the goodwill in 2023?", "impairment", "$1,383 thousand"),
        ("How much goodwill did 4K report in 2022?", "impairment", "$1,384 thousand"),
        ("What were wages in 2023?", "impairment", "$7,100 thousand"),
        ("What was fuel in 2023?", "12.5%", "$4.2 million"),
        ("What were the vessels in 2023?", "20-30", "$52,000 thousand"),
        ("What were the spares in 2023?", "(9,000)", "$2,400 thousand"),
        ("What were receivables in 2023?", "$500", "$1,141 thousand"),
        ("What was revenue in 2023?", "impairment", "$30,000 thousand"),
        ("What was COGS in 2023?", "Futures", "$21,000 thousand"),
        ("What was D&A in 2023?", "impairment", "$640 thousand"),
        ("What was the cash flow from operating activities in 2023?", "Profit", "$1,590 thousand"),
        ("Who are the independent directors?", "Ann Voss", "Ann Voss; Cat Ng; Dan Roe"),
        ("Who are the independent directors on the audit committee?", "Ann Voss", "Ann Voss; Cat Ng"),
        ("Which executive directors have attended meetings more than 6 times?", "Ben Oak", "Ben Oak"),
    ],
)
def test_the_table_that_says_it_most_plainly_answers(question, found, text):
    assert answer(question, found).text == text


@pytest.mark.parametrize(
    ("question", "found"),
    [
        ("What were the deposits in 2023?", "impairment"),
        ("What was the goodwill in 2019?", "impairment"),
        ("What was Acme's goodwill in 2023?", "impairment"),
        ("What was the goodwill impairment in 2023?", "impairment"),
        ("What was unearned revenue in 2023?", "Wages"),
        ("What was net income in 2023? Net income is defined as sales less wages.", "Wages"),
        ("What was net investment income in 2023?", "Wages"),
    ],
)
def test_a_line_that_is_only_like_the_one_asked_for_gives_no_figure(question, found):
    assert answer(question, found) is None


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("What is the setup fee on the Standard plan in 2024?", "$50"),
        ("What is the price of support on the Business plan?", "$150"),
        ("What is the price of support?", None),
    ],
)
def test_of_tables_that_are_alike_only_the_one_that_is_named_answers(question, text):
    chunks = [hit.replace(id=str(n)) for n, hit in enumerate(hits("plans.md", PLANS))]
    library = SimpleNamespace(chunks=lambda *_: chunks, opening=lambda *_: PLANS)
    assert [each.text for each in with_tables(question, chunks[::-1], (), library)[1]] == [text] * bool(text)


@pytest.mark.parametrize(
    ("rows", "question"),
    [
        (("Pay, net", "Pay, gross"), "What was the pay in 2023?"),
        (("Badminton - net hire", "Badminton - court hire"), "What was badminton in 2023?"),
    ],
)
def test_net_is_not_assumed_where_it_tells_two_rows_apart(rows, question):
    table = YEARS + "| {} | $3 | $2 |\n| {} | $12 | $11 |".format(*rows)
    assert answer(question, "$3", hits("a.md", table)) is None


def test_a_name_that_heads_every_table_speaks_for_none():
    chunks = [hit.replace(headings=("Hesk Holdings", *hit.headings)) for hit in hits("4K.md", REPORT)]
    lists = [hit.replace(id=str(n)) for n, hit in enumerate(chunks) if "Ann Voss" in hit.text]
    library = SimpleNamespace(chunks=lambda *_: lists, opening=lambda *_: "")
    _, [found] = with_tables("Who are the independent directors of Hesk Holdings?", lists, (), library)
    assert found.text == "Ann Voss; Cat Ng; Dan Roe"


def test_tables_that_agree_but_for_rounding_are_surer_than_those_that_differ():
    assert answer("What was fuel in 2023?", "$4.2").confidence > 0.9
    assert answer("What were receivables in 2023?", "$500").confidence < 0.6


def test_a_table_that_the_flow_keeps_back_is_not_looked_into():
    assert answer("What was the goodwill in 2023?", "impairment", allowed=lambda _: []) is None


@pytest.mark.parametrize(
    ("foot", "caption", "total"),
    [
        ("", "Table 4. Cargo landed", 66),
        ("", "Table 4 (continued)", 66),
        ("Source: the harbour master's log.", "", 66),
        ("", "Table 5. Cargo that was lost at sea", 6),
        ("", "Cargo landed", 6),
        ("The next table has the cargo that was lost at sea.", "", 6),
    ],
)
def test_a_table_goes_on_past_notes_and_its_own_caption(foot, caption, total):
    def page(caption, ships, tonnes):
        cells = (["Ship", *ships], ["Port", "Hesk", "Hesk", "Hesk"], ["Tonnes", *tonnes])
        return [at(72, 80, caption), *(op for n, each in enumerate(cells) for op in column(72 + 150 * n, 110, each))]

    first = [*page("Table 4. Cargo landed", ["Skua", "Tern", "Gull"], ["1", "2", "3"]), at(72, 200, foot)]
    chunks = hits("a.pdf", pdf(first, page(caption, ["Auk", "Shag", "Loon"], ["10", "20", "30"])))
    assert answer("What are the total tonnes at Hesk?", "Skua", chunks).text == f"{total} Tonnes"
