import pytest

from leadline.core.records import Hit
from leadline.research.reasoners.extractive.comparison import comparison
from leadline.research.reasoners.extractive.measures import decide, shared
from leadline.research.reasoners.extractive.statements import affirms
from leadline.retrieval.answering.quotations import quotations


@pytest.mark.parametrize(
    ("question", "last", "wanted"),
    [
        ("Which ferry was built first, Petrel or Dunlin?", "When was Dunlin built?", "less"),
        ("Who is younger, Ada Quill or Odile Marsh?", "When was Odile Marsh born?", "more"),
        ("Was Petrel or Dunlin launched later?", "When was Dunlin launched?", "more"),
        ("Who was born first out of Ada Quill and Odile Marsh?", "When was Odile Marsh born?", "less"),
        ("Which of the Petrel and the Dunlin was built first?", "When was the Dunlin built?", "less"),
        ("Which yard has the owner who died first, Orrin or Corrie?", "When did the owner of Corrie die?", "less"),
        ("Who lived longer, Ada Quill or Odile Marsh?", "When did Odile Marsh die?", "more"),
        ("Between Petrel and Dunlin, which is slower?", "How fast is Dunlin?", "less"),
        ("Which carries more cars, Petrel or Dunlin?", "How many cars does Dunlin carry?", "more"),
        ("Which has the lower rent, the lease or the charter?", "What is the rent of the charter?", "less"),
        ("Are Ada Quill and Odile Marsh from the same town?", "What town is Odile Marsh from?", "same"),
        ("Were the Petrel and the Dunlin built by the same yard?", "What yard was the Dunlin built by?", "same"),
        ("Do the lease and the charter have the same term?", "What is the term of the charter?", "same"),
        ("Are the owners of Petrel and Dunlin from the same town?", "What town is the owner of Dunlin from?", "same"),
        ("Do Petrel and Dunlin have owners from the same town?", "What town is the owner of Dunlin from?", "same"),
        ("Are Petrel and Dunlin both ferries?", "Dunlin: ferries?", "both"),
        ("Which ferry is electric, Petrel or Dunlin?", "Dunlin: electric?", "either"),
        ("What job do Ada Quill and Odile Marsh have in common?", "What job do Odile Marsh have?", "shared"),
    ],
)
def test_each_side_gets_a_question_of_its_own(question, last, wanted):
    found = comparison(question)
    assert (list(found.questions)[-1].rstrip("?"), found.wanted) == (last.rstrip("?"), wanted)


@pytest.mark.parametrize(
    "question",
    [
        "Which is better, Petrel or Dunlin?",
        "Which was built first, Petrel or Dunlin or Marigold?",
        "Are Petrel and Dunlin and Marigold from the same yard?",
        "Are Petrel and Dunlin both ferries or tugs?",
        "Who sailed first?",
        "How do both Petrel and Dunlin handle ice?",
        "What do Petrel and Dunlin have in common?",
        "Which lacks a ramp, Petrel or Dunlin?",
        "What is the fee for a lost, stolen or damaged badge?",
        "Which is not electric, Petrel or Dunlin?",
        "What job do Ada and Odile and Ivo have in common?",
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
    assert decide(comparison("Which was built first, Petrel or Dunlin?"), (first, second)) == verdict


@pytest.mark.parametrize(
    ("first", "second", "verdict"),
    [
        ("98.5 metres (323 ft)", "1,020 metres", ("Dunlin", "1,020 metres > 98.5 metres")),
        ("98 metres", "200 feet", None),
        ("over 90 metres", "95 metres", None),
        ("90 to 99 metres", "80 to 120 metres", None),
        ("98 metres", "98 metres", None),
    ],
)
def test_amounts_decide_only_in_one_unit(first, second, verdict):
    assert decide(comparison("Which is longer, Petrel or Dunlin?"), (first, second)) == verdict


def test_years_alone_do_not_order_lives_of_about_one_length():
    lived = comparison("Who lived longer, Ada or Odile?")
    assert decide(lived, ("1900", "1970", "1910", "1990")) == ("Odile", "1910 to 1990 > 1900 to 1970")
    assert decide(lived, ("1900", "1970", "1910", "1981")) is None
    assert decide(lived, ("2 May 1900", "9 May 1970", "1 June 1910", "3 March 1980"))[0] == "Ada"


def test_answers_that_agree_only_in_part_settle_nothing():
    same = comparison("Are Ada Quill and Odile Marsh from the same town?")
    assert [decide(same, ("Varde", other)) for other in ("Varde", "Hesk", "New Varde")] == [
        ("yes", "Varde = Varde"),
        ("no", "Varde ≠ Hesk"),
        None,
    ]


def test_a_country_is_known_by_any_of_its_names_and_a_town_is_none():
    same = comparison("Are Orrin and Corrie from the same country?")
    assert [decide(same, ("Dutch", other)) for other in ("the Netherlands", "Norway", "Delft", "New Mexico")] == [
        ("yes", "Dutch = the Netherlands"),
        ("no", "Dutch ≠ Norway"),
        None,
        None,
    ]


@pytest.mark.parametrize(
    ("sentence", "holds"),
    [
        ("The Petrel (built 1993) is a small diesel ferry that serves Hesk.", True),
        ("The Petrel is not a diesel ferry.", False),
        ("The Petrel is not a diesel ferry with a bar.", None),
        ("The Petrel is a tug.", None),
        ("The Petrel is a tender for diesel ferries.", None),
        ("The Petrel is a former diesel ferry.", None),
        ("The Petrel's sister is a diesel ferry.", None),
    ],
)
def test_only_a_plain_statement_says_yes_or_no(sentence, holds):
    [quotation] = quotations(Hit(id="1", text=sentence))
    assert affirms(quotation, "the Petrel", "diesel ferries") is holds


@pytest.mark.parametrize(
    ("one", "other", "common"),
    [
        ("a poet, ship's pilot and painter", "a painter and harbour pilot", "painter"),
        ("a one year lease", "a three year lease", ""),
        ("the Royal Navy", "the Royal Air Force", ""),
        ("30 days", "60 days", ""),
        ("a pilot", "not a pilot", ""),
    ],
)
def test_only_a_whole_item_is_shared(one, other, common):
    assert shared([one, other], [f"Ada is {one}.", f"Odile is {other}."], "What are Ada and Odile both?") == common
