import pytest

from leadline.retrieval.answering.statements import statement


@pytest.mark.parametrize(
    ("question", "answer", "expected"),
    [
        ("What's the deposit?", "£900", "the deposit is £900."),
        ("Who repairs the roof?", "the landlord", "the landlord repairs the roof."),
        ("Who is my dentist?", "Dr Amadi", "my dentist is Dr Amadi."),
        ("When do we move in?", "3 May", "we move in on 3 May."),
        ("When do we move in?", "by 3 May", "we move in by 3 May."),
        ("Where can I park?", "Dock Lane", "I can park at Dock Lane."),
        ("How many guests did we invite?", "40", "we invite 40 guests."),
        ("How many guests did we invite?", "40 guests", "we invite 40 guests."),
        ("If we leave, how much notice must we give?", "a month", "If we leave, we must give a month of notice."),
        ("boiler serial number", "BX-20", "The boiler serial number is BX-20."),
    ],
)
def test_a_question_and_its_answer_make_a_statement(question, answer, expected):
    assert statement(question, answer) == expected
