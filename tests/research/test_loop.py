import asyncio
from types import SimpleNamespace

import pytest

from leadline import Context, Drafted, Flow, Leadline, Recall
from leadline.core.errors import SearchError
from leadline.research.budget import Budget
from tests.models.scripted import Say
from tests.research.harbour import CHAIN, FARE, citing, searched, steps

SILT = "How much silt did the dredger lift?"


def test_a_dependent_step_waits_for_an_answer_read_from_its_parents_evidence(client, server):
    server.script |= {
        "plan": steps("Who founded the Kestrel Line?", "Where was #1 born?"),
        "answer": {"answer": "Odile Marsh"},
        "write": citing("Odile Marsh was born in Varde", "The Kestrel Line was founded by Odile Marsh"),
    }
    report = client.ask(CHAIN)
    original, first, second = report.rounds[0].steps
    assert (original.question, first.answer) == (CHAIN, "Odile Marsh")
    assert (second.question, second.after) == ("Where was Odile Marsh born?", (1,))
    assert server.asked("answer")[0].number("founded by Odile Marsh") == 1
    assert report.markdown == "Odile Marsh was born in Varde [1]. The Kestrel Line was founded by Odile Marsh [2]."
    assert (report.status, report.reasoner, report.warnings, report.usage.llm_calls) == ("complete", "llm", (), 4)
    assert report.usage.input_tokens == sum(request.tokens for request in server.requests)


def test_a_step_whose_parent_has_no_answer_is_not_searched(client, server):
    server.script |= {"plan": steps("Who painted the ferry?", "Where was #1 born?"), "answer": {"answer": ""}}
    assert searched(client.ask(FARE)) == ["Who painted the ferry?"]


def test_independent_steps_run_at_once(client, server):
    arrived = asyncio.Barrier(3)

    class Meeting(Recall):
        async def process(self, ctx: Context, hits):
            await asyncio.wait_for(arrived.wait(), 30)
            return ctx.services.store.keyword(ctx.query, ctx.scope, 5)

    server.script["plan"] = steps("When does the tide turn?", "Who keeps the lighthouse?")
    flow = Flow.load({"name": "m", "nodes": [{"name": "m", "processor": "meeting"}]}, processors={"meeting": Meeting})
    assert all(step.found for step in client.ask(FARE, flow=flow).rounds[0].steps)


def test_one_round_is_one_search_and_one_call(client, server):
    report = client.ask(FARE, max_rounds=1)
    assert ([request.duty for request in server.requests], searched(report)) == (["write"], [])


def test_the_last_round_is_not_followed_by_a_reflection_and_is_not_partial(client, server):
    server.script["reflect"] = [steps("When does the tide turn?"), steps("Who keeps the lighthouse?"), steps(SILT)]
    report = client.ask(FARE)
    assert (len(report.rounds), len(server.asked("reflect")), report.status) == (3, 2, "complete")
    assert "tide turns at noon" in server.asked("reflect")[1].text


def test_a_round_that_finds_nothing_new_is_the_last(client, server):
    server.script["reflect"] = steps("Which zebras play chess?")
    assert (len(client.ask(FARE, max_rounds=9).rounds), len(server.asked("reflect"))) == (2, 1)


def test_without_evidence_nothing_is_written(client, server):
    report = client.ask("Which zebras play chess?")
    assert (report.status, report.citations, server.asked("write")) == ("no_evidence", (), [])


def test_it_is_an_error_if_every_recall_fails(library):
    class Broken(Recall):
        def process(self, ctx, hits):
            raise OSError("The index is gone.")

    flow = Flow.load({"name": "b", "nodes": [{"name": "b", "processor": "broken"}]}, processors={"broken": Broken})
    with Leadline() as client:
        with pytest.raises(SearchError, match="The index is gone"):
            client.ask(FARE, flow=flow)
        assert client.get_run("last").state == "failed"


@pytest.mark.parametrize("budget", [1300, 2000, 3000])
def test_a_token_budget_is_kept_and_leaves_enough_to_write(client, server, budget):
    server.script["reflect"] = [steps(FARE), steps("Who keeps the lighthouse?")]
    server.script["write"] = "The dredger lifted tonnes of silt [1]."
    report = client.ask(SILT, token_budget=budget)
    assert (report.status, report.reasoner) == ("partial", "llm")
    assert report.usage.input_tokens + report.usage.output_tokens <= budget
    assert "token budget" in report.warnings[-1]


def test_a_budget_that_is_not_met_changes_nothing(client):
    assert client.ask(FARE, token_budget=100_000, time_budget=600).status == "complete"


def test_a_time_budget_ends_a_slow_plan_and_leaves_enough_to_write(client, server, monkeypatch):
    monkeypatch.setattr(Budget, "elapsed", lambda self: 119.9)  # The clock stands just short of the writer's half.
    server.script["plan"] = Say("[]", delay=600)
    report = client.ask(FARE, time_budget=240)
    assert (report.status, report.markdown) == ("partial", "The ferry fare is 12 euros [1].")


def test_a_writer_that_runs_out_of_time_keeps_its_whole_sentences(client, server, monkeypatch):
    timers, draft = [], []

    def timer(seconds):
        timers.append(asyncio.timeout(seconds))
        return timers[-1]

    def run_out_in_mid_sentence(event):
        draft.append(event.text if isinstance(event, Drafted) else "")
        if "Children" in "".join(draft) and not timers[-1].expired():
            timers[-1].reschedule(0)

    monkeypatch.setattr("leadline.research.budget.asyncio", SimpleNamespace(timeout=timer))
    server.script["write"] = Say("The ferry fare is 12 euros [1]. Children travel free and bicycles cost", then="stall")
    report = client.ask(FARE, max_rounds=1, time_budget=600, listener=run_out_in_mid_sentence)
    assert (report.status, report.markdown) == ("partial", "The ferry fare is 12 euros [1].")
    assert report.usage.output_tokens > 0
