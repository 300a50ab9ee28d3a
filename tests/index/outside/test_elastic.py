"""The makers' real clients against canned replies. tests/live has a real OpenSearch."""

import base64
import sys
import threading

import pytest

from leadline import Flow, FlowError, Leadline
from leadline.core.errors import SettingsError, SourceError, SourceTimeoutError, UsageError
from leadline.core.records import Scope
from leadline.core.settings import Connection
from leadline.index.outside.index import Index
from leadline.models.base import ENGLISH_EMBEDDER, MULTILINGUAL_EMBEDDER
from tests.index.outside.elastic_server import DENSE_VECTOR, KNN_VECTOR, Elastic
from tests.index.outside.rows import vectors
from tests.retrieval.library import EXAMPLES, chain
from tests.web.search_engine import as_json
from tests.web.site import site  # noqa: F401

KINDS = ("elasticsearch", "opensearch")


@pytest.fixture
def serve(site):  # noqa: F811
    return lambda *arguments, **options: Elastic(site, *arguments, **options)


def opened(server, **options):
    return Index("there", Connection(**server.connections(**options)["there"]), "subs", {})


@pytest.mark.parametrize("kind", KINDS)
def test_a_filter_goes_inside_the_approximate_search_and_is_checked_again(serve, kind):
    server = serve(kind)
    hits = opened(server).dense(vectors()[1], Scope(where={"team": "sea"}), 5)
    [body] = server.bodies
    knn = body["knn"] if kind == "elasticsearch" else body["query"]["knn"]["embedding"]
    [condition] = knn["filter"]["bool"]["filter"]
    assert (knn["k"], condition["match"]["metadata.team.raw"]["query"]) == (5, "sea")
    assert [(hit.metadata, hit.score) for hit in hits] == [({"team": "sea"}, pytest.approx(1))]


@pytest.mark.parametrize(("deepest", "warned"), [(2, True), (1000, False)])
def test_a_filter_that_was_checked_on_only_some_rows_says_so(serve, monkeypatch, deepest, warned):
    monkeypatch.setattr("leadline.index.outside.index._DEEPEST", deepest)
    warnings = []
    opened(serve("opensearch")).dense(vectors()[1], Scope(where={"team": "sea"}), 2, warnings.append)
    assert any("others may match" in each for each in warnings) == warned


@pytest.mark.parametrize(
    ("kind", "vector", "knn", "where"),
    [
        ("elasticsearch", DENSE_VECTOR | {"index": False}, True, {}),
        ("opensearch", KNN_VECTOR, False, {}),
        ("opensearch", KNN_VECTOR | {"method": {"engine": "nmslib"}}, True, {"team": "sea"}),
    ],
)
def test_a_field_with_no_ann_index_for_the_search_is_scored_exactly(serve, kind, vector, knn, where):
    server = serve(kind, vector, knn=knn)
    server.score = 1.25
    assert opened(server).dense(vectors()[0], Scope(where=where), 5)[0].score == 0.25
    assert "cosineSimilarity" in server.bodies[0]["query"]["script_score"]["script"]["source"]


@pytest.mark.parametrize(
    ("similarity", "score", "cosine"),
    [
        ("cosine", 0.8, 0.6),
        ("l2_norm", 1 / 1.8, 0.6),
        ("max_inner_product", 1.6, 0.6),
        ("max_inner_product", 0.8, -0.25),
    ],
)
def test_a_score_becomes_a_cosine_when_the_server_withholds_vectors(serve, similarity, score, cosine):
    server = serve("elasticsearch", DENSE_VECTOR | {"similarity": similarity})
    server.score, server.shows_vectors = score, False
    assert opened(server).dense(vectors()[0], Scope(), 5)[0].signals["dense"] == pytest.approx(cosine)


@pytest.mark.parametrize(
    ("kind", "user", "header"),
    [
        ("elasticsearch", "", "ApiKey s3cret"),
        ("opensearch", "", "Bearer s3cret"),
        *((kind, "ann", f"Basic {base64.b64encode(b'ann:s3cret').decode()}") for kind in KINDS),
    ],
)
def test_a_secret_comes_from_the_environment_and_is_never_shown(serve, monkeypatch, kind, user, header):
    server = serve(kind)
    with pytest.raises(SettingsError, match="THERE_PASS is not set"):
        opened(server, user=user, secret_env="THERE_PASS")
    monkeypatch.setenv("THERE_PASS", "s3cret")
    index = opened(server, user=user, secret_env="THERE_PASS")
    assert index.count() == 2 and server.headers[0]["Authorization"] == header
    for status, message in ((401, r"refused the credentials\. Check THERE_PASS"), (400, r"request: bad \(hidden\)$")):
        server.fault = lambda _, status=status: as_json({"error": {"type": "x", "reason": "bad s3cret"}}, status)
        with pytest.raises(SourceError, match=message):
            index.count()


@pytest.mark.parametrize(("kind", "module"), [("elasticsearch", "elasticsearch"), ("opensearch", "opensearchpy")])
def test_a_missing_extra_says_what_to_install(serve, monkeypatch, kind, module):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(SourceError, match=f'pip install.* "{kind}'):
        opened(serve(kind))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("reply", [(200, {"Content-Type": "text/html"}, b"<p>Sign in"), as_json([1])])
def test_a_server_that_is_something_else_is_an_error_of_that_source(serve, kind, reply):
    server = serve(kind)
    server.fault = lambda _: reply
    with pytest.raises(SourceError):
        opened(server).count()


def test_a_partial_answer_is_used_and_reported(serve):
    server = serve("opensearch")
    server.extra = {"timed_out": True, "_shards": {"failures": [{"reason": {"reason": "node left"}}]}}
    warnings = []
    assert opened(server).dense(vectors()[0], Scope(), 5, warnings.append)
    assert "only part of it was searched" in warnings[0] and warnings[1].endswith("node left")


@pytest.mark.parametrize("successful", [1, 2])
def test_a_shard_that_is_unavailable_degrades_the_result_though_none_failed(serve, successful):
    server = serve("opensearch")
    with Leadline(connections=server.connections()) as client:
        client.attach("there", "subs")
        server.extra = {"_shards": {"total": 2, "successful": successful, "skipped": 1, "failed": 0}}
        result = client.search("submarine", flow="dense")
    assert (bool(result.hits), result.degraded) == (True, successful == 1)
    assert any("1 of 2 unavailable" in warning for warning in result.warnings) == result.degraded


@pytest.mark.parametrize("kind", KINDS)
def test_attach_tells_the_embedder_notices_a_wrong_one_and_says_when_it_cannot(serve, kind):
    server = serve(kind)
    with Leadline(connections=server.connections()) as client:
        assert client.attach("there", "subs").collection.embedder == ENGLISH_EMBEDDER
        [wrong] = client.attach("there", "subs", embedder=MULTILINGUAL_EMBEDDER).warnings
        server.shows_vectors = False
        [unchecked] = client.attach("there", "subs", embedder=ENGLISH_EMBEDDER).warnings
    assert "does not seem to come from" in wrong and "cannot check" in unchecked


def test_a_server_that_timed_out_is_left_alone_for_a_while(serve):
    server, over = serve("opensearch"), threading.Event()
    server.fault = lambda _: over.wait(60) and None
    index = opened(server, timeout=1)
    for _ in range(3):
        with pytest.raises(SourceTimeoutError, match=r"within 1 s\. Raise connections\.there\.timeout"):
            index.count()
    over.set()
    assert len(server.headers) <= 1


def test_an_attached_index_is_only_read_and_its_failure_spares_the_library(serve):
    server = serve("elasticsearch")
    with Leadline(connections=server.connections()) as client:
        client.add(EXAMPLES / "harbour" / "fleet.md")
        with pytest.raises(UsageError, match="already a collection 'default'"):
            client.attach("there", "subs", "default")
        assert client.attach("there", "subs").fields.named()["text"] == "content"
        with pytest.raises(UsageError, match="only reads"):
            client.add(EXAMPLES / "harbour", "subs")
        assert client.search("Who built the Kestrel?").hits[0].source == "elasticsearch://there/subs/0"
        assert {status for _, status in server.site.answers} == {200}
        server.fault = lambda _: as_json({"error": "overloaded"}, 500)
        result = client.search("Who built the Marigold?")
        assert "Brandvold" in result.hits[0].text and result.degraded
        assert result.warnings[0].startswith("Could not search the collection 'subs'. Elasticsearch at ")
        assert client.search("Kestrel", collections="subs").recalls_failed
    with Leadline() as unconnected:
        assert "[connections.there]" in unconnected.search("Marigold").warnings[0]
        assert unconnected.drop("subs").attached == "there/subs"


def test_an_index_that_is_too_large_to_list_says_so_before_any_row_is_read(serve):
    server = serve("opensearch")
    with Leadline(connections=server.connections()) as client:
        client.attach("there", "subs")
        assert client.list_documents("subs").total == 2
        server.extra, server.bodies = {"hits": {"total": {"value": 10_001}, "hits": []}}, []
        with pytest.raises(SourceError, match="10,001 rows, and only 10,000 can be listed"):
            client.list_documents("subs")
    assert [body["size"] for body in server.bodies] == [0]


@pytest.mark.parametrize("key", ["team", "metadata.team"])
def test_a_callers_filter_cannot_lift_the_flows(serve, key):
    flow = chain(("ann_es", {"index": "subs", "mode": "bm25", "where": {"team": "sea"}}))
    with Leadline(connections=serve("opensearch").connections()) as client:
        assert len(client.search("Orrin", flow=flow, where={key: "sea"}).hits) == 1
        assert client.search("Orrin", flow=flow, where={key: "deep sea"}).hits == []


def test_ann_es_needs_only_an_index_and_is_refused_to_a_requests_flow(serve):
    flow = chain(("ann_es", {"index": "subs"}))
    with Leadline(connections=serve("opensearch").connections()) as client:
        assert "Sigrid" in client.search("Who founded Orrin Marine?", flow=flow).hits[0].text
    with pytest.raises(FlowError, match="may not name an index"):
        Flow.load(flow, trusted=False)


def test_ann_es_gives_no_hits_by_another_models_vectors_unless_it_names_its_own(serve, monkeypatch):
    others = vectors()[:, ::-1]
    monkeypatch.setattr("tests.index.outside.elastic_server.vectors", lambda: others)
    with Leadline(connections=serve("opensearch").connections()) as client:
        guessed, named = (
            client.search("Orrin", flow=chain(("ann_es", {"index": "subs", "embedder": embedder})))
            for embedder in (None, ENGLISH_EMBEDDER)
        )
    assert (guessed.hits, len(named.hits)) == ([], 2)
    assert all(each.degraded and "do not seem to come from" in each.warnings[0] for each in (guessed, named))
