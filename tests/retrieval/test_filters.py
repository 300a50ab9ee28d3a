from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leadline import Hit
from leadline.flow.processor import Context, Request
from leadline.retrieval.filters import Diversify, Filter, Limit
from tests.flow.toys import hits, ids

WORDS = [first + second for first in "abcdefghij" for second in "abcdefghij"]
HITS = [
    Hit(id="a", text="a", kind="table", page=3, collection="law", signals={"rank": 0.9}, metadata={"year": 2021}),
    Hit(id="b", text="b", score=1, collection="news", signals={"keyword": 7}),
]


def context(**variables):
    return Context(Request(k=2), {"Query": "q", **variables})


def test_limit_keeps_its_own_k_or_else_the_callers():
    assert [ids(Limit(k=k).process(context(), hits("1234"))) for k in (3, None)] == ["123", "12"]


@pytest.mark.parametrize(
    ("rule", "kept"),
    [
        ("Kind == 'table' && Page == 3", "a"),
        ("Collection == wanted", "b"),
        ("(Signals.rank ?? 0) > 0.5", "a"),
        (".Score >= Hits[-1].Score", "b"),
    ],
)
def test_filter_sees_the_hit_the_list_and_the_variables(rule, kept):
    ctx = context(wanted="news")
    assert (ids(Filter(rule=rule).process(ctx, HITS)), ctx.effects) == (kept, None)


def test_filter_drops_a_hit_on_which_its_rule_fails_and_says_so():
    ctx = context()
    assert ids(Filter(rule="Meta.year > 2020").process(ctx, HITS)) == "a"
    assert ctx.effects.degraded
    assert "1 of 2 hits" in ctx.effects.warnings[0]


@pytest.mark.parametrize(
    ("text", "near", "other"),
    [
        (" ".join(WORDS[:60]), " ".join(WORDS[1:60]), " ".join(WORDS[30:90])),
        ("The ferry leaves at nine.", "THE  FERRY leaves at nine", "The ferry leaves at ten."),
        ("渡轮每天九点从北码头出发。", "渡轮每天九点，从北码头出发", "灯塔每天六点点亮。"),
    ],
)
def test_diversify_drops_a_near_duplicate_of_a_better_hit(text, near, other):
    found = [Hit(id=str(n), text=each) for n, each in enumerate((text, near, other))]
    assert ids(Diversify().process(context(), found)) == "02"
    assert ids(Diversify(similarity=None).process(context(), found)) == "012"


@pytest.mark.parametrize("ending", ["is due in 90 days", "is not due in 30 days"])
def test_diversify_keeps_a_text_that_differs_in_a_figure_or_a_negation(ending):
    opening = " ".join(WORDS)
    found = [Hit(id="0", text=f"{opening} is due in 30 days"), Hit(id="1", text=f"{opening} {ending}")]
    assert ids(Diversify().process(context(), found)) == "01"


def test_diversify_caps_sources_and_documents():
    places = ["f1", "f1", "f2", "g1", "f3"]
    found = [Hit(id=str(n), text=str(n), source=place[0], document_id=place[1]) for n, place in enumerate(places)]
    assert ids(Diversify(per_source=2).process(context(), found)) == "013"
    assert ids(Diversify(per_document=1).process(context(), found)) == "0234"


@given(st.lists(st.lists(st.sampled_from("abc"), min_size=1, max_size=12), max_size=10), st.floats(0.05, 1))
def test_diversify_finds_what_comparing_every_pair_finds(texts, similarity):
    kept = {}
    for n, words in enumerate(texts):
        pairs = set(pairwise(["", *words]))
        if all(len(pairs & other) / len(pairs | other) < similarity for other in kept.values()):
            kept[str(n)] = pairs
    found = [Hit(id=str(n), text=" ".join(words)) for n, words in enumerate(texts)]
    assert ids(Diversify(similarity=similarity).process(context(), found)) == "".join(kept)
