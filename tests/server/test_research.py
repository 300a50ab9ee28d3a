import json
import threading
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import pytest

from leadline.server import replies
from tests.models.scripted import Fail, Say
from tests.research.harbour import FARE
from tests.server.serving import events, eventually, failure, serving

ASK = {"question": FARE, "flow": "hybrid"}
STREAM = {**ASK, "stream": True}


def states(http):
    return [run["state"] for run in http.get("/v1/runs").json()]


def test_a_report_is_saved_exported_and_deleted(http):
    report = http.post("/v1/ask", json=ASK).json()
    assert "12 euros" in report["citations"][0]["quote"]
    run = f"/v1/runs/{report['run_id']}"
    assert http.get(run).json()["report"] == report
    exported = http.get(f"{run}/export?format=json")
    assert exported.json()["markdown"] == report["markdown"]
    assert exported.json()["citations"][0]["source"] == Path(report["citations"][0]["source"]).name
    assert http.get(f"{run}/export").text.startswith(f"# {FARE}")
    assert http.get(f"{run}/export?format=html").headers["Content-Disposition"].startswith("attachment")
    assert [event["type"] for event in http.get(f"{run}/events?after=1").json()][-1] == "finished"
    assert http.delete(run).is_success
    assert failure(http.get(run)) == (404, "not_found")


def test_a_stream_tells_the_steps_and_the_draft_before_the_one_report(library, server):
    with serving(llm=server.model) as http, http.stream("POST", "/v1/ask", json=STREAM) as reply:
        assert reply.headers["Content-Type"].startswith("text/event-stream")
        told = list(events(reply))
        assert http.get("/v1/about").json()["llm"] == "openai:m"
    kinds = [event["type"] for event in told]
    assert kinds[0] == "runstarted"
    assert kinds.index("stepfinished") < kinds.index("drafted") < kinds.index("finished") == len(kinds) - 1
    assert told[-1]["blocks"] == [
        {"sure": True},
        {"tag": "p", "children": ["The ferry fare is 12 euros", {"mark": 1, "claim": 0}, "."]},
    ]


def test_a_stream_that_cannot_start_has_a_status_and_one_that_fails_later_ends_with_the_error(library, server):
    server.script = {"any": Fail(401, "Wrong key.")}
    with serving(llm=server.model) as http:
        assert failure(http.post("/v1/ask", json={**STREAM, "collections": ["none"]})) == (404, "not_found")
        assert list(events(http.post("/v1/ask", json=STREAM)))[-1]["error"]["code"] == "model_failed"
        assert failure(http.post("/v1/ask", json=ASK)) == (502, "model_failed")


def test_a_request_can_lower_a_budget_but_not_raise_one_or_name_a_model_or_a_source(library):
    with serving(max_rounds=2, time_budget=500) as http:
        run_id = http.post("/v1/ask", json={**ASK, "max_rounds": 9, "time_budget": 400}).json()["run_id"]
        used = http.get(f"/v1/runs/{run_id}").json()["request"]["settings"]
        assert (used["max_rounds"], used["time_budget"]) == (2, 400)
        for field in "llm", "llm_url", "sources":
            assert failure(http.post("/v1/ask", json={**ASK, field: "x"})) == (422, "invalid_request")


@pytest.mark.parametrize("body", [ASK, STREAM], ids=["json", "stream"])
def test_a_client_that_leaves_cancels_its_run_and_frees_its_place(library, server, body):
    server.script["plan"] = Say("{}", delay=300)
    with serving(llm=server.model, server={"concurrency": 1}) as http:
        with closing(HTTPConnection(http.base_url.host, http.base_url.port)) as leaving:
            leaving.request("POST", "/v1/ask", json.dumps(body), {"Content-Type": "application/json"})
            eventually(lambda: server.requests)
            assert states(http) == ["running"]
        eventually(lambda: states(http) == ["interrupted"])
        eventually(lambda: http.post("/v1/search", json={"query": "fare"}).is_success)


@pytest.mark.parametrize("body", [ASK, STREAM], ids=["json", "stream"])
def test_a_detached_run_outlives_its_client_and_keeps_its_place_until_it_ends(library, server, body):
    left = threading.Event()
    server.script["plan"] = lambda _: left.wait(300) and {"steps": []}
    with serving(llm=server.model, server={"concurrency": 1}) as http:
        with closing(HTTPConnection(http.base_url.host, http.base_url.port)) as leaving:
            leaving.request(
                "POST", "/v1/ask", json.dumps(body | {"detach": True}), {"Content-Type": "application/json"}
            )
            eventually(lambda: server.requests)
        assert states(http) == ["running"]
        assert failure(http.post("/v1/search", json={"query": "fare"})) == (429, "busy")
        left.set()
        assert eventually(lambda: set(states(http)) - {"running"}) == {"finished"}


def test_a_full_server_answers_429_and_can_still_be_told_to_cancel(library, server, monkeypatch):
    monkeypatch.setattr(replies, "KEEP_ALIVE_SECONDS", 0.05)
    server.script["plan"] = Say("{}", delay=300)
    with (
        serving(llm=server.model, server={"concurrency": 1}) as http,
        http.stream("POST", "/v1/ask", json=STREAM) as reply,
    ):
        lines = reply.iter_lines()
        assert any(line.startswith(":") for line in lines)
        refused = http.post("/v1/search", json={"query": "fare"})
        assert (*failure(refused), refused.headers["Retry-After"]) == (429, "busy", "1")
        assert http.post(f"/v1/runs/{http.get('/v1/runs').json()[0]['run_id']}/cancel").is_success
        assert "cancelled" in [line for line in lines if line.startswith("data: ")][-1]
        assert states(http) == ["interrupted"]


@pytest.mark.parametrize("body", [ASK, STREAM], ids=["json", "stream"])
def test_shutdown_lets_a_run_finish(library, server, body):
    with serving(llm=server.model) as http:
        server.script["plan"] = lambda _: http.stop() or Say('{"steps": []}', delay=0.5)
        assert '"status":"complete"' in http.post("/v1/ask", json=body).text


def test_a_conversation_is_continued_exported_and_deleted_as_one(http):
    first = http.post("/v1/ask", json={**ASK, "question": "Who founded the Kestrel Line?"}).json()
    second = http.post("/v1/ask", json={**ASK, "question": "when?", "after": first["run_id"]}).json()
    told = http.post("/v1/ask", json={**ASK, "question": "when?", "history": [{"question": first["question"]}]}).json()
    assert second["resolved_question"] == told["resolved_question"] == "When was the Kestrel Line founded?"
    whole = f"/v1/conversations/{second['run_id']}"
    assert [run["report"] for run in http.get(whole).json()["runs"]] == [first, second]
    assert [each["citations"][0]["source"] for each in http.get(f"{whole}/export?format=json").json()] == [
        "line.md"
    ] * 2
    assert http.delete(whole).json() == {"deleted": [first["run_id"], second["run_id"]]}
    assert failure(http.post("/v1/ask", json={**ASK, "after": first["run_id"]})) == (404, "not_found")
