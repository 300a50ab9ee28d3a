import pytest

from leadline import Leadline
from leadline.core.errors import ModelRefusedError
from leadline.core.events import Drafted, Writing
from leadline.models.tokens import estimate_tokens
from tests.models.scripted import Fail, Say, ScriptedServer
from tests.research.harbour import CHAIN, FARE, searched, steps

SILT = "How much silt did the dredger lift?"
LIFTED = "The dredger lifted tonnes of silt [1]."


def routed(question, **wordings):
    return {"question": question, "collections": [{"name": name, "query": query} for name, query in wordings.items()]}


def test_the_planner_sees_descriptions_and_words_a_step_for_each_collection(client, server):
    server.script["plan"] = steps(routed("When was the pier built?", 档案="码头建于哪一年？", payroll="pay"))
    step = client.ask(FARE).rounds[0].steps[1]
    assert '"档案": Chinese. All about 档案' in server.asked("plan")[0].text
    assert (step.collections, step.wordings, step.titles) == (("档案",), {"档案": "码头建于哪一年？"}, ("码头",))


def test_a_model_cannot_widen_the_callers_scope(client, server):
    server.script["plan"] = steps(routed("Who keeps the lighthouse?", people=""))
    by_name = client.ask(FARE, collections="boats")
    assert "people" not in server.asked("plan")[0].text
    by_filter = client.ask(FARE, where={"shelf": 0})
    assert {hit.collection for hit in by_name.evidence + by_filter.evidence} == {"boats"}


def test_a_collection_found_irrelevant_is_left_alone(client, server):
    server.script["reflect"] = [
        steps("When does the tide turn?") | {"irrelevant": ["logs"]},
        steps(routed(SILT, logs=""), "Who keeps the lighthouse?"),
    ]
    later = [step for round_ in client.ask(FARE).rounds[1:] for step in round_.steps]
    assert [set(step.collections) for step in later] == [{"boats", "people", "档案"}] * 2


def test_each_role_may_have_a_model_of_its_own(client, server):
    with ScriptedServer() as other:
        other.script = server.script
        assert client.ask(FARE, writer=f"anthropic:big@{other.url}").reasoner == "llm"
    assert [request.duty for request in server.requests] == ["plan", "reflect"]
    assert [(request.duty, request.body["model"]) for request in other.requests] == [("write", "big")]


@pytest.mark.parametrize("duty", ["plan", "answer", "reflect", "write"])
@pytest.mark.parametrize("reply", [Say(None), Say("Dragons guard the pier [77]."), Fail(500)])
def test_a_step_that_fails_falls_back_with_a_warning(client, server, duty, reply):
    server.script |= {
        "plan": steps("Who founded the Kestrel Line?", "Where was #1 born?"),
        "answer": {"answer": "Odile Marsh"},
        "write": "Odile Marsh was born in Varde.",
        duty: reply,
    }
    report = client.ask(CHAIN)
    assert "Varde" in report.markdown
    assert (report.status, report.reasoner) == ("complete", "extractive" if duty == "write" else "llm")
    assert any("fell back" in warning for warning in report.warnings)
    assert duty != "answer" or "Where was Odile Marsh born?" in searched(report)


def test_after_an_outage_only_the_writer_waits_again(client, server):
    server.script = {"any": Fail(503)}
    assert "12 euros" in client.ask(FARE).markdown
    assert [request.duty for request in server.requests] == ["plan"] * 4 + ["write"] * 4


@pytest.mark.parametrize("status", [401, 404])
def test_a_wrong_key_or_model_ends_the_run_at_once(client, server, status):
    server.script = {"any": Fail(status)}
    with pytest.raises(ModelRefusedError):
        client.ask(FARE)
    assert len(server.requests) == 1


def test_every_request_fits_the_window_with_its_reply(client, server):
    server.script["write"] = LIFTED
    report = client.ask(SILT, context_window=1024)
    assert all(estimate_tokens(each.text) + each.body["max_tokens"] <= 1024 for each in server.requests)
    assert (report.status, report.reasoner, report.warnings) == ("complete", "llm", ())


def test_an_overflow_packs_less_and_is_remembered(client, server):
    def within_limit(reply):
        return lambda request: Fail(400, "maximum context length is 500 tokens") if request.tokens > 500 else reply

    server.script |= {"reflect": within_limit(steps()), "write": within_limit(LIFTED)}
    report = client.ask(SILT, collections="logs")
    assert (report.reasoner, report.warnings) == ("llm", ())
    assert len(server.asked("reflect")) > 1
    assert len(server.asked("write")) <= 2


def test_a_passage_that_did_not_fit_cannot_be_cited(client, server):
    server.script["write"] = f"{LIFTED} It worked at berth 9 [6]."
    report = client.ask(SILT, context_window=1024, max_rounds=1)
    assert (len(report.evidence) >= 6, "[6]" in server.requests[0].text, len(report.citations)) == (True, False, 1)


def test_a_documents_own_footnotes_are_not_shown_to_the_writer(client, server):
    client.ask(FARE, max_rounds=1)
    assert "12 euros. Children" in server.requests[0].text


def test_a_model_that_spends_its_limit_on_thinking_is_given_more(client, server):
    server.script["write"] = [Say("<think>so far", finish="length"), "The ferry fare is 12 euros [1]."]
    assert client.ask(FARE, max_rounds=1).reasoner == "llm"
    assert server.requests[1].body["max_tokens"] > server.requests[0].body["max_tokens"]


def test_a_report_that_is_cut_off_is_carried_on(client, server):
    server.script["write"] = [
        Say("The ferry fare is 12 euros [1]. Children tra", finish="length"),
        "Children travel free [1].",
    ]
    report = client.ask(FARE, max_rounds=1)
    assert (report.markdown, report.status) == ("The ferry fare is 12 euros [1]. Children travel free [1].", "complete")


def test_a_report_that_stays_cut_off_ends_at_a_whole_sentence(client, server):
    server.script["write"] = Say("The ferry fare is 12 euros [1]. Bicycles cost 3.", finish="length")
    report = client.ask(FARE, max_rounds=1)
    assert (report.markdown, report.status) == ("The ferry fare is 12 euros [1].", "partial")
    assert "cut off" in report.warnings[0]


@pytest.mark.parametrize("end", [{"finish": "content_filter"}, {"finish": "aborted"}, {"then": "quit"}])
def test_a_report_that_the_provider_broke_off_is_carried_on_or_partial(client, server, end):
    broken = Say("Children travel free [1]. The ferry fare is 1", **end)
    server.script["write"] = [broken, "The ferry fare is 12 euros [1].", broken]
    report = client.ask(FARE, max_rounds=1)
    assert (report.markdown, report.status) == ("Children travel free [1]. The ferry fare is 12 euros [1].", "complete")
    report = client.ask(FARE, max_rounds=1)
    assert (report.markdown, report.status) == ("Children travel free [1].", "partial")
    assert f"cut off by the provider ({end.get('finish', 'no finish reason')})" in report.warnings[0]


@pytest.mark.parametrize("text", ["The ferry fare is 1", None])
def test_a_report_with_no_whole_sentence_gives_way_to_quotes(client, server, text):
    server.script["write"] = Say(text, finish="content_filter")
    report = client.ask(FARE, max_rounds=1)
    assert (report.reasoner, "12 euros" in report.markdown, len(server.requests)) == ("extractive", True, 1)
    assert "content_filter" in report.warnings[0]


def test_half_an_answer_is_not_searched_for(client, server):
    server.script["plan"] = steps("Who founded the Kestrel Line?", "Where was #1 born?")
    server.script["answer"] = Say("Odile", finish="insufficient_system_resource")
    assert "Where was Odile Marsh born?" in searched(client.ask(CHAIN))


def test_flagged_input_costs_one_step_and_not_the_run(client, server):
    server.script["plan"] = Fail(403, "Your input was flagged.", metadata={"reasons": ["violence"]})
    report = client.ask(FARE)
    assert (report.reasoner, len(server.asked("plan"))) == ("llm", 1)
    assert "flagged" in report.warnings[0] and "key" not in report.warnings[0]


@pytest.mark.parametrize("reply", ["NO EVIDENCE", "**No evidence.**", "The passages do not mention the fare for dogs."])
def test_a_writer_may_find_that_the_passages_do_not_answer(client, server, reply):
    server.script["write"] = reply
    report = client.ask(FARE, max_rounds=1)
    assert (report.status, report.citations, report.warnings) == ("no_evidence", (), ())


def test_the_report_streams_and_a_late_closing_tag_voids_what_came_before(client, server):
    text = "The ferry fare is 12 euros [1]. Children travel free [1]. Bicycles cost 3 euros [1]."
    server.script["write"] = Say(f"{'Let me muse on it. ' * 3}</think>{text}", then="slowly")
    pieces = []
    for event in client.stream(FARE, max_rounds=1):
        if isinstance(event, Writing):
            pieces.clear()
        elif isinstance(event, Drafted):
            pieces.append(event.text)
    assert ("".join(pieces), len(pieces) > 1) == (text, True)


def test_what_a_planner_alone_leads_to_is_quoted(library, server):
    server.script["plan"] = steps("Who founded the Kestrel Line?")
    server.script["reflect"] = [steps("Where was #1 born?"), steps()]
    with Leadline() as client:
        report = client.ask("Birthplace of whoever started the ferry firm?", planner=server.model)
    assert report.markdown.startswith("## Where was Odile Marsh born?\n\nOdile Marsh was born in Varde.")
