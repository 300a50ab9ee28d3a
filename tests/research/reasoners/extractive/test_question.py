import pytest

from leadline.research.reasoners.extractive.question import parts, shape


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("How has the port changed over time?", "survey"),
        ("What is the history of the bicycle?", "survey"),
        ("Summarise our supplier contracts", "survey"),
        ("Tell me about Hesk", "survey"),
        ("请介绍一下青岚电池", "survey"),
        ("青岚电池是如何发展起来的？", "survey"),
        ("How does the ferry charge?", "explanation"),
        ("Why did the railway close?", "explanation"),
        ("What is a breakwater?", "explanation"),
        ("电池如何防止起火？", "explanation"),
        ("When did the Museum of Natural History change its name?", "fact"),
        ("How many cars does the ferry carry?", "fact"),
        ("How heavy is the anchor?", "fact"),
        ("What is the capital of Hesk?", "fact"),
        ("沈若舟毕业于哪所大学？", "fact"),
    ],
)
def test_the_grammar_of_a_question_decides_the_shape_of_its_report(question, expected):
    assert shape(question) == expected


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
