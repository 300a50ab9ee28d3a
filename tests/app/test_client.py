import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from leadline import Leadline
from leadline.core.errors import LimitError, NotFoundError, SettingsError, UsageError
from leadline.core.events import Writing
from tests.models.scripted import Say
from tests.research import harbour
from tests.research.harbour import FARE

library, server, client = harbour.library, harbour.server, harbour.client


@pytest.mark.parametrize("method", ["ask", "start"])
@pytest.mark.parametrize(
    ("question", "options", "error", "message"),
    [
        (" ", {}, UsageError, "empty"),
        ("x" * 8001, {}, LimitError, "question_chars"),
        (FARE, {"collections": "boat"}, NotFoundError, "Did you mean 'boats'"),
        (FARE, {"flow": "deeep"}, NotFoundError, "Did you mean 'deep'"),
        (FARE, {"max_round": 2}, SettingsError, "Did you mean 'max_rounds'"),
        (FARE, {"sources": "http://me:hunter2@127.0.0.1:1/"}, UsageError, "no user name or password"),
        (FARE, {"token_budget": -1}, SettingsError, "token_budget"),
        (FARE, {"sources": ""}, UsageError, "source is empty"),
    ],
    ids=["empty", "long", "collection", "flow", "option", "password", "value", "no source"],
)
def test_a_wrong_request_is_refused_before_a_run_begins(client, server, method, question, options, error, message):
    with pytest.raises(error, match=message):
        getattr(client, method)(question, **options)
    assert (client.runs(), server.requests) == ([], [])


def test_sources_get_a_collection_that_other_questions_do_not_search(library, tmp_path):
    (tmp_path / "toll.md").write_text("The bridge toll is 4 euros.")
    with Leadline() as client:
        report = client.ask("How much is the bridge toll?", sources=tmp_path)
        assert {hit.source for hit in report.evidence} == {str(tmp_path.resolve() / "toll.md")}
        assert not any("bridge" in hit.text for hit in client.search("bridge toll").hits)


def test_an_empty_library_has_no_evidence_and_costs_no_call(server):
    with Leadline(llm=server.model) as client:
        assert (client.ask(FARE).status, server.requests) == ("no_evidence", [])


def test_leaving_a_stream_early_cancels_the_run(client, server):
    server.script["write"] = Say("", delay=60)
    events = client.stream(FARE)
    next(event for event in events if isinstance(event, Writing))
    events.close()
    assert client.get_run("last").state == "interrupted"


async def test_the_blocking_client_works_inside_an_event_loop_from_many_threads_and_after_closing(client):
    with ThreadPoolExecutor(3) as pool:
        assert {report.status for report in pool.map(client.ask, [FARE] * 3)} == {"complete"}
    client.close()
    assert client.ask(FARE).reasoner == "llm"


def test_a_listener_that_calls_its_client_gets_an_error_and_not_a_deadlock(client):
    with pytest.raises(UsageError, match="cannot call the client"):
        client.ask(FARE, listener=lambda event: client.collections())


def test_a_listener_that_would_need_awaiting_is_refused():
    async def listener(event): ...

    with pytest.raises(UsageError, match="never awaited"):
        Leadline(listener=listener)


def test_a_stream_also_tells_its_own_listener(client):
    heard = []
    assert list(client.stream(FARE, listener=heard.append)) == heard


@pytest.mark.skipif(not hasattr(os, "fork"), reason="There is no fork here.")
def test_a_client_from_before_a_fork_is_refused_and_does_not_hang():
    script = """
import os, leadline
with leadline.Leadline() as client:
    client.runs()
    if os.fork():
        os.wait()
    else:
        try:
            client.runs()
        except leadline.UsageError as error:
            print(error)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert "Make a new one in each process" in done.stdout


def test_a_negative_count_is_refused():
    with Leadline() as client:
        with pytest.raises(UsageError, match="limit must be 0 or more"):
            client.runs(limit=-1)
        with pytest.raises(UsageError, match="context must be 0 or more"):
            client.get_passage("any", context=-1)
