from xml.etree import ElementTree

import pytest

from leadline.evaluation import System, evaluate
from leadline.evaluation.plot import plot
from leadline.evaluation.systems import Response
from tests.evaluation.toys import dataset, documents, ranker


def drawn(questions, systems):
    root = ElementTree.fromstring(plot(evaluate(questions, systems, documents("ab"))))
    return root, [element.text for element in root.iterfind("{*}text")]


@pytest.mark.parametrize(("ranking", "figure"), [("a", "100.0"), ("b", "0.0"), ("ba", "63.1")])
def test_scores_are_written_out_and_drawn_inside_the_picture(ranking, figure):
    root, texts = drawn(dataset({"q": {"a": 1}}), {"s": ranker({"q": ranking})})
    assert figure in texts
    for dot in root.iterfind("{*}circle"):
        assert 0 < float(dot.get("cx")) < int(root.get("width"))
        assert 0 < float(dot.get("cy")) < int(root.get("height"))


def test_names_stay_text():
    root, texts = drawn(dataset({"q": {"a": 1}}, name="R&D\x1b<b>"), {'"><script>': ranker({"q": "a"})})
    assert {"R&D <b>", '"><script>'} <= set(texts)
    assert root.find(".//{*}script") is None


def test_answers_alone_can_be_drawn():
    writer = System(lambda question: Response(markdown="Paris"), writes=True)
    _, texts = drawn(dataset({"q": {}}, {"q": ["Paris"]}), {"ask": writer})
    assert "answer@100" in texts and "Recall by depth" not in texts
