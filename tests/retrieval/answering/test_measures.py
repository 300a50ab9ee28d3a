"""Sentences that bring up a subject and give no figure of the kind that is asked for, with the real models."""

import pytest

FILES = {
    "garage.md": (
        "# Garage report\n\nThe clutch should be replaced at 90,000 miles. The wipers were replaced free of charge. "
        "A new battery costs 1,400 kroner."
    ),
    "water.md": "# Water bill\n\nA monthly meter charge is added to each bill. Water costs 2.1p per litre.",
    "choir.md": (
        "# Choir\n\nThe conductor for the spring concert is still to be decided. "
        "We have booked the hall for the concert. It costs £140."
    ),
    "market.md": (
        "# Market notes\n\nThe ferry ticket costs 450 kr in summer. Paid the window cleaner twenty quid. "
        "The stall opens at 9 Monday to Friday. The till password must be at least 12 characters long. "
        "The bank charges for foreign transfers. The adjoining yard measures 18 square metres."
    ),
    "staff.md": "# Staff handbook\n\nEmployees get 26 days of annual leave.",
    "bank.md": "# Bank letter\n\nYour application for an overdraft of £8,000 was declined.",
}


@pytest.mark.parametrize(
    "question",
    [
        "How much will it cost to replace the clutch?",
        "What is the monthly meter charge?",
        "Who is the conductor for the spring concert?",
        "How many days of sick leave do employees get?",
        "What is our overdraft limit?",
    ],
)
def test_a_subject_without_its_figure_is_no_answer(client, question):
    assert client.ask(question).status == "no_evidence"


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("How much does a new battery cost?", "1,400 kroner"),
        ("How much does the ferry ticket cost?", "450 kr"),
        ("How much did I pay the window cleaner?", "twenty quid"),
        ("What time does the stall open?", "at 9"),
        ("How long must the till password be?", "12 characters"),
        ("What does the bank charge for?", "foreign transfers"),
        ("How big is the yard?", "18 square metres"),
        ("How much did the wipers cost?", "free of charge"),
        ("How much does the hall for the concert cost?", "£140"),
    ],
)
def test_a_figure_may_be_in_any_unit_or_in_the_next_sentence(client, question, answer):
    assert answer in client.ask(question).markdown
