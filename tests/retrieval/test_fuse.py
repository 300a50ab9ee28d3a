import pytest

from leadline.core.records import Hit, Via
from leadline.flow.processor import QUERY, Context, Request
from leadline.retrieval.fuse import Fuse


def listed(node, **scores):
    return [Hit(id=name, text=name, score=score, node=node, signals={node: score}) for name, score in scores.items()]


def fused(hits, **conf):
    return Fuse(**conf).process(Context(Request(), {QUERY: "q"}), hits)


def order(hits):
    return "".join(hit.id for hit in hits)


def test_scores_on_different_scales_count_alike():
    hits = fused(listed("one", a=900, b=800, c=100) + listed("two", c=0.3, b=0.28, a=0.1))
    assert order(hits) == "bac"
    assert [hit.score for hit in hits] == pytest.approx([0.8875, 0.5, 0.5])


def test_a_passage_appears_once_with_every_list_s_signals_and_its_via():
    followed = [hit.replace(via=Via("x", "Hesk")) for hit in listed("two", a=0.5)]
    [hit] = fused(listed("one", a=7) + followed)
    assert (hit.signals, hit.via) == ({"one": 7, "two": 0.5}, Via("x", "Hesk"))


def test_rrf_reads_places_and_not_scores():
    hits = fused(listed("one", a=900, b=2, c=1) + listed("two", b=3, c=2, a=1), method="rrf", rrf_k=1)
    assert order(hits) == "bac"
    assert hits[0].score == pytest.approx(1 / 3 + 1 / 2)


def test_weights_favour_a_parent():
    hits = listed("one", a=2, b=1) + listed("two", b=2, a=1)
    assert (order(fused(hits)), order(fused(hits, weights={"two": 3}))) == ("ab", "ba")


@pytest.mark.parametrize(("match", "expected"), [(0.9, "ab"), (0.1, "ba")])
def test_keywords_count_for_as_much_as_they_match(match, expected):
    keywords = [hit.replace(signals={"keyword": 7, "match": match}) for hit in listed("keyword", a=7)]
    assert order(fused(keywords + listed("dense", b=0.6, a=0.2))) == expected


def test_no_hits_give_no_hits():
    assert fused([]) == []
