import pytest
from hypothesis import given
from hypothesis import strategies as st

from leadline.core.text.sentences import sentence_spans


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Pell left the U.S. in May.", "He came back."],
        ["It sails at 8:00 p.m. ET on Sundays.", "Book early."],
        ['He said "no."[12]', "In 2008, he left."],
        ["Use the fs.ReadStream class.", "It is fast."],
        ["Call `a ? b. Then(c)! Done` twice.", "`x.y` is set."],
        ["公司成立。", "2011年，公司投产。", "他说：“好。”", "真的吗？"],
    ],
)
def test_sentences_end_where_a_reader_would_stop(sentences):
    text = " ".join(sentences)
    assert [text[start:end] for start, end in sentence_spans(text)] == sentences


def test_a_stop_that_has_lost_its_space_still_ends_a_sentence():
    assert sentence_spans("The quay is old.The roof leaks.") == [(0, 16), (16, 31)]


@given(st.text(alphabet='ab` A.!?"[]1\n。中 '))
def test_spans_are_in_order_and_lose_no_text(text):
    assert "".join("".join(text[start:end] for start, end in sentence_spans(text)).split()) == "".join(text.split())
