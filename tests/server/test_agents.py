import json
import os
import subprocess
import sys

from mcp import Client, StdioServerParameters

from leadline import AsyncLeadline
from leadline.core.records import Hit
from leadline.server.agents import results
from leadline.server.agents.tools import mcp_server
from tests.models.scripted import Fail, Say
from tests.research.export.outcomes import SENTENCE, answered, refusal
from tests.research.harbour import FARE
from tests.server.serving import KEYWORD

COMMAND = [sys.executable, "-c", "from leadline.cli.main import main; main()", "mcp"]


def connected(**settings):
    return Client(mcp_server(AsyncLeadline(**settings)))


async def call(agent, tool, **arguments):
    result = await agent.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content


async def test_an_agent_on_stdio_searches_asks_with_progress_and_reads_on(library):
    news = []

    async def hear(progress, total, message):
        news.append((progress, message))

    async with Client(StdioServerParameters(command=COMMAND[0], args=COMMAND[1:], env=dict(os.environ))) as agent:
        tools = (await agent.list_tools()).tools
        names = "collections search ask get_run get_passage documents get_outline get_text"
        assert [tool.name for tool in tools] == names.split()
        assert all(tool.annotations.read_only_hint and tool.output_schema for tool in tools)
        assert "档案" in [each["name"] for each in (await call(agent, "collections"))["collections"]]
        assert "1987" in (await call(agent, "search", query="码头", collections=["档案"]))["passages"][0]["text"]
        asked = {"question": FARE, "flow": "hybrid", "wait_seconds": 300}
        research = (await agent.call_tool("ask", asked, progress_callback=hear)).structured_content
        cited = research["citations"][0]
        assert (research["status"], cited["n"]) == ("complete", 1)
        assert cited["source"].endswith("fares.md")
        assert "Bicycles" in (await call(agent, "get_passage", id=cited["id"]))["text"]
        assert await call(agent, "get_run", run_id="last") == research
    assert [number for number, _ in news] == list(range(1, len(news) + 1))
    assert f"Searching: {FARE}" in [message for _, message in news]


def test_stdout_holds_nothing_but_the_protocol_and_the_end_of_stdin_ends_the_server():
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    with subprocess.Popen(COMMAND, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        print(json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}), file=process.stdin)
        process.stdin.flush()
        assert json.loads(process.stdout.readline())["result"]["serverInfo"]["name"] == "leadline"
        assert process.communicate(timeout=120)[0] == ""
    assert process.returncode == 0


async def test_a_slow_ask_gives_a_run_id_to_come_back_with_even_if_runs_are_not_saved(library, server):
    server.script["plan"] = Say('{"steps": []}', delay=0.5)
    async with connected(llm=server.model, save_runs=False) as agent:
        begun = await call(agent, "ask", question=FARE, flow="hybrid", wait_seconds=0)
        assert begun["status"] == "running"
        assert "12 euros [1]" in (await call(agent, "get_run", run_id=begun["run_id"], wait_seconds=300))["report"]


async def test_the_last_run_is_waited_for_like_any_other(library, server):
    server.script["plan"] = Say('{"steps": []}', delay=0.5)
    async with connected(llm=server.model) as agent:
        await call(agent, "ask", question=FARE, flow="hybrid", wait_seconds=0)
        assert "12 euros [1]" in (await call(agent, "get_run", run_id="last", wait_seconds=300))["report"]


def test_a_tables_rows_come_with_its_header_once():
    for text in "Ticket | Fare\nAdult | 12", "Adult | 12":
        hit = Hit(id="a", text=text, context="Ticket | Fare")
        assert results.passage(hit).text == "Ticket | Fare\nAdult | 12"


async def test_a_mistake_is_a_tool_error_that_names_its_cause(library, server, tmp_path):
    (file := tmp_path / "flow.json").write_text(json.dumps(KEYWORD))
    server.script = {"any": Fail(401, "Wrong key.")}
    mistakes = [
        ("search", {"query": "fare", "collections": ["boat"]}, "Did you mean 'boats'"),
        ("search", {"query": "fare", "collection": "boats"}, "Did you mean 'collections'"),
        ("serach", {"query": "fare"}, "Unknown tool"),
        ("search", {"query": "fare", "flow": str(file)}, "no flow named"),
        ("ask", {"question": "fare", "flow": str(file)}, "no flow named"),
        ("ask", {"question": " "}, "empty"),
        ("get_run", {"run_id": ""}, "no run"),
        ("ask", {"question": FARE, "wait_seconds": 300}, "key"),
        ("get_run", {"run_id": "last"}, "failed"),
        ("get_passage", {"id": "none"}, "no passage"),
    ]
    async with connected(llm=server.model) as agent:
        for tool, arguments, cause in mistakes:
            result = await agent.call_tool(tool, arguments)
            assert result.is_error
            assert cause in result.content[0].text


async def test_a_long_result_is_capped_and_says_so(library, monkeypatch):
    monkeypatch.setattr(results, "OUTPUT_CHARS", 2000)
    async with connected() as agent:
        found = await call(agent, "search", query="dredger silt", k=12)
    assert len(found["passages"]) + found["omitted"] == 12
    assert 500 < len(json.dumps(found, separators=(",", ":"))) < 2100


def test_a_result_leads_with_the_answer_and_a_refusal_labels_the_nearest_passages():
    first, *_ = results.research(answered()).model_dump().items()
    assert first == ("answer", {"text": "12", "confidence": 0.87, "citations": [1], "working": None})
    refused = results.research(refusal())
    assert (refused.answer, refused.citations) == (None, [])
    assert [each.text for each in refused.nearest] == [SENTENCE] * 3
    assert "which do not answer it" in refused.report


async def test_a_search_that_reads_gives_answers_with_their_passages(library):
    async with connected() as agent:
        found = await call(agent, "search", query="Who founded the Kestrel Line?", flow="deep")
    best = found["answers"][0]
    assert (best["text"], best["passage"]) == ("Odile Marsh", found["passages"][0]["id"])


async def test_an_agent_follows_up_by_run_or_by_history(library):
    asked = "Who founded the Kestrel Line?"
    async with connected() as agent:
        first = await call(agent, "ask", question=asked, flow="keyword", wait_seconds=300)
        for earlier in {"after": first["run_id"]}, {"history": [{"question": asked}]}:
            later = await call(agent, "ask", question="when?", flow="keyword", wait_seconds=300, **earlier)
            assert later["resolved_question"] == "When was the Kestrel Line founded?"
