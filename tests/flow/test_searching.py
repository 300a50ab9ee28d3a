import numpy as np
import pytest

from leadline import Flow, Recall
from leadline.models.base import MULTILINGUAL_EMBEDDER
from tests.retrieval.library import library


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plug-in")
    with library(folder, {"fare.md": "The ferry fare is ten euros.", "tide.md": "High tide is at noon."}) as client:
        for collection, name, options in [
            ("default", "staff", {"metadata": {"for": ["staff"]}}),
            ("secret", "secret", {}),
            ("zh", "zh", {"embedder": MULTILINGUAL_EMBEDDER}),
        ]:
            (folder / f"{name}.md").write_text(f"The {name} ferry fare is nothing.", encoding="utf-8")
            client.add(folder / f"{name}.md", collection, **options)
        yield client


def run(client, work, collections="default", **options):
    class Mine(Recall):
        def process(self, ctx, hits):
            return work(ctx)

    flow = Flow.load({"nodes": [{"name": "mine", "processor": "mine"}]}, processors={"mine": Mine})
    return client.search("ferry fare", flow=flow, collections=collections, **options)


def test_a_text_and_its_vector_find_the_same_at_any_length(client):
    by_text = run(client, lambda ctx: ctx.search("boat ticket", k=2)).hits
    by_vector = run(client, lambda ctx: ctx.search(3 * ctx.embed("boat ticket"), k=2)).hits
    assert [hit.id for hit in by_text] == [hit.id for hit in by_vector]
    assert [hit.score for hit in by_text] == pytest.approx([hit.score for hit in by_vector], abs=1e-4)
    assert "fare" in by_text[0].text


def test_passages_are_fetched_by_id_and_by_source(client):
    [tide] = run(client, lambda ctx: ctx.search("noon", by="keyword")).hits
    found = run(client, lambda ctx: ctx.fetch([tide.id]) + ctx.fetch(tide.id) + ctx.fetch(source=tide.source)).hits
    assert [hit.text for hit in found] == [tide.text] * 3


def test_no_argument_reaches_another_collection(client):
    [secret] = client.search("ferry", collections="secret", flow="keyword").hits

    def work(ctx):
        found = ctx.fetch([secret.id]) + ctx.fetch(source=secret.source)
        for names in ["secret"], "secret", []:
            found += ctx.search("ferry", collections=names) + ctx.search("ferry", by="keyword", collections=names)
            found += ctx.search(ctx.embed("ferry"), collections=names)
        return found

    result = run(client, work)
    assert (result.hits, result.warnings) == ([], [])


def test_changing_the_scope_lifts_no_filter(client):
    def work(ctx):
        ctx.scope.where["for"].clear()
        ctx.scope.where.clear()
        return ctx.search("ferry", by="keyword")

    assert [hit.text for hit in run(client, work, where={"for": ["staff"]}).hits] == [
        "The staff ferry fare is nothing."
    ]


def test_a_vector_needs_collections_that_share_an_embedder(client):
    both = ["default", "zh"]
    assert "share one embedder" in run(client, lambda ctx: ctx.embed("ferry"), both).warnings[0]
    found = run(client, lambda ctx: ctx.search(ctx.embed("ferry", collections="zh"), collections="zh"), both).hits
    assert [hit.collection for hit in found] == ["zh"]


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        ({"query": np.zeros(384)}, "not all zero"),
        ({"query": np.ones((2, 384))}, "one vector"),
        ({"query": np.ones(384), "by": "keyword"}, "'dense' only"),
        ({"query": "ferry", "by": "words"}, "by 'keyword' or"),
        ({"query": "ferry", "k": 0}, "1 or more"),
    ],
)
def test_a_search_that_makes_no_sense_says_why(client, arguments, told):
    assert told in run(client, lambda ctx: ctx.search(**arguments)).warnings[0]
