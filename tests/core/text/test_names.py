import pytest
from hypothesis import given
from hypothesis import strategies as st

from leadline.core.text.names import candidate_keys, is_code, name_key, names, subject_keys
from leadline.core.text.words import normalize


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("She was built by Brandvold Shipyard in May 2022.", ["Brandvold Shipyard"]),
        (
            "In Lowmarket, Edith Quarrendon's uncle met Richard L. Bare.",
            ["Lowmarket", "Edith Quarrendon", "Richard L. Bare"],
        ),
        ("The Bank of the West paid Corrie & Daughters.", ["Bank of the West", "Corrie & Daughters"]),
        ("It is under contract HT-2291 and ticket ＯＰＳ－１７.", ["HT-2291", "OPS-17"]),
        ("Who sailed in the 1990s on a 19th-century boat?", []),
        ("Hesk is small. Hesk is far.", ["Hesk"]),
    ],
)
def test_names_and_codes_are_found_in_order(text, expected):
    assert names(text) == expected


def test_chinese_people_firms_and_titles_are_found():
    found = names("张伟在青岚港务集团工作，写了《潮汐手册》，合同编号为HT-2291。")
    assert {"张伟", "青岚港务集团", "潮汐手册", "HT-2291"} <= set(found)


def test_codes_are_told_from_words_and_numbers():
    assert all(map(is_code, ["HT-2291", "INV2024/17", "20240117"]))
    assert not any(map(is_code, ["1874", "21st", "Hesk", "well-known", "35-minute"]))


def test_a_passage_is_about_its_title_its_heading_and_the_name_that_opens_it():
    keys = subject_keys("Marigold (ferry)", ["Contract HT-2291"], "Ada Marie Quill (born 1950) is a pilot.")
    assert {name_key(name) for name in ("Marigold", "HT-2291", "Ada Marie Quill", "Ada Quill")} <= keys
    assert name_key("沈若舟") in subject_keys("", [], "沈若舟是一名电化学工程师。")


def test_a_passage_that_opens_with_no_name_is_about_none():
    assert subject_keys("", [], "She was built in Stavnes.") == set()


def test_candidate_keys_hold_names_that_capitals_do_not_delimit():
    text = "He made The Man Who Knew Too Much twice."
    [(start, end)] = candidate_keys(text)["the man who knew too much"]
    assert text[start:end] == "The Man Who Knew Too Much"
    assert "made the man" not in candidate_keys(text)
    assert "made the man" in candidate_keys(text, any_case=True)


@given(st.text("Aa Bb.-&'’1《》“”·张伟公司的"))
def test_every_name_is_a_piece_of_its_text(text):
    assert all(name and name in normalize(text) for name in names(text))
