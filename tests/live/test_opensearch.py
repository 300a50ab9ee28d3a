"""A real OpenSearch, attached and through `ann_es`, and beside it the library and a real searx."""

from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from click.testing import CliRunner

from leadline import Leadline
from leadline.cli.main import leadline
from leadline.core.errors import SourceError, UsageError
from tests.index.outside.rows import ROWS, source, titles, vectors
from tests.live.attached_contract import Attached
from tests.live.opensearch import OpenSearch
from tests.live.searx import Searx
from tests.retrieval.library import EXAMPLES, chain
from tests.server.serving import eventually
from tests.web.search_engine import Engine, as_json, html
from tests.web.site import site  # noqa: F401

pytestmark = pytest.mark.live

EVERYWHERE = Path(__file__).parents[2] / "docs" / "flows" / "everywhere.json"
VECTOR = {"vector": "embedding"}


def build(server, name, rows, properties=None):
    server.admin.delete(f"/{name}")
    body = {"settings": {"number_of_replicas": 0}, "mappings": {"properties": properties or {}}}
    server.admin.put(f"/{name}", json=body).raise_for_status()
    for number, row in enumerate(rows):
        server.admin.put(f"/{name}/_doc/{number}", json=row).raise_for_status()
    server.admin.post(f"/{name}/_refresh").raise_for_status()


@pytest.fixture(scope="module")
def server():
    with OpenSearch() as server:
        rows = [
            {"title": title, "body": text, "url": source(title), "embedding": (2 * vector).tolist(), "metadata": more}
            for (title, text, more), vector in zip(ROWS, vectors(), strict=True)
        ]
        build(server, "subs", rows, {"body": {"type": "text", "analyzer": "cjk"}, "url": {"type": "keyword"}})
        server.admin.put("/subs/_alias/notes").raise_for_status()
        yield server


@pytest.fixture
def bare(server, home):
    (home / "leadline.toml").write_text(f'[connections.there]\nkind = "opensearch"\nurl = "{server.url}"\ntimeout = 60')
    with Leadline() as client:
        yield client


@pytest.fixture
def client(bare):
    bare.attach("there", "subs", fields=VECTOR)
    return bare


@pytest.fixture
def contents(server):
    def contents():
        stats = server.admin.get("/subs/_stats/indexing").json()["_all"]["total"]["indexing"]
        return server.admin.get("/subs").json(), stats["index_total"], stats["delete_total"]

    return contents


class TestAnIndex(Attached):
    def test_the_commands_say_what_they_did(self, bare):
        def run(*arguments):
            return CliRunner().invoke(leadline, arguments)

        assert run("attach", "there", "subs", "-c", "潜艇", "--no-vector").stdout == (
            "Attached there/subs as '潜艇': 6 rows.\n"
            "Fields: text = body, title = title, source = url, metadata = metadata\n"
            "It is searched by words alone.\n"
        )
        assert "潜艇 (attached: there/subs)" in run("collections").stdout
        assert "6,120" in run("ask", "How deep has the Kestrel dived?").stdout
        assert run("add", str(EXAMPLES), "-c", "潜艇").exit_code == 2
        detached, quoting, _ = run("remove", "-c", "潜艇").stdout.splitlines()
        assert detached == "Detached '潜艇'. The index there/subs is as it was."
        assert quoting.startswith("The text is still in 1 saved run.")


def test_what_is_wrong_is_named_and_nothing_is_attached(bare, server):
    build(server, "short", [{"text": "Eight numbers.", "nested": {"v": [0.5] * 8}}])
    with pytest.raises(SourceError, match="has no index 'nowhere'"):
        bare.attach("there", "nowhere")
    with pytest.raises(UsageError, match=r"no field 'bdoy' to be the text\. Did you mean 'body'"):
        bare.attach("there", "subs", fields={"text": "bdoy"})
    with pytest.raises(UsageError, match="'url' of there/subs is of the type keyword, so it cannot be the vector"):
        bare.attach("there", "subs", fields={"vector": "url"})
    with pytest.raises(UsageError, match=r"vectors of 8 numbers, and .* gives 384"):
        bare.attach("there", "short", fields={"vector": "nested.v"}, embedder="sentence-transformers/all-MiniLM-L6-v2")
    with (
        Leadline(connections={"other": {"kind": "elasticsearch", "url": server.url, "timeout": 60}}) as mistaken,
        pytest.raises(SourceError, match='set kind = "opensearch"'),
    ):
        mistaken.attach("other", "subs")
    assert bare.collections() == []
    result = bare.search("x", flow=chain(("ann_es", {"index": "short", "fields": {"vector": "nested.v"}})))
    assert "holds no vector of 384 numbers" in result.warnings[0]


def test_a_row_that_is_a_whole_document_gives_the_passage_that_fits(bare, server):
    filler = "The crew checked the ballast and logged the weather. " * 200
    text = f"{filler}The Kestrel's call sign is LK-77. {filler}"
    build(server, "whole", [{"content": text, "path": "/logs/voyage.txt"}])
    bare.attach("there", "whole")
    [hit] = bare.search("call sign", flow=chain("keyword", "expand")).hits
    assert "LK-77" in hit.text and hit.text == text[hit.start : hit.end] and 1000 < len(hit.text) < 2000
    assert hit.title == "voyage" and "LK-77" in bare.ask("What is the Kestrel's call sign?").markdown


def test_rows_of_one_id_in_two_indexes_stay_apart(bare, server):
    for year, ship in ((2020, "Osprey"), (2021, "Tern")):
        build(server, f"log-{year}", [{"text": f"The tug {ship} left the harbour."}])
    bare.attach("there", "log-*", "logs")
    hits = bare.search("tug", flow=chain("keyword", "follow")).hits
    assert sorted(hit.document_id for hit in hits) == ["log-2020/0", "log-2021/0"]
    assert all("follow" in hit.signals for hit in hits)


def test_ann_es_searches_by_vector_or_by_words_under_both_filters(bare):
    def search(query, callers=None, **conf):
        return bare.search(query, where=callers, flow=chain(("ann_es", {"index": "notes", **conf})))

    assert titles(search("a recipe for pastry", fields=VECTOR))[0] == "Scones"
    assert titles(search("a recipe for pastry", fields=VECTOR, mode="exact", where={"year": 2021})) == ["Dive log"]
    assert titles(search("deepest Kestrel")) == ["Dive log", "The Kestrel"]
    assert titles(search("Kestrel", {"team": "deep sea"}, where={"year": 2017})) == ["The Kestrel"]
    assert titles(search("Kestrel", {"year": 2021}, where={"year": 2017})) == []
    assert "has no vector field" in search("Kestrel", mode="knn").warnings[0]


def test_ask_cites_ann_es_with_an_empty_library(bare):
    report = bare.ask("How deep has the Kestrel dived?", flow=chain(("ann_es", {"index": "notes"}), "rank"))
    assert "6,120" in report.markdown and report.warnings == ()


def test_a_frozen_server_costs_one_timeout_and_is_searched_again_later(client, server):
    client.add(EXAMPLES / "harbour" / "fleet.md")
    with Leadline(connections={"there": {"kind": "opensearch", "url": server.url, "timeout": 2}}) as hasty:

        def is_searched():
            return "subs" in {hit.collection for hit in hasty.search("Who built it?").hits}

        eventually(is_searched)
        with server.frozen():
            result = hasty.search("Who built it?")
            assert {hit.collection for hit in result.hits} == {"default"}
            assert result.degraded and "'subs'" in result.warnings[0] and "within 2 s" in result.warnings[0]
        eventually(is_searched)


def test_the_example_flow_fuses_an_index_the_library_and_the_web(server, site, tmp_path):  # noqa: F811
    asked = []

    def find(request):
        asked.extend(parse_qs(urlsplit(request.path).query)["q"])
        return as_json({"found": [{"url": f"{site.url}/osprey", "title": "Osprey", "text": "A tug."}]})

    Engine(site)
    site.pages |= {"/find": find, "/osprey": html("Osprey", "<p>The tug Osprey was built by Vela Boats in 2004.</p>")}
    with Searx(tmp_path, f"{site.url}/find") as searx:
        connections = {
            "there": {"kind": "opensearch", "url": server.url, "timeout": 60},
            "engine": {"kind": "searxng", "url": searx.url, "timeout": 60},
        }
        with Leadline(connections=connections, web={"private_results": True, "result_timeout": 120}) as client:
            client.add(EXAMPLES / "harbour" / "fleet.md")

            def builders(query="Who built the Marigold, the Kestrel and the Osprey?"):
                result = client.search(query, flow=EVERYWHERE, k=5)
                text = " ".join(hit.text for hit in result.hits)
                return [name for name in ("Brandvold", "Orrin", "Vela") if name in text], result.warnings

            assert builders() == (["Brandvold", "Orrin", "Vela"], [])
            builders("What salary does the skipper get?")
            builders("!lo :fr <1 tugs")
            assert asked[1:] == ["lo fr 1 tugs"]
            searx.stop()
            names, [warning] = builders()
            assert names == ["Brandvold", "Orrin"] and f"Cannot reach SearXNG at {searx.url}" in warning
            searx.start()
            assert builders() == (["Brandvold", "Orrin", "Vela"], [])


def test_a_shard_that_no_node_holds_degrades_the_result(server, bare):
    build(server, "half-here", [{"body": "The ferry fare is 12 euros."}])
    nowhere = {"settings": {"index.routing.allocation.require._name": "a-node-that-is-gone"}}
    server.admin.put("/half-away?wait_for_active_shards=0", json=nowhere).raise_for_status()
    try:
        bare.attach("there", "half-*", "half")
        result = bare.search("ferry fare", flow="keyword")
    finally:
        server.admin.delete("/half-here,half-away")
    assert (len(result.hits), result.degraded) == (1, True)
    assert "1 of 2 unavailable" in result.warnings[0]
