import pytest

from leadline.evaluation.answers import agrees, exact_match, f1, holds_answer, is_yes_or_no, opening


@pytest.mark.parametrize(
    ("report", "answer", "held"),
    [
        ("He died in **Mülheim** an der Ruhr. [1]", "Mulheim an der Ruhr", True),
        ("Born in New [1][2] York.", "new york", True),
        ("It seats 3,677.", "3677", True),
        ("They called him BFG.", "The BFG", True),
        ("青岚电池成立于2009年。[1]", "2009年", True),
        ("She was Romanian.", "Roman", False),
        ("It has vitamin C.", "vitamin A", False),
        ("It is 3.5 m long.", "3", False),
        ("There were several. [2]", "2", False),
        ("1. Several\n> 2. Others", "2", False),
        ("See [the page](https://example.org/paris).", "Paris", False),
        ("Anything.", "?", False),
        ("well-known — " * 99 + "[1] Paris", "Paris", True),
        ("word " * 100 + "Paris", "Paris", False),
        ("字" * 98 + "北京", "北京", True),
        ("字，" * 99 + "北京", "北京", False),
    ],
)
def test_an_answer_is_whole_words_among_the_first_hundred(report, answer, held):
    assert holds_answer(opening(report), [answer]) is held


def test_an_alias_does_not_make_a_question_yes_or_no():
    assert is_yes_or_no(["Yes."]) and is_yes_or_no(["不是"])
    assert not is_yes_or_no(["Norway", "NO"])


@pytest.mark.parametrize(
    ("given", "answers", "exact", "overlap", "right"),
    [
        ("the “Skerrow” Ferry.", ["Skerrow ferry"], True, 1, True),
        ("$1,496", ["1496"], True, 1, True),
        ("Ada", ["Lady Lovelace", "ada"], True, 1, True),
        ("twelve", ["twelve euros"], False, 2 / 3, True),
        ("about twelve euros", ["twelve euros"], False, 0.8, True),
        ("ten euros", ["twelve euros"], False, 0.5, False),
        ("York, New", ["New York"], False, 1, False),
        ("Bora", ["Bora Bora"], False, 2 / 3, True),
        ("Romanian", ["Roman"], False, 0, False),
        ("A", ["a"], True, 1, True),
        ("《红楼梦》。", ["红楼梦"], True, 1, True),
        ("北京市", ["北京"], False, 0.8, True),
        ("2008年", ["2009 年"], False, 0.5, False),
    ],
)
def test_a_short_answer_is_scored_against_the_nearest_gold_one(given, answers, exact, overlap, right):
    assert exact_match(given, answers) is exact
    assert f1(given, answers) == pytest.approx(overlap)
    assert agrees(given, answers) is right
