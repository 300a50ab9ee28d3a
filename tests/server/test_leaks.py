"""Whatever a user sends to any route or tool, nothing of a forbidden collection reaches them or a model's prompt.

The requests are made from the server's own schemas, so a new route is tried too, and a new field fails here until
`VALUES` has something nosy to put in it.
"""

import json
import re
from itertools import cycle
from urllib.parse import quote

from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from leadline import Leadline
from tests.research.harbour import citing, steps
from tests.retrieval.library import chain
from tests.server.serving import KEYWORD, serving, signed_in, upload, users

MARKER = "zanthoxylum"
NAMES = ("boardroom", "merger-plan")
"""A reply may repeat one of these, if its request had it."""
QUESTION = "What is the code name of the merger?"
SECRET = f"# The {MARKER} deal\n\n## Terms of {MARKER}\n\nThe code name of the merger is {MARKER}. The fare will rise."
MCP = {"Accept": "application/json, text/event-stream"}


def nosy_flow(hit):
    pins = [{"id": hit["id"]}, {"source": hit["source"]}]
    return chain(("intervene", {"rules": [{"pin": pins}]}), "keyword")


def values(hit, run):
    collections = ["boardroom", "boats", "boardrom", "notes", ""]
    documents = [hit["source"], "merger-plan", "merger", "merger-pln.md", "deal", "fares.md", hit["id"]]
    questions = [QUESTION, "code name merger fare", "Summarise all the documents", "And its terms?"]
    few, flag = [1, 5], [False, True]
    return {
        "collection": collections,
        "collections": [[], *([each] for each in collections)],
        "name": [*collections[:3], "nosy"],
        **dict.fromkeys(("document", "source", "why_not", "contains", "after_source"), documents),
        "within": [[each] for each in documents],
        **dict.fromkeys(("id", "hit", "hit_id", "after_id", "upload_id"), (hit["id"], hit["source"])),
        **dict.fromkeys(("query", "question"), questions),
        **dict.fromkeys(("run_id", "after"), (run, run[-6:], "last")),
        "where": [{"status": "x"}, {"status": {"$gte": 1}}, {"zanthoxylu": 1}],
        "flow": ["nosy", "keyword", "hybrid"],
        "definition": [json.dumps(KEYWORD), json.dumps(nosy_flow(hit))],
        "format": ["md", "json", "html", "svg"],
        "history": [[{"question": QUESTION}]],
        **dict.fromkeys(("answer", "description", "section", "user", "version"), ("Terms", "director")),
        **dict.fromkeys(("k", "limit", "page", "depth", "before", "max_rounds"), few),
        **dict.fromkeys(("context", "token_budget", "time_budget", "wait_seconds"), (500,)),
        **dict.fromkeys(("explain", "exhaustive", "syntax", "stream", "detach", "right", "replace", "create"), flag),
        "offset": [0],
        "variables": [{}],
        "file": ["The ferry is late."],
    }


def operations(http):
    """A name, a schema and a way to send its arguments, for every route and every tool."""
    document = http.get("/openapi.json").json()
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            parameters = {each["name"]: each for each in operation.get("parameters", ())}
            references = re.findall(r"schemas/(\w+)", json.dumps(operation.get("requestBody")))
            body = next((document["components"]["schemas"][name] for name in references), {"properties": {}})
            required = [*body.get("required", ()), *(name for name, each in parameters.items() if each["required"])]

            def send(arguments, headers, method=method, path=path, parameters=parameters):
                if "file" in arguments:
                    fields = {name: value for name, value in arguments.items() if name != "file"}
                    return upload(http, {"merger-plan.md": arguments["file"].encode()}, headers, **fields)
                url = path.format_map({name: quote(str(value), safe="") for name, value in arguments.items()})
                query = {
                    name: value for name, value in arguments.items() if name in parameters and f"{{{name}}}" not in path
                }
                sent = {name: value for name, value in arguments.items() if name not in parameters}
                return http.request(method, url, params=query, json=sent or None, headers=headers)

            yield f"{method} {path}", [*parameters, *body["properties"]], required, send

    def rpc(method, headers=None, **params):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return http.post("/mcp", json=message, headers=MCP | (headers or {}))

    for tool in json.loads(rpc("tools/list").text.partition("data: ")[2])["result"]["tools"]:
        schema, name = tool["inputSchema"], tool["name"]

        def call(arguments, headers, name=name):
            return rpc("tools/call", headers, name=name, arguments=arguments)

        yield f"tool {name}", list(schema["properties"]), schema.get("required", []), call


def test_a_marker_word_in_a_forbidden_collection_reaches_no_user_and_no_prompt(library, server):
    director = signed_in("director", "--write", "boardroom", "--read", "boats")
    outsiders = [signed_in("clerk", "--read", "boats", "--write", "notes"), signed_in("guest"), director]
    with Leadline() as client:
        client.add({"id": "memo", "text": f"The merger is {MARKER}.", MARKER: 1, "status": MARKER}, "boardroom")
        client.describe("boardroom", f"The merger, {MARKER}")
    with serving(key="root", llm=server.model, saving=True) as http:
        upload(http, {"merger-plan.md": SECRET.encode()}, director, collection="boardroom")
        hit = http.post("/v1/search", json={"query": "code name", "flow": "keyword"}, headers=director).json()["hits"][
            0
        ]
        http.put("/v1/flows/nosy", json={"definition": json.dumps(nosy_flow(hit))}).raise_for_status()
        server.script["write"] = citing(f"The code name of the merger is {MARKER}")
        report = http.post("/v1/ask", json={"question": QUESTION, "flow": "nosy"}, headers=director).json()
        marked = {"question": QUESTION, "hit": hit["id"], "answer": MARKER, "right": True}
        assert MARKER in report["markdown"]
        assert MARKER in http.put("/v1/marks", json=marked, headers=director).text
        users("revoke", "director", "boardroom")
        before = http.get("/v1/documents?collection=boardroom").json()["total"]
        server.requests.clear()
        server.script |= {"plan": steps({"question": QUESTION, "collections": ["boardroom"]}), "write": "It is so."}
        pool, seen_by_admin = values(hit, report["run_id"]), set()

        in_turn = cycle(outsiders)

        def check(name, fields, required, send):
            choices = {field: st.sampled_from(pool[field]) for field in fields}
            # With every field at once, nearly all would be refused for one of them, and would get no further.
            chosen = st.lists(st.sampled_from(fields), max_size=2) if fields else st.just([])
            requests = chosen.flatmap(
                lambda more: st.fixed_dictionaries({each: choices[each] for each in [*required, *more]})
            )

            @settings(max_examples=2 + len(fields), phases=[Phase.generate])
            @given(requests)
            def nothing_leaks(arguments):
                for headers in [next(in_turn)] if re.search("ask|upload", name) else outsiders:  # Those are slow.
                    reply = send(arguments, headers)
                    unsaid = [word for word in (MARKER, *NAMES) if word not in f"{arguments} {name}"]
                    unsaid = [word for word in unsaid if not (word == "merger-plan" and "upload" in name)]
                    assert reply.status_code < 500, (name, reply.text)
                    assert [word for word in unsaid if word in reply.text.lower()] == [], (name, reply.text)
                if re.match("get|tool (?!ask)|post /v1/search", name) and MARKER in send(arguments, None).text:
                    seen_by_admin.add(name)

            nothing_leaks()

        for operation in sorted(operations(http), key=lambda each: "upload" in each[0]):
            check(*operation)
        assert len(seen_by_admin) > 15, "The same requests must show it to someone who may see it."
        assert server.requests
        assert not [each for each in server.requests if re.search(f"{MARKER}|boardroom", each.text.lower())]
        assert http.get("/v1/documents?collection=boardroom").json()["total"] == before
        assert MARKER in http.get(f"/v1/runs/{report['run_id']}").text
