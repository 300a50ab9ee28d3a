import asyncio
import sqlite3
import threading
from contextlib import closing

import pytest

from leadline import AsyncLeadline, Leadline
from leadline.core.errors import ModelRefusedError, NotFoundError, RunError
from leadline.core.events import RunStarted, StepFinished
from leadline.research.report import Finished
from tests.models.scripted import Fail, Say
from tests.research.harbour import FARE, citing, steps

ANSWER = "The ferry fare is 12 euros [1]."


def hanging(server):
    """Has the writer hang once, and returns an event that is set when it does."""
    reached = threading.Event()
    server.script["write"] = [lambda request: reached.set() or Say("", delay=60), citing("The ferry fare is 12 euros")]
    return reached


def test_a_run_is_saved_with_its_report_and_events(client):
    events = list(client.stream(FARE))
    report = events[-1].report
    assert events[0] == RunStarted(report.run_id, FARE)
    assert client.events(report.run_id) == events
    assert client.events(report.run_id, after=len(events) - 1) == [Finished(report)]
    assert client.get_run("last").report == client.get_run(report.run_id[-6:]).report == report
    assert [(run.run_id, run.state, run.report) for run in client.runs()] == [(report.run_id, "finished", None)]


def test_a_started_run_can_be_watched_cancelled_and_resumed_without_paying_twice(client, server):
    server.script |= {
        "plan": steps("When does the tide turn?"),
        "reflect": [steps("Who keeps the lighthouse?"), steps()],
    }
    reached = hanging(server)
    run_id = client.start(FARE)
    assert reached.wait(60)
    with Leadline() as other:
        assert other.get_run(run_id).state == "running"
        assert any(isinstance(event, StepFinished) for event in other.events(run_id))
        for refused in (other.resume, other.remove_run):
            with pytest.raises(RunError):
                refused(run_id)
        client.cancel(run_id)
        assert other.get_run(run_id).state == "interrupted"
        with pytest.raises(RunError, match="not running"):
            other.cancel(run_id)
        other.drop("people")
        server.requests.clear()
        report = other.resume(run_id)
    assert [request.duty for request in server.requests] == ["write"]
    assert (report.run_id, report.markdown, len(report.rounds)) == (run_id, ANSWER, 2)
    assert (report.usage.llm_calls, report.usage.replayed_calls) == (4, 3)
    assert "people" in {hit.collection for hit in report.evidence}


@pytest.mark.parametrize("status", [401, 503])
def test_after_a_refusal_or_an_outage_only_what_failed_is_asked_again(client, server, status):
    working, server.script["write"] = server.script["write"], Fail(status)
    try:
        assert client.ask(FARE).reasoner == "extractive"
    except ModelRefusedError:
        assert "refused the key" in client.get_run("last").error
    server.script["write"] = working
    server.requests.clear()
    report = client.resume("last")
    assert ([request.duty for request in server.requests], report.markdown, report.warnings) == (["write"], ANSWER, ())


def test_a_damaged_part_costs_only_its_own_call(client, server, home):
    client.ask(FARE)
    with closing(sqlite3.connect(home / "state.db")) as db, db:
        last = "SELECT max(number) FROM run_parts WHERE kind = 'memo'"
        db.execute(f"UPDATE run_parts SET data = substr(data, 1, 60) WHERE number = ({last})")
    server.requests.clear()
    assert client.resume("last").markdown == client.resume("last").markdown == ANSWER
    assert len(server.requests) == 1


def test_a_partial_run_goes_further_with_a_larger_budget(client):
    assert client.ask(FARE, token_budget=10).status == "partial"
    assert client.resume("last", token_budget=50_000).status == "complete"


def test_no_key_is_saved_even_if_the_server_echoes_it(library, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", key := "k3y-0123456789")
    server.script |= {"plan": steps(f"Is {key} the fare?"), "reflect": Fail(400, key), "write": f"{ANSWER} {key}."}
    with Leadline(llm=server.model) as client:
        client.ask(FARE)
    saved = (library / "state.db").read_bytes()
    assert b"(hidden)" in saved
    assert key.encode() not in saved


async def test_several_asks_run_at_once_and_each_counts_its_own_calls(library, server):
    together = threading.Barrier(3, timeout=60)
    server.script["write"] = lambda request: (together.wait(), ANSWER)[1]
    async with AsyncLeadline(llm=server.model) as client:
        reports = await asyncio.gather(*(client.ask(FARE, max_rounds=rounds) for rounds in (1, 2, 1)))
        assert [report.usage.llm_calls for report in reports] == [1, 3, 1]
        assert len(await client.runs()) == 3


async def test_closing_the_client_stops_its_runs(library, server):
    reached = hanging(server)
    async with AsyncLeadline(llm=server.model) as client:
        run_id = await client.start(FARE)
        assert await asyncio.to_thread(reached.wait, 60)
    assert (await client.get_run(run_id)).state == "interrupted"


def test_a_run_that_cannot_be_saved_goes_on_with_a_warning(library):
    (library / "state.db").write_text("in the way" * 100)
    events = []
    with Leadline() as client:
        assert client.ask(FARE, listener=events.append).status == "complete"
    assert "cannot be saved" in events[1].message


def test_runs_can_be_removed_or_not_saved_at_all(client, library):
    client.remove_run(client.ask(FARE).run_id)
    with Leadline(save_runs=False) as unsaved:
        unsaved.ask(FARE)
    assert client.runs() == []
    assert not any(b"12 euros" in file.read_bytes() for file in library.glob("state.db*"))


@pytest.mark.parametrize("run_id", ["last", "", "%%%%", "\ud800abc", "..", "../flows", "20260101-000000-abcdef"])
def test_an_unknown_run_is_not_found(client, run_id):
    with pytest.raises(NotFoundError):
        client.get_run(run_id)
