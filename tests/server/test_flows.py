import json

import pytest

from tests.server.serving import KEYWORD, failure, serving

TEXT = json.dumps(KEYWORD)
YAML = "nodes:\n  - {name: yaml, processor: keyword}\n"


def save(http, name, definition=TEXT, **body):
    return http.put(f"/v1/flows/{name}", json={"definition": definition, **body})


def files(home):
    return {file.name: file.read_text("utf-8") for file in (home / "flows").glob("*")}


@pytest.fixture
def http(library):
    with serving(saving=True) as client:
        yield client


def test_dynamic_flows_alone_cannot_be_saved(home):
    with serving(dynamic=True) as http:
        assert failure(save(http, "mine")) == (403, "dynamic_flows_refused")
    assert files(home) == {}


def test_a_saved_flow_runs_at_once_and_replaces_only_what_its_writer_saw(http, home):
    first = save(http, "我的 flow", json.dumps(KEYWORD | {"name": "standard"})).json()
    assert http.post("/v1/search", json={"query": "fare", "flow": "我的 flow"}).json()["flow"] == "我的 flow"
    assert failure(save(http, "我的 flow")) == (409, "flow_conflict")
    assert save(http, "我的 flow", YAML, version=first["version"]).is_success
    assert failure(save(http, "我的 flow", version=first["version"])) == (409, "flow_conflict")
    assert files(home) == {"我的 flow.yaml": YAML}
    assert save(http, "我的 flow", version="*").is_success
    assert files(home) == {"我的 flow.json": TEXT}


def test_a_bad_name_or_a_flow_that_a_request_may_not_run_is_not_saved(http, home):
    save(http, "mine")
    for name in "hybrid", "Hybrid", "MINE", ".hidden", "a.b", "..%5Cup", "con", "x" * 61, "a%00":
        assert failure(save(http, name, version="*")) == (422, "invalid_request"), name
    for processor, conf in ("intervene", {"file": "rules.json"}), ("rank", {"model": "new/model"}), ("keywrod", {}):
        flow = {"nodes": [{"name": "a", "processor": processor, "processor_conf": conf}]}
        assert failure(save(http, "mine", json.dumps(flow), version="*")) == (422, "invalid_flow")
    assert files(home) == {"mine.json": TEXT}


def test_a_search_says_why_a_document_is_not_a_hit(http):
    body = {"query": "ferry fare", "flow": "keyword", "collections": ["boats"]}
    found = http.post("/v1/search", json=body | {"why_not": "tides.md"}).json()
    assert found["explanation"]["sought"]["lacks"] == ["ferry", "fare"]
    assert failure(http.post("/v1/search", json=body | {"why_not": "marsh.md"})) == (404, "not_found")
