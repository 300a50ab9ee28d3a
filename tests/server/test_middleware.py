import json
from contextlib import closing
from http.client import HTTPConnection

import pytest
from starlette.datastructures import Headers

from leadline.core.errors import UsageError
from leadline.server import middleware
from leadline.server.access import Access
from leadline.server.failures import Refusal
from tests.server.serving import eventually, failure, serving, upload

KEY = "a-key-for-tests"
JSON = {"Content-Type": "application/json"}


def test_only_the_page_and_the_probes_need_no_key():
    with serving(key=KEY) as http:
        paths = http.get("/openapi.json").json()["paths"]
        for headers in (
            {"Authorization": ""},
            {"Authorization": "Bearer wrong"},
            {"Authorization": "Bearer é".encode()},
        ):
            for path in paths.keys() - {"/healthz", "/readyz"}:
                for method in paths[path]:
                    assert failure(http.request(method, path, headers=headers)) == (401, "unauthorized"), path
            for path in "/", "/page/scripts/main.js", "/healthz", "/readyz":
                assert http.get(path, headers=headers).status_code == 200
            for path in "/", "/healthz", "/readyz":
                assert http.head(path, headers=headers).status_code == 200
        assert http.get("/v1/collections").json() == []


@pytest.mark.parametrize(("address", "hosts"), [("0.0.0.0", ""), ("", ""), ("::", ""), ("127.0.0.1", "docs.example")])
def test_a_server_that_others_can_reach_needs_a_key(address, hosts):
    with pytest.raises(UsageError, match="LEADLINE_API_KEY"):
        Access.of(address, " ", hosts)
    assert Access.of(address, KEY, hosts).key == KEY


def test_another_sites_page_cannot_drive_a_local_server():
    with serving() as http:
        own = str(http.base_url).rstrip("/")
        for host in "other.example", "localhost.other.example", "[":
            assert failure(http.get("/v1/runs", headers={"Host": host})) == (403, "wrong_host")
        for origin in "http://other.example", "null", "http://127.0.0.1:1":
            assert failure(http.post("/v1/uploads", headers={"Origin": origin})) == (403, "wrong_origin")
        assert failure(http.get("/v1/runs", headers={"Sec-Fetch-Site": "cross-site"})) == (403, "wrong_origin")
        for headers in {"Origin": own}, {"Host": "localhost:9"}, {"Host": "[::1]:9"}:
            assert http.get("/v1/runs", headers=headers).status_code == 200


def test_listed_hosts_are_the_only_public_names_and_work_behind_a_proxy():
    listed, sent = Access.of("0.0.0.0", KEY, "Docs.example, b.example:8443"), {"authorization": f"bearer {KEY}"}
    listed.check("/v1/runs", Headers({**sent, "host": "docs.example"}))
    listed.check("/v1/runs", Headers({**sent, "host": "127.0.0.1:8484", "origin": "https://b.example:8443"}))
    listed.check("/healthz", Headers({"host": "pod.example"}))
    Access.of("0.0.0.0", KEY, "").check("/v1/runs", Headers({**sent, "host": "any.example"}))
    with pytest.raises(Refusal):
        listed.check("/v1/runs", Headers({**sent, "host": "any.example"}))


def test_bodies_past_a_limit_are_refused_by_its_name_with_or_without_a_length(home):
    with serving(server={"body_mb": 0.01}, limits={"file_mb": 0.1}) as http:
        body = json.dumps({"query": "x" * 20_000}).encode()
        for content in body, iter([body[:9000], body[9000:]]):
            reply = http.post("/v1/search", content=content, headers=JSON)
            assert failure(reply) == (413, "too_large")
            assert "server.body_mb" in reply.text
        assert "limits.file_mb" in upload(http, {"big.txt": b"word " * 50_000}).json()["error"]["message"]
    assert not (home / "uploads").exists()


@pytest.mark.parametrize(
    ("path", "kind", "start"),
    [("/v1/search", "application/json", b"{"), ("/v1/uploads", "multipart/form-data; boundary=b", b"--b\r\n")],
)
def test_a_body_that_stops_coming_gives_up_its_place(monkeypatch, path, kind, start):
    with serving() as http, closing(HTTPConnection(http.base_url.host, http.base_url.port, timeout=120)) as stalled:
        monkeypatch.setattr(middleware, "SILENT_SECONDS", 0.1)
        stalled.request("POST", path, start, {"Content-Type": kind, "Content-Length": "100"})
        reply = stalled.getresponse()
        assert (reply.status, json.load(reply)["error"]["code"]) == (408, "request_timeout")
        eventually(lambda: "leadline_busy_requests 0.0" in http.get("/metrics").text)


def test_a_bad_body_is_told_its_cause():
    deep = b'{"query": "a", "where": {"a": ' + b"[" * 300 + b"]" * 300 + b"}}"
    bodies = {
        b"{": "not JSON",
        b"\xff": "not JSON",
        b'{"query": "\\ud800"}': "not JSON",
        b'{"query": "a", "where": {"n": NaN}}': "not JSON",
        b"[" * 50_000: "limits.json_depth",
        deep: "limits.json_depth",
        b'{"query": " "}': "empty",
        b'{"query": "a", "k": 0}': "k: ",
        b'{"query": "a", "colections": []}': "colections",
        b'{"query": "%s"}' % (b"x" * 9000): "limits.question_chars",
    }
    with serving() as http:
        for body, cause in bodies.items():
            reply = http.post("/v1/search", content=body, headers=JSON)
            assert reply.status_code in (400, 422)
            assert cause in reply.json()["error"]["message"]
        assert "Content-Type" in http.post("/v1/search", data={"query": "a"}).json()["error"]["message"]
        assert failure(http.get("/v1/nothing")) == (404, "not_found")
        assert "/openapi.json" in http.get("/docs").text
        assert failure(http.get("/v1/search")) == (405, "method_not_allowed")


def test_the_page_has_a_strict_policy_and_only_its_own_files():
    with serving() as http:
        policy = http.get("/").headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy
        assert http.get("/page/scripts/main.js").headers["Content-Type"].startswith("text/javascript")
        assert http.get("/page/..%2Fapp.py").status_code == 404
        assert http.get("/v1/runs").headers["Cache-Control"] == "no-store"


def test_a_damaged_store_makes_the_server_unready_but_alive(home):
    (home / "library.db").write_bytes(b"not a database" * 100)
    with serving(probe="/healthz") as http:
        assert failure(http.get("/v1/collections")) == (503, "store_unavailable")
        assert failure(http.get("/readyz")) == (503, "not_ready")
        assert str(home) not in http.get("/readyz").text
