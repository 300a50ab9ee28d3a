import pytest

from leadline.core.records import Hit, Phrase
from leadline.index.phrases import holds
from leadline.retrieval.syntax import Query, parse, with_every_word


def test_phrases_and_exclusions_are_taken_out_of_a_query():
    assert parse('"force majeure" supplier -pandemics -"act of God" -ZX-44') == Query(
        "force majeure supplier",
        (
            Phrase("force majeure"),
            Phrase("pandemics", excluded=True, stemmed=True),
            Phrase("act of God", excluded=True),
            Phrase("ZX-44", excluded=True),
        ),
    )
    assert parse("渡轮“早上六点” -货船") == Query("渡轮 早上六点", (Phrase("早上六点"), Phrase("货船", excluded=True)))


@pytest.mark.parametrize(
    "query",
    [
        'Who directed "The Long Tide"?',
        'who directed "The Long Tide"',
        'Is "Kestrel" a ferry?',
        "What does tar -xzf do?",
        "“海燕号”是谁建造的",
        'Mice given "low" doses of the drug lose weight faster than untreated animals kept in cold rooms.',
        "--watch",
        "well-known port - north",
        "ls -l",
        "-Werror",
        "cold -40 degrees",
        'a 5" nail and a 3" screw',
        'an "unclosed phrase',
        '"" ""',
    ],
)
def test_a_question_an_option_and_ordinary_punctuation_are_no_syntax(query):
    assert parse(query) == Query(query)


def test_an_exhaustive_query_needs_each_word_but_the_stop_words():
    assert with_every_word(parse('the patents --watch "free software"')).phrases == (
        Phrase("free software"),
        Phrase("patents", stemmed=True),
        Phrase("--watch"),
    )


@pytest.mark.parametrize(
    ("phrase", "found", "missed"),
    [
        ("force majeure", "A *Force\nMajeure* event", "majeure force; workforce majeure; force majeures"),
        ("--watch", "Use `--watch`.", "--watch-path, no---watch, watch"),
        ("C++", "in C++, too", "in C, too"),
        ("ERR_IO", "throws `ERR_IO`", "ERR_IO_FULL and MY_ERR_IO"),
        ("2.4", "since 2.4.", "2.41 and 2.4.1 and 12.4 and 1.2.4"),
        ("muller's fare.", "Müller’s fare is", "Muller fare"),
        ("渡轮码头", "新渡輪碼頭建于", "渡轮和码头"),
    ],
)
def test_a_phrase_is_whole_words_in_order(phrase, found, missed):
    assert holds(Hit(id="", text=found), Phrase(phrase))
    assert not holds(Hit(id="", text=missed), Phrase(phrase))
