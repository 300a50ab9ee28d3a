import pytest

FILES = {
    "Halden_MSA_signed.md": (
        "# Master Services Agreement\n\n## Parties\n\nThis agreement is between Fenwick and Halden (the Customer).\n\n"
        "## Fees\n\nThe Customer shall pay a monthly fee of $7,250.\n\n"
        "## Notice\n\nThe Supplier must give a notice of 90 days.\n\n"
        "## Liability\n\nNeither party is liable for indirect loss."
    ),
    "Acme Annual Report 2022.md": (
        "# Annual Report\n\n## People\n\nAt year end the company employed 2,350 people.\n\n"
        "## Market\n\nBorealis paid a dividend of $3.10 per share.\n\n"
        "## Rivals\n\nOur largest competitor made a net profit of $1.1 million.\n\n"
        "## Outlook\n\nIn 2023 we plan capital spending of $32 million."
    ),
    "Maple Street lease.md": (
        "# Lease\n\n## Term\n\nThe term ends on 31 August 2027.\n\n"
        "## Charges\n\nThe service charge for the neighbouring unit is $480."
    ),
    "Lighthouse project plan.md": (
        "# Project plan\n\n## Dates\n\nGo-live is in October.\n\n## Money\n\nThe approved budget is $240,000."
    ),
    "Priya Nair offer letter.md": (
        "# Offer\n\n## Role\n\nThe post is in sales.\n\n## Start\n\nYou will start on 3 June 2024."
    ),
    "Corvex contract.md": "# Contract\n\n## Support\n\nThe support fee is $3,200 a month.",
    "letter.md": "We amend our agreement: the support fee for Corvex is now $3,650 a month.",
    "lunch.md": "From memory, the monthly fee for Halden is $6,000. We also spoke of Borealis and its wind farms.",
}


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("How many employees did Acme have in 2022?", "2,350"),
        ("When does the Maple Street lease end?", "31 August 2027"),
        ("What is Halden's monthly fee?", "$7,250"),
        ("What is the Lighthouse budget?", "$240,000"),
        ("When does Priya start?", "3 June 2024"),
    ],
)
def test_a_sentence_need_not_repeat_the_name_of_its_file(client, question, answer):
    assert answer in client.ask(question).markdown.splitlines()[0]


def test_the_named_file_answers_before_one_that_echoes_the_question(client):
    found = client.ask("What is the monthly fee for Halden?")
    assert found.answer.text == "$7,250" and "$6,000" in found.markdown


def test_an_amendment_overrules_the_named_file(client):
    assert "$3,650" in client.ask("What is the support fee for Corvex?").answer.text


@pytest.mark.parametrize(
    "question",
    [
        "What was Acme's dividend in 2022?",
        "What was Acme's capital spending in 2022?",
        "How many employees did Acme have in 2024?",
        "What was Acme's net profit in 2022?",
        "What is the service charge at Maple Street?",
        "What is Halden's notice period?",
        "What is the deposit at Maple Street?",
    ],
)
def test_it_does_not_answer_for_another_firm_year_or_thing(client, question):
    assert client.ask(question).status == "no_evidence"
