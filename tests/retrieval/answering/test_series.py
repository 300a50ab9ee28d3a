import pytest

from leadline.retrieval.answering.series import is_of_another


@pytest.mark.parametrize(
    ("question", "sentence", "expected"),
    [
        ("How long did phase 3 last?", "Phase 2 lasted a year.", True),
        ("How long did the third phase last?", "Phase 2 lasted a year.", True),
        ("How long did the third phase last?", "Phase 3 lasted a year.", False),
        ("Where was Expo22 held?", "Expo6 was held in Varde until May 22nd.", True),
        ("What does grade 4 get?", "Grade 3 to grade 6 get a car.", False),
        ("What does grade 4 get?", "Grade 3 and above get a car.", False),
        ("Is it open on June 15?", "It opens on June 1.", False),
        ("What does level 1 pay?", "Level I pays $90, and level II pays $120.", False),
        ("What dose did group C get?", "Group B got 5 mg.", True),
        ("What does the 3-year plan cost?", "The five-year plan costs $90.", True),
        ("How long did phase 3 last?", "Phases 2 and 3 lasted a year.", False),
        ("How long did phase 3 last?", "The last phase took a year.", False),
    ],
)
def test_members_are_told_apart_however_they_are_numbered(question, sentence, expected):
    assert is_of_another(question, sentence, "") is expected


def test_a_sentence_may_go_on_about_the_member_before_it():
    assert not is_of_another("How long did phase 3 last?", "It lasted twice as long as phase 2.", "Phase 3 began.")
