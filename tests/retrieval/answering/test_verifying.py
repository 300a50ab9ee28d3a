"""Questions in other words than their answers, with the real models."""

import pytest

from leadline.core.answers import SURE
from leadline.core.errors import ModelError
from leadline.models.pool import ModelPool

FILES = {
    "allotment.md": (
        "# Allotment agreement\n\nThe plot is let from 1 March. The holder shall keep the paths clear. "
        "A lost gate key is replaced for £12. Bonfires are forbidden in summer. "
        "Water is turned off on 1 November. Sheds may be no taller than two metres."
    ),
    "piano.md": (
        "# Piano\n\nDear Mrs Ilves, thank you for your order. The instrument will be delivered on 14 June. "
        "You have paid £3,200 in all. Please keep it away from radiators. Your tuner is Bram Oyelowo."
    ),
    "wedding.md": "# Wedding quotes\n\nVenue: the Old Mill costs CHF 3'200 and holds 120 people.",
    "contacts.md": "Dr Patel is my daughter's dentist.",
    "Dock Lane.md": (
        "# Dock Lane lease\n\nThe rent is £1,100 a month. The garage next door has a floor area of 31 square metres."
    ),
}
PARAPHRASES = {
    "When do we lose our water supply?": "1 November",
    "When does my piano arrive?": "14 June",
    "When can I start using my plot?": "1 March",
    "What do I pay if I lose my key?": "£12",
}


@pytest.mark.parametrize(("question", "answer"), PARAPHRASES.items())
def test_a_question_in_other_words_is_answered(client, question, answer):
    assert answer in client.ask(question).answer.text


@pytest.mark.parametrize(
    "question",
    [
        "How much does my tuner charge?",
        "When do I get my shed?",
        "What is the floor area of Dock Lane?",
        "What is the deposit for the Old Mill?",
        "Who is my doctor?",
    ],
)
def test_a_second_opinion_does_not_accept_a_near_miss(client, question):
    assert client.ask(question).status == "no_evidence"


def test_an_answer_that_needed_the_entailment_model_is_only_a_possible_one(client, monkeypatch):
    def missing(*_):
        raise ModelError("It could not be downloaded.")

    answers = {question: client.ask(question).answer for question in PARAPHRASES}
    monkeypatch.setattr(ModelPool, "entailer", missing)
    refused = [report for report in map(client.ask, PARAPHRASES) if report.status == "no_evidence"]
    assert refused
    assert all(answers[each.question].confidence < SURE and "near miss" in str(each.warnings) for each in refused)
