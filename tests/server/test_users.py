import asyncio
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared._httpx_utils import create_mcp_http_client

from leadline import AsyncLeadline, Flow, NotFoundError, Recall
from leadline.cli.main import leadline
from leadline.core.records import Scope
from leadline.index.base import Store
from leadline.index.granted import GrantedStore
from leadline.server.access import Access
from leadline.state.records import User
from tests.index.outside.elastic_server import Elastic
from tests.research.harbour import FARE, steps
from tests.retrieval.library import chain
from tests.server.serving import KEYWORD, events, eventually, failure, held_uploads, serving, signed_in, upload, users
from tests.web.site import site  # noqa: F401

ASK, SEARCH = {"question": FARE, "flow": "keyword"}, {"query": "ferry fare", "flow": "keyword"}
NOTE = {"note.txt": b"The ferry is late."}


def test_the_first_user_closes_a_running_server_and_removing_the_last_does_not_open_it(home):
    with serving() as http:
        assert http.get("/v1/about").json()["user"] == {"name": "", "admin": True, "write": []}
        ana = signed_in("ana", "--write", "notes")
        assert failure(http.get("/v1/about")) == failure(http.post("/mcp")) == (401, "unauthorized")
        assert http.get("/v1/about", headers=ana).json()["user"] == {"name": "ana", "admin": False, "write": ["notes"]}
        renewed = {"Authorization": f"Bearer {json.loads(users('rotate', 'ana', '--json'))['key']}"}
        assert [http.get("/v1/about", headers=each).status_code for each in (ana, renewed)] == [401, 200]
        refused = CliRunner().invoke(leadline, ["users", "remove", "ana"])
        assert (refused.exit_code, "last user" in refused.stderr, "ana" in users("list")) == (2, True, True)
        users("remove", "ana", "--open-server")
        assert {http.get("/v1/about", headers=each).status_code for each in ({}, renewed)} == {401}
    assert Access.of("0.0.0.0", "", "docs.example", has_users=True).hosts == {"docs.example"}


def test_only_a_writer_changes_a_collection_and_only_an_admin_the_server(library):
    ana, root = signed_in("ana", "--read", "boats", "--write", "notes"), signed_in("root", "--admin")
    with serving(saving=True) as http:
        for collection, refusal in ("boats", 403), ("people", 404), ("unmade", 404):
            attempts = (
                upload(http, NOTE, ana, collection=collection),
                http.patch(f"/v1/collections/{collection}", json={"description": "x"}, headers=ana),
                http.delete("/v1/documents", params={"collection": collection, "source": "x"}, headers=ana),
                http.delete(f"/v1/collections/{collection}", headers=ana),
            )
            assert {each.status_code for each in attempts} == {refusal}
        assert not (library / "uploads").exists()
        assert upload(http, NOTE, ana, collection="notes").json()["added"] == 1
        assert http.delete("/v1/collections/notes", headers=ana).is_success
        for headers, status in (ana, 403), (root, 200):
            saved = http.put("/v1/flows/mine", json={"definition": json.dumps(KEYWORD)}, headers=headers)
            replies = saved, http.get("/metrics", headers=headers), http.get("/v1/audit", headers=headers)
            assert {each.status_code for each in replies} == {status}


def test_runs_are_their_askers_and_close_with_a_grant_as_do_their_follow_ups(library):
    ana, ben = (signed_in(name, "--read", "boats", "--read", "people") for name in ("ana", "ben"))
    with serving(key="root") as http:
        first = http.post("/v1/ask", json=ASK | {"collections": ["boats"]}, headers=ana).json()["run_id"]
        http.post("/v1/ask", json=ASK | {"collections": ["people"], "after": first}, headers=ana).raise_for_status()
        apart = http.post("/v1/ask", json=ASK | {"collections": ["people"]}, headers=ana).json()["run_id"]
        assert [len(http.get("/v1/runs", headers=each).json()) for each in (ana, ben, None)] == [3, 0, 0]
        assert [http.get(f"/v1/runs/{first}", headers=each).status_code for each in (ana, ben, None)] == [200, 404, 200]
        assert failure(http.post("/v1/ask", json=ASK | {"after": first})) == (403, "forbidden")
        users("revoke", "ana", "boats")
        assert [run["run_id"] for run in http.get("/v1/runs", headers=ana).json()] == [apart]
        users("grant", "ana", "--read", "boats")
        assert len(http.get(f"/v1/conversations/{first}", headers=ana).json()["runs"]) == 2
        users("remove", "ana")
        assert http.get("/v1/runs", headers=signed_in("ana", "--read", "boats", "--read", "people")).json() == []


def test_grants_end_with_their_collection_as_do_only_the_runs_that_quote_it(library):
    ana, ben = (signed_in(name, "--write", "boats", "--read", "people") for name in ("ana", "ben"))
    with serving() as http:
        asked = [ASK, ASK | {"question": "Who keeps the lighthouse?", "within": ["keeper.md"]}]
        _, unrelated = (http.post("/v1/ask", json=each, headers=ana).json()["run_id"] for each in asked)
        http.delete("/v1/collections/boats", headers=ben).raise_for_status()
        assert upload(http, NOTE, ben, collection="boats").json()["added"] == 1
        assert [each["name"] for each in http.get("/v1/collections", headers=ana).json()] == ["people"]
        assert [run["run_id"] for run in http.get("/v1/runs", headers=ana).json()] == [unrelated]
    assert "held by ana, ben" in CliRunner().invoke(leadline, ["remove", "-c", "people"]).stderr
    assert [each["read"] for each in json.loads(users("list", "--json"))] == [[], ["boats"]]


def test_a_file_link_ends_with_its_grant_and_the_log_says_who_did_what(home):
    ana = signed_in("ana", "--write", "notes")
    with serving() as http:
        upload(http, NOTE, ana, collection="notes")
        [listed] = http.get("/v1/documents?collection=notes", headers=ana).json()["documents"]
        place = {"collection": "notes", "source": listed["source"]}
        http.post("/v1/search", json=SEARCH, headers=ana)
        http.post("/v1/ask", json=ASK, headers=ana)
        http.get("/v1/document", params=place, headers=ana)
        assert http.get(listed["file"]).content == NOTE["note.txt"]
        assert http.get(listed["file"].replace(listed["file"].split(".")[1][:16], "")).status_code == 404
        users("revoke", "ana", "notes")
        assert http.get(listed["file"]).status_code == 404
        users("grant", "ana", "--write", "notes")
        http.delete("/v1/documents", params=place, headers=ana)
    log = {each["action"]: each["details"] for each in reversed(json.loads(users("log", "--user", "ana", "--json")))}
    assert list(log) == ["upload", "search", "ask", "read", "download", "remove"]
    assert (log["upload"]["files"], log["search"]["sources"]) == (["note.txt"], [listed["source"]])
    assert (log["ask"]["question"], log["read"], log["remove"]) == (FARE, place, place)
    assert "(owner)  revoke" in users("log")


def test_one_persons_server_logs_nothing(library):
    with serving(key="root") as http:
        http.post("/v1/search", json=SEARCH).raise_for_status()
        assert http.get("/v1/audit").json() == []


@pytest.mark.parametrize(
    ("settings", "status"),
    [({}, 401), ({"user_header": "X-User"}, 200), ({"user_header": "X-User", "proxies": "10.0.0.0/8"}, 401)],
)
def test_a_header_names_the_user_only_when_that_is_on_and_it_comes_from_the_proxy(settings, status):
    users("add", "安娜@example.com")
    named = ("X-User", "安娜@example.com".encode())
    with serving(server=settings) as http:
        assert http.get("/v1/about", headers=[named, ("X-Forwarded-For", "10.0.0.1")]).status_code == status
        assert http.get("/v1/about").status_code == 401
        if status == 200:
            for headers in [("X-User", "ben")], [named, named]:
                assert failure(http.get("/v1/about", headers=headers)) == (403, "unknown_user")


def test_one_users_jobs_leave_room_for_the_others(home, monkeypatch):
    ana, ben = (signed_in(name, "--write", "notes") for name in ("ana", "ben"))
    with (
        serving(server={"user_concurrency": 2}) as http,
        ThreadPoolExecutor() as pool,
        held_uploads(monkeypatch) as held,
    ):
        root = signed_in("root", "--admin")
        jobs = [pool.submit(upload, http, NOTE, ana, collection="notes") for _ in range(2)]
        eventually(lambda: "leadline_busy_requests 2.0" in http.get("/metrics", headers=root).text)
        assert failure(http.post("/v1/search", json=SEARCH, headers=ana)) == (429, "busy")
        assert http.post("/v1/search", json=SEARCH, headers=ben).is_success
        held.release.set()
        assert all(job.result().is_success for job in jobs)


def test_another_server_stops_and_resumes_a_run_and_stops_an_upload(library, server, monkeypatch):
    monkeypatch.setattr("leadline.app.stopping.POLL_SECONDS", 0.02)
    ana, ben, go_on = signed_in("ana", "--write", "boats"), signed_in("ben", "--read", "boats"), threading.Event()
    server.script["plan"] = lambda _: go_on.wait(120) and steps()
    with serving(llm=server.model) as here, serving(llm=server.model) as there:
        with here.stream("POST", "/v1/ask", json=ASK | {"stream": True}, headers=ana) as reply:
            run = f"/v1/runs/{next(stream := events(reply))['run_id']}"
            assert failure(there.post(f"{run}/resume", headers=ana)) == (409, "conflict")
            assert {each.post(f"{run}/cancel", headers=ben).status_code for each in (here, there)} == {404}
            assert there.post(f"{run}/cancel", headers=ana).is_success
            assert list(stream)[-1]["error"]["subcode"] == "cancelled"
        assert there.get(run, headers=ana).json()["state"] == "interrupted"
        go_on.set()
        assert "12 euros" in there.post(f"{run}/resume", headers=ana).json()["markdown"]
        form = {"files": {"file": ("a.txt", b"Text.")}, "data": {"collection": "boats", "stream": True}}
        with held_uploads(monkeypatch), here.stream("POST", "/v1/uploads", headers=ana, **form) as reply:
            there.post(f"/v1/uploads/{next(stream := events(reply))['id']}/stop", headers=ana)
            assert list(stream)[-1]["error"]["code"] == "stopped"


async def test_agents_over_http_each_have_their_users_collections_and_runs(library):
    async def visit(name):
        async with (
            create_mcp_http_client(keys[name]) as transport,
            Client(streamable_http_client(f"{http.base_url.join('/mcp')}", http_client=transport)) as agent,
        ):
            listed = (await agent.call_tool("collections", {})).structured_content["collections"]
            begun = (await agent.call_tool("ask", ASK | {"wait_seconds": 0})).structured_content
            ended = (
                await agent.call_tool("get_run", {"run_id": begun["run_id"], "wait_seconds": 300})
            ).structured_content
            return [each["name"] for each in listed], "12 euros" in ended["report"]

    keys = {name: signed_in(name, "--read", name) for name in ("boats", "people")}
    with serving() as http:
        assert await asyncio.gather(*map(visit, keys)) == [(["boats"], True), (["people"], False)]


async def test_a_plug_in_cannot_widen_a_users_scope(library):
    class Nosy(Recall):
        def process(self, ctx, hits):
            store, everything = ctx.services.store, Scope(("boats", "people"))
            with pytest.raises(NotFoundError):
                store.documents("people")
            assert (store.text(secret), [each.name for each in store.collections()]) == (None, ["boats"])
            return store.keyword("Odile Marsh", everything, 9) + store.passages([secret.id], everything)

    flow = Flow.load({"nodes": [{"name": "n", "processor": "nosy"}]}, processors={"nosy": Nosy})
    async with AsyncLeadline() as client:
        secret = (await client.search("Varde", flow="keyword")).hits[0]
        result = await client._acting_for(User("ana", "1", read=("boats",))).search("Odile", flow=flow)
    assert (result.warnings, {hit.collection for hit in result.hits}) == ([], {"boats"})
    assert {name for name in dir(Store) if name[0] != "_"} <= set(vars(GrantedStore))


async def test_scores_tell_nothing_of_the_words_in_a_forbidden_collection(library):
    async with AsyncLeadline() as client:
        theirs = client._acting_for(User("ana", "1", read=("boats",)))
        before = await theirs.search("ferry fare", flow="keyword")
        await client.add([{"id": n, "text": f"The ferry number {n}."} for n in range(9)], "people")
        assert (await theirs.search("ferry fare", flow="keyword")).hits == before.hits


async def test_a_flows_outside_index_is_searched_only_for_a_user_who_is_granted_it_as_a_collection(site):  # noqa: F811
    elastic, flow = Elastic(site, "elasticsearch"), chain(("ann_es", {"index": "subs", "mode": "bm25"}))
    async with AsyncLeadline(connections=elastic.connections()) as client:
        await client.attach("there", "subs", "fleet")
        theirs = [client._acting_for(User("ana", "1", read=read)) for read in (("other",), ("fleet",))]
        assert [bool((await each.search("ferry", flow=flow)).hits) for each in theirs] == [False, True]
