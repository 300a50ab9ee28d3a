import pytest

from leadline.retrieval.answering.series import is_of_another, lacks_the_model


@pytest.mark.parametrize(
    ("question", "sentence", "expected"),
    [
        ("How long did phase 3 last?", "Phase 2 lasted a year.", True),
        ("How long did the third phase last?", "Phase 2 lasted a year.", True),
        ("How long did the third phase last?", "Phase 3 lasted a year.", False),
        ("Where was Expo22 held?", "Expo6 was held in Varde until May 22nd.", True),
        ("Where was Expo22 held?", "Expo6 was held in Varde from 23 to 31 August 2014.", True),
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


@pytest.mark.parametrize(
    ("question", "context", "expected"),
    [
        ("What is the codename of Keel 14?", "Release: 7.4. Codename: wheat.", True),
        ("What is the codename of Keel 7?", "Release: 7.4. Codename: wheat.", False),
        ("What is the range of the Skiff v3.0?", "The Skiff 3 goes 90 km.", False),
        ("What is the range of the Skiff 3?", "The Skiff goes 90 km.", True),
        ("What is the range of the Skiff 3?", "Skiffs 2 to 5 go 90 km.", False),
        ("What was the cost of Phase 3?", "The third phase cost $90.", False),
        ("What was the balance as of June 30?", "The balance was $90.", False),
        ("Which port does it use on Keel 14?", "It uses port 80.", False),
    ],
)
def test_a_models_number_must_be_told(question, context, expected):
    assert lacks_the_model(question, context) is expected
