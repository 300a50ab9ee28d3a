import pytest

from leadline.core.records import Hit, Table
from leadline.core.settings import Settings
from leadline.flow.processor import QUERY, Context, Request
from leadline.flow.services import Services
from leadline.models.pool import ModelPool
from leadline.retrieval.rank import Rank

TEXTS = {
    "paint": "The ferry was painted blue last year.",
    "chinese": "渡轮每天早上八点出发。",
    "answer": "The ferry fare is ten euros.",
    "tide": "The tide turns at noon.",
}
HITS = [Hit(id=name, text=text, score=1 - place / 10) for place, (name, text) in enumerate(TEXTS.items())]


@pytest.fixture(scope="module")
def rank():
    services = Services(None, ModelPool(Settings()), Settings())

    def rank(hits, query="How much is the ferry fare?", **conf):
        return Rank(**conf).process(Context(Request(services=services), {QUERY: query}), hits)

    return rank


def test_the_answer_rises_past_text_that_the_model_cannot_read(rank):
    hits = rank(HITS, weight=1)
    assert [hit.id for hit in hits] == ["answer", "chinese", "paint", "tide"]
    assert [hit.signals.get("rank", 0) > 0.9 for hit in hits] == [True, False, False, False]
    assert "rank" not in hits[1].signals
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)


def test_one_long_table_does_not_keep_the_answer_from_the_model(rank):
    table = Table(columns=("Day", "Ferry"))
    rows = [Hit(id=str(n), text=f"Day {n} | Petrel", source="log.csv", table=table, score=1) for n in range(30)]
    hits = rank([*rows, HITS[2].replace(score=0.9), HITS[3].replace(score=0)])
    assert (hits[0].id, hits[-1].id, len(hits)) == ("answer", "tide", 32)
    assert sum("rank" in hit.signals for hit in hits) == 8


def test_a_query_that_the_named_model_cannot_read_changes_nothing(rank):
    assert rank(HITS, "渡轮的票价是多少？", model=Settings().ranker) == HITS


def test_a_chinese_query_is_ranked_by_the_multilingual_model(rank):
    assert rank(HITS, "渡轮的票价是多少？", weight=1)[0].id == "answer"
    assert rank(HITS, "渡轮几点出发？", weight=1)[0].id == "chinese"


def test_only_the_top_is_read(rank):
    assert rank(HITS, top=2, weight=1)[2:] == HITS[2:]


def test_hits_far_behind_the_best_are_left_unread(rank):
    hits = [Hit(id=str(score), text=TEXTS["tide"], score=score) for score in (9.0, 8.0, 1.0)]
    assert ["rank" in hit.signals for hit in rank(hits, within=50)] == [True, True, False]


def test_a_hit_far_behind_is_read_if_its_title_is_mentioned_and_then_passes_the_unread(rank):
    hits = [
        Hit(id="best", title="Petrel", text="The Petrel sails for the Skua Line.", score=9),
        Hit(id="unnamed", title="Ku", text=TEXTS["tide"], score=4),
        Hit(id="by hit", title="Skua Line (company)", text=TEXTS["paint"], score=3),
        Hit(id="same title", title="Skua Line (company)", text=TEXTS["tide"], score=2),
        Hit(id="by query", title="Ferry fare", text=TEXTS["answer"], score=1),
    ]
    ranked = rank(hits, within=10, weight=1)
    assert (ranked[0].id, [hit.id for hit in ranked[3:]]) == ("by query", ["unnamed", "same title"])
    assert ["rank" in hit.signals for hit in ranked] == [True, True, True, False, False]


@pytest.mark.parametrize(("place", "read"), [(0, 1), (2, 4), (5, 6)])
def test_reading_stops_with_the_batch_that_holds_a_sure_hit(rank, place, read):
    hits = [Hit(id=str(at), text=TEXTS["answer" if at == place else "tide"], score=-at) for at in range(6)]
    ranked = rank(hits, sure=90)
    assert (ranked[0].id, len(ranked), sum("rank" in hit.signals for hit in ranked)) == (str(place), 6, read)


def test_a_weight_of_nothing_adds_the_signal_and_keeps_the_order(rank):
    hits = rank(HITS, weight=0)
    assert [hit.id for hit in hits] == list(TEXTS)
    assert hits[2].signals["rank"] > 0.9


def test_the_model_reads_a_passage_s_title_and_headings(rank):
    bare = Hit(id="bare", text="It is ten euros.")
    assert rank([bare, bare.replace(id="placed", title="Ferry", headings=("Fare",))], weight=1)[0].id == "placed"
