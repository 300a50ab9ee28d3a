"""Facts about another party, or another file's, with the real models."""

import pytest

FILES = {
    "Heron contract.md": (
        "# Heron contract\n\nAgreement between Birch Print (the Supplier) and Heron (the Customer).\n\n"
        "The Supplier must hold insurance of £3 million. The Customer must keep records for six years."
    ),
    "offer.md": "# Offer\n\n## Start\n\nYou will start on 9 May 2024, reporting to Ivo Marek.",
    "pension.md": "# Pension\n\nYou pay 5% of salary into the pension and Calder pays 6%.",
    "tansy.md": (
        "# Services agreement with Tansy Catering\n\nTansy Catering (the Provider) will run the canteen.\n\n"
        "The Client shall pay a monthly fee of €2,150."
    ),
    "orwin.md": (
        "# Services agreement with Orwin Haulage\n\nOrwin Haulage (the Provider) will move the stock.\n\n"
        "The Provider's liability is capped at €400,000."
    ),
}


@pytest.mark.parametrize(
    "question",
    ["How much insurance must Heron hold?", "When did Ivo Marek start?", "What is Tansy Catering's liability cap?"],
)
def test_what_is_told_of_another_party_is_no_answer(client, question):
    assert client.ask(question).status == "no_evidence"


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("How much insurance must Birch Print hold?", "£3 million"),
        ("How much does Calder pay into the pension?", "6%"),
        ("How long must Heron keep records?", "six years"),
        ("What is Orwin Haulage's liability cap?", "€400,000"),
    ],
)
def test_a_party_answers_under_its_role(client, question, answer):
    assert answer in client.ask(question).markdown.partition("[")[0]
