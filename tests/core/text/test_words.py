import pytest
from hypothesis import given
from hypothesis import strategies as st

from leadline.core.text.words import content_terms, fold, fragments, mended, normalize, spelling, terms


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("The ferries were SAILING", "the ferry were sails"),
        ("ＦＥＲＲＹ　２０２４", "ferry 2024"),
        ("Mülheim, Łódź, Straße", "Mulheim Lodz strasse"),
        ("cafe\u0301", "café"),
        ("ofﬁce", "office"),
        ("har\u00adbour", "harbour"),
        ("⼈⺠币 ⻓江", "人民币 长江"),
        ("9,000 tonnes", "9000 tonnes"),
        ("HT‑2291", "ht-2291"),
    ],
)
def test_ways_of_writing_the_same_words_give_the_same_terms(one, other):
    assert terms(one) == terms(other) != []


def test_chinese_is_cut_into_words_and_latin_inside_it_is_stemmed():
    assert {"灯塔", "点亮", "ferri"} <= set(terms("灯塔每晚为ferries点亮。"))


def test_a_decimal_is_one_term():
    assert terms("It rose 3.5 percent.")[2] == "3.5"


def test_scripts_with_vowel_signs_or_without_spaces_are_searchable():
    assert terms("हिन्दी भाषा") == ["हिन्दी", "भाषा"]
    assert set(terms("フェリー")) < set(terms("あのフェリーです"))


def test_content_terms_leave_out_stop_words_in_both_languages():
    assert content_terms("Who was the harbour's master?") == ["harbour", "master"]
    assert content_terms("灯塔是什么") == ["灯塔"]


def test_fragments_do_not_depend_on_the_words_around_them():
    assert set(fragments("沈若舟")) < set(fragments("公司由沈若舟于2009年创办"))
    assert fragments("see HT-2291, a well-known one") == terms("HT2291")


def test_normalize_keeps_case_and_accents():
    assert normalize("Ｚürich ⻢") == "Zürich 马"


@given(st.text(st.characters(exclude_categories=())))
def test_any_text_gives_terms_that_can_be_stored(text):
    for term in terms(text) + fragments(text) + spelling(text):
        assert term.encode().split() == [term.encode()]


@given(st.text("abzXY019 ,.-_"))
def test_the_quick_path_for_ascii_agrees_with_the_general_one(text):
    assert terms(f"{text} 港") == [*terms(text), "港"]
    assert spelling(f"{text} 港") == [*spelling(text), "港"]
    assert fold(f"{text} 港") == f"{fold(text)} 港"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Tramline v2.4.1", "tramline 2.4.1"),
        ("sales in FY22", "sales in 2022"),
        ("FY2018", "2018"),
        ("車輛檢驗", "车辆检验"),
    ],
)
def test_two_spellings_of_one_thing_have_the_same_terms(one, other):
    assert terms(one) == terms(other)
    assert fragments(one) == fragments(other)


def test_a_version_is_one_term_and_is_found_by_its_series():
    assert terms("2.4.1 and 1.4.2") == ["2.4.1", "and", "1.4.2"]
    assert fragments("v2.4.1") == ["2.4"]


def test_a_slip_is_mended_and_a_word_of_another_meaning_is_not():
    known = {"advertising", "hyperthyroidism", "interstate", "employees", "symptomatic"}
    assert {mended(word, known) for word in ("advertsing", "advertisiing", "advertisnig")} == {"advertising"}
    others = ["hypothyroidism", "intrastate", "employers", "asymptomatic"]
    assert [mended(word, known) for word in others] == others
