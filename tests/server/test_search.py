import json
from itertools import combinations

import pytest

from leadline import Leadline
from leadline.flow.faults import InvalidFlowError
from leadline.server import flows
from tests.server.serving import KEYWORD, eventually, failure, serving


def search(http, query="ferry fare", **body):
    return http.post("/v1/search", json={"query": query, **body})


def write_flow(home, name, flow):
    (home / "flows").mkdir(exist_ok=True)
    (home / "flows" / f"{name}.json").write_text(flow if isinstance(flow, str) else json.dumps(flow))


def test_a_search_gives_what_the_library_gives(http):
    with Leadline() as client:
        expected = client.search("ferry fare", collections=["boats", "people"], where={"shelf": 0}, k=2).to_dict()
    found = search(http, collections=["boats", "people"], where={"shelf": 0}, k=2).json()
    assert found["hits"] == expected["hits"]
    assert found.keys() == expected.keys()
    assert "Did you mean 'boats'" in search(http, collections=["boat"]).json()["error"]["message"]


def test_an_explained_search_has_each_nodes_hits_and_a_coloured_drawing(http):
    found = search(http, explain=True).json()
    assert "12 euros" in found["excerpts"][found["stages"]["keyword"][0]["id"]]["text"]
    assert found["output"] == "fuse"
    assert 'data-status="ok"' in found["drawing"]
    assert http.get("/v1/flows/hybrid/drawing").text.startswith("<svg")
    assert "flowchart" in http.get("/v1/flows/hybrid/drawing?format=mermaid").text
    assert json.loads(http.get("/v1/flows/hybrid").json()["definition"])["name"] == "hybrid"


def test_a_flow_is_never_a_path_and_is_dynamic_only_when_allowed(http, tmp_path):
    (file := tmp_path / "flow.json").write_text(json.dumps(KEYWORD))
    for path, field in ("/v1/search", "query"), ("/v1/ask", "question"):
        for name in str(file), "~nobody-here/flow", "a" * 300 + ".json":
            assert failure(http.post(path, json={field: "fare", "flow": name})) == (404, "not_found")
        assert failure(http.post(path, json={field: "fare", "flow": KEYWORD})) == (403, "dynamic_flows_refused")
    assert search(http, definition=json.dumps(KEYWORD)).status_code == 403
    assert http.post("/v1/flows/check", json={"definition": "{}"}).status_code == 403
    assert http.get("/v1/runs").json() == []


def test_a_dynamic_flow_names_no_path_or_new_model_and_its_faults_have_lines(library, tmp_path):
    (rules := tmp_path / "rules.json").write_text("{}")
    with serving(dynamic=True) as http:
        assert "12 euros" in search(http, flow=KEYWORD).json()["hits"][0]["text"]
        for processor, conf in ("rank", {"model": str(tmp_path)}), ("intervene", {"file": str(rules)}):
            flow = {"nodes": [{"name": "n", "processor": processor, "processor_conf": conf}]}
            for reply in search(http, flow=flow), http.post("/v1/ask", json={"question": "fare", "flow": flow}):
                assert failure(reply) == (422, "invalid_flow")
                assert "may not name" in reply.text
        checked = http.post("/v1/flows/check", json={"definition": "nodes:\n  - name: a\n    processor: keywrod"})
        assert [fault["line"] for fault in checked.json()["error"]["faults"]] == [3]


def test_a_dynamic_flow_cannot_ask_for_work_without_bound(library):
    def flow(*nodes, edges=()):
        return {
            "nodes": [
                {"name": str(n), "processor": name, "processor_conf": conf} for n, (name, conf) in enumerate(nodes)
            ],
            "edges": [{"source": str(source), "target": str(target)} for source, target in edges],
            "output": str(len(nodes) - 1),
        }

    words, one = ("keyword", {}), ("keyword", {"depth": 1})
    refused = [
        (flow(*[words] * 33), "32 nodes"),
        (flow(words) | {"description": "tide " * 10_000}, "50,000 characters"),
        (flow(*[("keyword", {"depth": 10_000})] * 3), "lower `depth`"),
        (flow(words, *[("limit", {})] * 15, edges=combinations(range(16), 2)), "hits in all"),
        (flow(words, ("rank", {"top": 150}), ("llm_rank", {"top": 51}), edges=[(0, 1), (1, 2)]), "lower `top`"),
    ]
    with serving(dynamic=True) as http:
        for costly, cause in refused:
            for reply in search(http, flow=costly), http.post("/v1/ask", json={"question": "fare", "flow": costly}):
                assert failure(reply) == (422, "limit")
                assert cause in reply.text
        assert "50,000 characters" in http.post("/v1/flows/check", json={"definition": "#" * 50_001}).text
        assert [search(http, flow=flow(*[one] * 30), k=k).status_code for k in (10, 1000)] == [200, 422]
        assert search(http, definition=http.get("/v1/flows/deep").json()["definition"], k=1000).is_success


def test_a_broken_flow_stops_the_start(home):
    write_flow(home, "mine", "{")
    with pytest.raises(InvalidFlowError, match=r"mine\.json"), serving():
        pass


def test_flows_reload_and_a_broken_edit_keeps_the_last_good_version(library, monkeypatch):
    def listed():
        return {flow["name"]: flow for flow in http.get("/v1/flows").json()}

    monkeypatch.setattr(flows, "POLL_SECONDS", 0.02)
    with serving() as http:
        write_flow(library, "mine", KEYWORD)
        eventually(lambda: search(http, flow="mine").is_success)
        write_flow(library, "mine", '{"nodes": [')
        write_flow(library, "hybrid", KEYWORD)
        eventually(lambda: listed()["mine"]["faults"] and listed()["hybrid"]["faults"])
        assert search(http, flow="mine").json()["trace"][0]["node"] == "words"
        ran = [node["node"] for node in search(http, flow="hybrid").json()["trace"]]
        assert ran == ["keyword", "dense", "select", "fuse"]
        write_flow(library, "mine", {"nodes": [{"name": "vectors", "processor": "dense"}]})
        eventually(lambda: not listed()["mine"]["faults"])
        assert search(http, flow="mine").json()["trace"][0]["node"] == "vectors"
        (library / "flows" / "mine.json").unlink()
        eventually(lambda: search(http, flow="mine").status_code == 404)


def test_metrics_time_each_node_and_count_its_failures_for_searches_and_research(library):
    nodes = [*KEYWORD["nodes"], {"name": "judge", "processor": "rank", "processor_conf": {"model": str(library)}}]
    write_flow(library, "shaky", {"nodes": nodes, "edges": [{"source": "words", "target": "judge"}]})
    with serving(dynamic=True) as http:
        assert search(http, flow="shaky").json()["degraded"]
        http.post("/v1/ask", json={"question": "ferry fare", "flow": "shaky", "max_rounds": 1})
        search(http, flow=KEYWORD)
        metrics = http.get("/metrics").text
    assert 'leadline_node_seconds_count{flow="shaky",node="words"} 2.0' in metrics
    assert 'leadline_node_failures_total{flow="shaky",node="judge",status="failed"} 2.0' in metrics
    assert 'leadline_node_seconds_count{flow="(dynamic)",node="keyword"} 1.0' in metrics
    assert 'leadline_request_seconds_count{operation="search",status="200"} 2.0' in metrics


def test_a_search_whose_every_recall_failed_is_an_error_and_not_an_empty_list(library):
    write_flow(library, "late", {"nodes": [{"name": "vectors", "processor": "dense", "timeout": 1e-9}]})
    with serving() as http:
        assert failure(search(http, flow="late")) == (502, "search_failed")


def test_answers_are_in_the_json_and_in_its_description(http):
    question, schemas = "Who founded the Kestrel Line?", http.get("/openapi.json").json()["components"]["schemas"]
    found = search(http, question, flow="deep").json()
    report = http.post("/v1/ask", json={"question": question}).json()
    assert found["answers"][0]["text"] == report["answer"]["text"] == "Odile Marsh"
    shapes = {"Searched": found, "Candidate": found["answers"][0], "Report": report, "Answer": report["answer"]}
    for name, value in shapes.items():
        assert value.keys() <= schemas[name]["properties"].keys()
