import pytest

from leadline import Flow, Leadline
from leadline.models.tokens import estimate_tokens
from tests.models.scripted import Fail, Say
from tests.research import harbour

library, server, client = harbour.library, harbour.server, harbour.client
QUERY = "dredger silt"


def flow(**conf):
    nodes = [
        {"name": "find", "processor": "keyword"},
        {"name": "rank", "processor": "llm_rank", "processor_conf": conf},
    ]
    return Flow.load({"name": "judged", "nodes": nodes, "edges": [{"source": "find", "target": "rank"}]})


def ids(result):
    return [hit.id for hit in result.hits]


@pytest.mark.parametrize(
    "reply", [{"relevant": [3, 99, 2, 3]}, "[3] > [2]", '<think>1?</think>```json\n{"best": ["3", "2"]}\n```']
)
def test_one_call_puts_the_picked_hits_first(client, server, reply):
    server.script["write"] = reply
    first, second, third, *rest = ids(client.search(QUERY, flow="keyword"))
    assert ids(client.search(QUERY, flow=flow())) == [third, second, first, *rest]
    assert len(server.requests) == 1
    assert ids(client.search(QUERY, flow=flow(drop=True))) == [third, second]


def test_hits_are_shortened_to_the_window_and_again_after_an_overflow(library, server):
    server.script["write"] = [Fail(400, code="context_length_exceeded"), {"relevant": [2]}]
    with Leadline(context_window=1500) as client:
        assert not client.search(QUERY, flow=flow(model=server.model)).degraded
    first, second = (estimate_tokens(request.text) for request in server.requests)
    assert second < first <= 1500 - server.requests[0].body["max_tokens"]


def test_without_a_model_or_a_ranking_the_hits_pass_on_with_a_warning(library, server):
    server.script["write"] = "The fare is 12 euros."
    with Leadline() as client:
        for conf in ({}, {"model": server.model}):
            result = client.search(QUERY, flow=flow(**conf))
            assert (result.degraded, ids(result)) == (True, ids(client.search(QUERY, flow="keyword")))
    assert len(server.requests) == 1


def test_a_ranking_that_the_provider_broke_off_drops_no_hit(client, server):
    server.script["write"] = Say('{"relevant": [3, 1', finish="insufficient_system_resource")
    result = client.search(QUERY, flow=flow(drop=True))
    assert (result.degraded, ids(result)) == (True, ids(client.search(QUERY, flow="keyword")))


def test_its_calls_count_towards_a_runs_usage(library, server):
    server.script["write"] = {"relevant": [1]}
    with Leadline() as client:
        assert client.ask(harbour.FARE, flow=flow(model=server.model), max_rounds=1).usage.llm_calls == 1
