import pytest

from leadline.research.reasoners.extractive.description import description


@pytest.mark.parametrize(
    "marked",
    [
        "Who founded [the company that built the Marigold]?",
        "Who is the mayor of [the town where Ada Quill was born]?",
        "When did [the yard that built the Petrel] close?",
        "Where was [the designer of the Skerrow Light] born?",
        "What did [the founder of Corrie & Daughters] die of?",
        "What is [the island where Lowmarket is located] named after?",
        "What is the place of birth of [Ada Quill's father]?",
        "When is [the captain of the Petrel]'s birthday?",
        "Which country [the founder of Orrin Marine] is from?",
        "Who founded [a Dutch firm that makes rope]?",
        "[the yard that built the Petrel] was founded by whom?",
        "Who repaired the engine of [the oldest Hesk ferry]?",
        "How much did Orrin Marine pay for [the firm that made the Kestrel]?",
    ],
)
def test_a_name_can_take_the_place_of_the_innermost_description(marked):
    found = description(marked.replace("[", "").replace("]", ""))
    assert found.asked_of(f"[{found.text}]") == marked


@pytest.mark.parametrize(
    "question",
    [
        "Who built the Marigold?",
        "What is the population of Hesk?",
        "When did the Marigold's batteries fail?",
        "To what torque are the brake bolts tightened in revision F?",
        "At which berth is the night ferry moored in Port Averil?",
        "Who is the man who built the Marigold?",
        "Which is older, the yard that built the Petrel or Brandvold Shipyard?",
        "青岚电池的创办人是谁？",
        "",
    ],
)
def test_a_question_of_one_step_describes_nothing(question):
    assert description(question) is None


@pytest.mark.parametrize(
    ("question", "first", "second"),
    [
        ("Who is Ada Quill's maternal grandfather?", "Who is the mother of Ada Quill?", "Who is the father of X?"),
        ("Who was the mother-in-law of Ada Quill?", "Who is the spouse of Ada Quill?", "Who is the mother of X?"),
    ],
)
def test_a_distant_relative_is_two_near_ones(question, first, second):
    found = description(question)
    assert (found.question, found.asked_of("X")) == (first, second)
