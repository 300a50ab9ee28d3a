from xml.etree import ElementTree

import pytest

from leadline.evaluation import System, evaluate
from leadline.evaluation.plot import plot
from leadline.evaluation.systems import Response
from tests.evaluation.toys import dataset, documents, ranker


def drawn(questions, systems):
    root = ElementTree.fromstring(plot(evaluate(questions, systems, documents("ab"))))
    return root, [element.text for element in root.iterfind(".//{*}text")]


@pytest.mark.parametrize(("ranking", "figure"), [("a", "100.0"), ("b", "0.0"), ("ba", "63.1")])
def test_scores_are_written_out_and_drawn_inside_their_chart(ranking, figure):
    root, texts = drawn(dataset({"q": {"a": 1}}), {"s": ranker({"q": ranking})})
    assert f"s {figure}" in texts
    dots = root.findall(".//{*}circle")
    assert dots and all(0 <= float(dot.get("cx")) <= 480 and 0 <= float(dot.get("cy")) <= 320 for dot in dots)


def test_names_stay_text():
    root, texts = drawn(dataset({"q": {"a": 1}}, name="R&D\x1b<b>"), {'"><script>': ranker({"q": "a"})})
    assert {"R&D\ufffd<b>", '"><script> 100.0'} <= set(texts)
    assert root.find(".//{*}script") is None


def test_answers_alone_can_be_drawn():
    writer = System(lambda question: Response(markdown="Paris"), writes=True)
    _, texts = drawn(dataset({"q": {}}, {"q": ["Paris"]}), {"ask": writer})
    assert "answer@100" in texts and "Recall by depth" not in texts
