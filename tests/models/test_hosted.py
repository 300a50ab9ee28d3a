from types import SimpleNamespace

import numpy as np
import pytest

from leadline import Leadline
from leadline.core.errors import ContextOverflowError, ModelError, ModelRefusedError, ModelUnavailableError
from leadline.core.settings import Settings
from leadline.models.pool import ModelPool
from leadline.models.tokens import estimate_tokens
from tests.models.scripted import Fail, Raw, ScriptedServer


@pytest.fixture
def server():
    with ScriptedServer() as running:
        running.script["any"] = vectors
        yield running


def vectors(request):
    rows = [[text.count("ferry") * 3.0, text.count("tide") * 3.0, 1.0] for text in request.body["input"]]
    data = [{"object": "embedding", "index": at, "embedding": row} for at, row in enumerate(rows)]
    return Raw({"object": "list", "model": "m", "data": data})


def pool(**hosted):
    return ModelPool(Settings(hosted=hosted))


def test_batches_are_split_by_count_and_by_tokens(server):
    texts = ["ferry"] * 7 + ["tide " * 60] * 3
    rows = pool(batch_texts=4, batch_tokens=100).embedder(server.model).embed_passages(texts)
    batches = [request.body["input"] for request in server.requests]
    assert [text for batch in batches for text in batch] == texts
    assert all(len(batch) <= 4 and sum(map(estimate_tokens, batch)) <= 100 for batch in batches)
    assert rows.argmax(axis=1).tolist() == [0] * 7 + [1] * 3
    assert np.allclose(np.linalg.norm(rows, axis=1), 1)


def numbered(*entries):
    data = [{"embedding": np.eye(3)[row].tolist()} | ({"index": at} if at is not None else {}) for row, at in entries]
    return Raw({"model": "m", "data": data})


@pytest.mark.parametrize(
    "reply",
    [
        numbered((2, 2), (0, 0), (1, 1)),
        numbered((1, 1), (2, 2), (0, None)),
        numbered((0, None), (1, None), (2, None)),
    ],
)
def test_each_vector_goes_to_the_text_that_its_index_names(server, reply):
    server.script["any"] = reply
    assert pool().embedder(server.model).embed_passages(["a", "b", "c"]).argmax(axis=1).tolist() == [0, 1, 2]


def test_two_vectors_for_one_text_are_an_error(server):
    server.script["any"] = numbered((0, 0), (1, 1), (2, 1))
    with pytest.raises(ModelError, match="several vectors for one text"):
        pool().embedder(server.model).embed_passages(["a", "b", "c"])


def test_a_services_own_batch_limit_is_learnt(server):
    server.script["any"] = lambda request: Fail(400) if len(request.body["input"]) > 10 else vectors(request)
    embedder = pool().embedder(server.model)
    assert embedder.embed_passages(["ferry"] * 32).shape == (32, 3)
    server.requests.clear()
    embedder.embed_passages(["ferry"] * 32)
    assert [len(request.body["input"]) for request in server.requests] == [8] * 4


@pytest.mark.parametrize(
    "refusal",
    [
        Fail(422, "Input validation error: `inputs` must have less than 512 tokens. Given: 600"),
        Fail(500, "input (600 tokens) is too large to process. increase the physical batch size"),
        Fail(400, "This model's maximum context length is 512 tokens."),
    ],
)
def test_a_text_that_is_too_long_is_embedded_whole_and_batches_keep_their_size(server, refusal):
    server.script["any"] = lambda request: refusal if max(map(len, request.body["input"])) > 500 else vectors(request)
    embedder = pool().embedder(server.model)
    assert embedder.embed_passages(["gull " * 110 + "tide " * 10, "ferry"]).argmax(axis=1).tolist() == [1, 0]
    embedder.embed_passages(["ferry"] * 8)
    assert len(server.requests[-1].body["input"]) == 8


def test_a_text_that_is_too_long_to_rank_scores_as_its_best_part(server):
    def scores(request):
        [text] = request.body["documents"]
        return (
            Fail(413) if len(text) > 500 else Raw({"results": [{"index": 0, "relevance_score": int("fare" in text)}]})
        )

    server.script["any"] = scores
    assert pool().ranker(f"rerank:m@{server.url}").score("fare", ["tide " * 120 + "fare"]) == [1]


def test_cutting_ends_when_it_does_not_help(server):
    server.script["any"] = Fail(413)
    with pytest.raises(ContextOverflowError):
        pool().ranker(f"rerank:m@{server.url}").score("fare", ["tide " * 30])
    assert [len(request.body["documents"][0]) for request in server.requests] == [150, 82]


def test_passages_outwait_a_limit_by_the_minute_and_a_query_does_not(server, monkeypatch):
    waits = []

    async def sleep(seconds):
        waits.append(seconds)

    monkeypatch.setattr("leadline.models.retrying.asyncio", SimpleNamespace(sleep=sleep))
    server.script["any"] = lambda request: Fail(429, retry_after=None) if sum(waits) < 60 else vectors(request)
    embedder = pool().embedder(server.model)
    with pytest.raises(ModelUnavailableError):
        embedder.embed_query("ferry")
    waits.clear()
    assert embedder.embed_passages(["ferry"]).argmax() == 0


def test_a_ranker_out_of_credit_is_asked_once(server):
    server.script["any"] = Fail(402)
    with pytest.raises(ModelError, match="out of quota"):
        pool().ranker(f"jina:m@{server.url}").score("fare", ["tide", "ferry"])
    assert len(server.requests) == 1


def test_the_dimension_is_probed_and_must_hold(server):
    embedder = pool().embedder(server.model)
    assert embedder.embed_passages([]).shape == (0, 3)
    server.script["any"] = Raw({"model": "m", "data": [{"index": 0, "embedding": [1.0, 2.0]}]})
    with pytest.raises(ModelError, match="differ in length"):
        embedder.embed_query("ferry")


def test_an_embedder_waits_out_a_rate_limit_and_stops_at_a_refused_key(server):
    server.script["any"] = [Fail(429), vectors, Fail(401)]
    embedder = pool().embedder(server.model)
    assert embedder.embed_query("ferry").argmax() == 0
    with pytest.raises(ModelRefusedError):
        embedder.embed_passages(["ferry", "tide"])
    assert len(server.requests) == 3


def test_a_collection_remembers_where_its_embedder_is_served(server, tmp_path):
    (tmp_path / "a.md").write_text("The ferry leaves at six.")
    (tmp_path / "b.md").write_text("The tide turns at noon.")
    with Leadline() as client:
        client.add(tmp_path, embedder=server.model)
    with Leadline() as client:
        assert "noon" in client.search("tide", flow="dense").hits[0].text


@pytest.mark.parametrize(
    ("kind", "field", "body"),
    [
        (
            "rerank",
            "documents",
            {"results": [{"index": 1, "relevance_score": 0.9}, {"index": 0, "relevance_score": 0.2}]},
        ),
        ("cohere", "documents", {"data": [{"index": 1, "relevance_score": 0.9}, {"index": 0, "relevance_score": 0.2}]}),
        ("rerank", "documents", {"results": [{"index": 1, "relevance_score": 0.9}, {"relevance_score": 0.2}]}),
        ("tei", "texts", [{"index": 1, "score": 0.9}, {"index": 0, "score": 0.2}]),
    ],
)
def test_a_rerank_service_scores_texts_in_the_order_given(server, kind, field, body):
    server.script["any"] = Raw(body)
    assert pool().ranker(f"{kind}:m@{server.url}").score("fare", ["tide", "ferry"]) == [0.2, 0.9]
    assert (server.requests[0].path, server.requests[0].body[field]) == ("/v1/rerank", ["tide", "ferry"])


def test_a_rankers_logits_become_probabilities(server):
    server.script["any"] = Raw({"results": [{"index": 0, "relevance_score": -3}, {"index": 1, "relevance_score": 0}]})
    assert pool().ranker(f"rerank:m@{server.url}").score("fare", ["a", "b"]) == pytest.approx([0.0474, 0.5], abs=1e-4)


def test_a_rankers_cosines_are_not_taken_for_logits(server):
    server.script["any"] = Raw([{"index": 0, "score": -0.1}, {"index": 1, "score": 0.45}])
    assert pool().ranker(f"jina:m@{server.url}").score("fare", ["a", "b"]) == [0, 0.45]


@pytest.mark.parametrize("reply", [Raw({"results": []}), Fail(401, "No such key: rerank-key-12345")])
def test_a_rankers_failure_is_a_model_error_without_the_key(server, monkeypatch, reply):
    monkeypatch.setenv("RERANK_API_KEY", "rerank-key-12345")
    server.script["any"] = reply
    with pytest.raises(ModelError) as raised:
        pool().ranker(f"rerank:m@{server.url}").score("fare", ["a"])
    assert server.requests[0].headers["authorization"] == "Bearer rerank-key-12345"
    assert "12345" not in str(raised.value)
