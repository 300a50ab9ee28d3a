import pytest

from leadline.research.reasoners.extractive.question import parts


def test_two_questions_in_one_are_split():
    assert parts("Who built the Petrel, and when was the Dunlin bought?") == [
        "Who built the Petrel",
        "when was the Dunlin bought?",
    ]


def test_a_second_question_is_given_the_name_that_it_leans_on():
    assert parts("Who built the Petrel? When was she launched?")[1] == "When was she launched? (Petrel)"


def test_a_question_about_each_is_asked_of_each():
    assert parts("Compare the Petrel and the Dunlin: when was each built?") == [
        "when was Petrel built?",
        "when was Dunlin built?",
    ]


def test_one_question_is_not_split_at_and():
    assert parts("Who runs the ferry and the pilot boat?") == []


@pytest.mark.parametrize(
    "question",
    [
        "Compare the Petrel and the Marigold: how do they differ from each other?",
        "Petrel and Dunlin are ferries. What does each ticket cost?",
        f"Compare {', '.join(f'Ship{n}x' for n in range(500))}: when did each sail?",
        "Who built it? " * 500,
    ],
    ids=["each other", "each noun", "many names", "many questions"],
)
def test_what_is_not_a_few_separate_questions_is_not_split(question):
    assert parts(question) == []
