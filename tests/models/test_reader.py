"""The real question-answering model. The first run downloads it."""

import pytest

from leadline.core.errors import ModelError
from leadline.core.settings import Settings
from leadline.models.base import (
    ENGLISH_EMBEDDER,
    ENGLISH_ENTAILER,
    MULTILINGUAL_EMBEDDER,
    MULTILINGUAL_ENTAILER,
    MULTILINGUAL_RANKER,
    REVISIONS,
)
from leadline.models.pool import ModelPool

FOUNDED = "Brandvold Shipyard was founded in 1952 by Sunniva Aldous, a welder."


@pytest.fixture(scope="module")
def pool():
    return ModelPool(Settings())


def best(pool, question, text):
    [[first, *_]] = pool.reader().read(question, [text])
    return text[first.start : first.end], first.margin


def test_it_points_at_the_answer_and_prefers_none_to_a_wrong_one(pool):
    assert best(pool, "Who founded Brandvold Shipyard?", FOUNDED)[0] == "Sunniva Aldous"
    assert best(pool, "Who founded Brandvold Shipyard?", FOUNDED)[1] > 0 > best(pool, "How deep is it?", FOUNDED)[1]


def test_offsets_are_those_of_the_text_before_it_is_normalised(pool):
    text = "The ﬁrst ofﬁce…\u00ad was  small. 🚢 The fare is ＄１２."
    assert best(pool, "What is the fare?", text)[0] == "＄１２"


@pytest.mark.parametrize("before", [0, 52, 54, 56, 70])
def test_an_answer_is_found_wherever_the_windows_fall(pool, before):
    text = "The tide turns at noon today. " * before + FOUNDED + " Gulls nest there." * 20
    assert best(pool, "Who founded Brandvold Shipyard?", text)[0] == "Sunniva Aldous"


def test_an_empty_text_has_no_span_and_a_long_question_is_cut(pool):
    empty, found = pool.reader().read("渡" * 5000, [" ", FOUNDED])
    assert empty == []
    assert found[0].margin < 0


def test_a_model_in_the_wrong_role_is_refused(pool):
    with pytest.raises(ModelError, match="not a question-answering model"):
        pool.reader(ENGLISH_EMBEDDER)
    with pytest.raises(ModelError, match="is a reader, not an embedder"):
        pool.embedder(Settings().qa_model)


def test_every_default_model_is_pinned():
    defaults = {ENGLISH_EMBEDDER, MULTILINGUAL_EMBEDDER, MULTILINGUAL_RANKER, Settings().ranker, Settings().qa_model}
    assert REVISIONS.keys() == defaults | {ENGLISH_ENTAILER, MULTILINGUAL_ENTAILER}
