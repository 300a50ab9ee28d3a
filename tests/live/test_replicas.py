"""Servers with home folders of their own, which share Milvus, PostgreSQL and one folder of uploads."""

import threading

import pytest

from leadline import Leadline
from tests.live.test_postgres import database, postgres  # noqa: F401
from tests.research.harbour import FARE, server, steps  # noqa: F401
from tests.server.serving import events, eventually, held_uploads, serving, signed_in, upload

pytestmark = pytest.mark.live
ASK = {"question": FARE, "flow": "keyword"}


def fare(euros):
    return {"boats/fares.md": f"The ferry fare is {euros} euros.".encode()}


def found(http):
    return [hit["text"] for hit in http.post("/v1/search", json={"query": "ferry fare"}).json()["hits"]]


def test_what_one_replica_takes_the_other_serves_and_changes(milvus_url, server, tmp_path, monkeypatch):  # noqa: F811
    (shared := tmp_path / "shared").mkdir()
    for name in ("here", "there"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "uploads").symlink_to(shared)
    ana, go_on = signed_in("ana", "--admin"), threading.Event()
    server.script["plan"] = lambda _: go_on.wait(120) and steps()
    settings = {"store": milvus_url, "llm": server.model}
    with serving(home=tmp_path / "here", **settings) as here, serving(home=tmp_path / "there", **settings) as there:
        here.headers = there.headers = ana
        form = {"files": [("file", each) for each in fare(10).items()], "data": {"stream": True}}
        with held_uploads(monkeypatch) as held, here.stream("POST", "/v1/uploads", **form) as reply:
            eventually(lambda: held.reached)
            with Leadline(tmp_path / "there", store=milvus_url) as starting:  # It must not clear the upload away.
                starting.collections()
            held.release.set()
            assert list(events(reply))[-1]["result"]["added"] == 1
        assert found(there) == ["The ferry fare is 10 euros."]

        assert upload(there, fare(12), replace=True).json()["updated"] == 1
        assert found(here) == ["The ferry fare is 12 euros."]
        [listed] = here.get("/v1/documents", params={"collection": "default"}).json()["documents"]
        assert (listed["name"], there.get(listed["file"]).text) == ("boats/fares.md", "The ferry fare is 12 euros.")

        with here.stream("POST", "/v1/ask", json=ASK | {"stream": True}) as reply:
            run = f"/v1/runs/{next(stream := events(reply))['run_id']}"
            assert there.post(f"{run}/cancel").is_success
            list(stream)
        assert [each["state"] for each in there.get("/v1/runs").json()] == ["interrupted"]
        go_on.set()
        assert "12 euros" in there.post(f"{run}/resume").json()["markdown"]
        assert "12 euros" in there.post("/v1/ask", json=ASK).json()["markdown"]

        with serving(home=tmp_path / "apart", **settings) as apart:
            apart.headers = ana
            assert "same path on every replica" in upload(apart, fare(14), replace=True).json()["error"]["message"]
            assert found(apart) == ["The ferry fare is 12 euros."]

        assert here.delete("/v1/documents", params={"collection": "default", "source": listed["source"]}).is_success
        assert (found(there), list(shared.rglob("*.md"))) == ([], [])
