import pytest

from leadline.research.reasoners.extractive.comparison import comparison


@pytest.mark.parametrize(
    ("question", "first", "wanted"),
    [
        ("Which ferry was built first, Petrel or Dunlin?", "When was Petrel built?", "earlier"),
        ("Who is younger, Ada Quill or Odile Marsh?", "When was Ada Quill born?", "later"),
        ("Was Petrel or Dunlin launched later?", "When was Petrel launched?", "later"),
        ("Which yard has the owner who died first, Orrin or Corrie?", "When did the owner of Orrin die?", "earlier"),
        ("Are Ada Quill and Odile Marsh from the same town?", "What town is Ada Quill from?", "same"),
    ],
)
def test_each_side_gets_a_question_of_its_own(question, first, wanted):
    found = comparison(question)
    assert (found.questions[0], found.wanted) == (first, wanted)


@pytest.mark.parametrize(
    "question",
    [
        "Which is faster, Petrel or Dunlin?",
        "Which was built first, Petrel or Dunlin or Marigold?",
        "Are the owners of Petrel and Dunlin from the same town?",
        "Do Petrel and Dunlin have owners who are from the same town?",
        "Who sailed first?",
    ],
)
def test_what_code_cannot_compare_is_left_to_quotations(question):
    assert comparison(question) is None


@pytest.mark.parametrize(
    ("first", "second", "verdict"),
    [
        ("1993", "May 2022", ("Petrel", "1993 < May 2022")),
        ("3 May 1993", "April 30, 1993", ("Dunlin", "April 30, 1993 < 3 May 1993")),
        ("1993", "May 1993", None),
        ("1990–1995", "1993", None),
        ("1200 BC", "1100 BC", None),
        ("long ago", "1993", None),
    ],
)
def test_dates_decide_only_where_they_differ(first, second, verdict):
    assert comparison("Which was built first, Petrel or Dunlin?").verdict(first, second) == verdict


def test_answers_that_agree_only_in_part_settle_nothing():
    same = comparison("Are Ada Quill and Odile Marsh from the same town?")
    assert [same.verdict("Varde", other) for other in ("Varde", "Hesk", "New Varde")] == [
        ("yes", "Varde = Varde"),
        ("no", "Varde ≠ Hesk"),
        None,
    ]
