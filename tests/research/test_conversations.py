import re

import pytest

from leadline import Leadline, NotFoundError, UsageError
from leadline.research.runs.conversation import history
from leadline.research.turn import Turn
from tests.models.scripted import Fail
from tests.research.harbour import FARE, citing, searched, steps

FOUNDER, BORN = "Who founded the Kestrel Line?", "Where was Odile Marsh born?"
EARLIER = [{"question": FOUNDER, "answer": "Odile Marsh"}]
QUICK = {"flow": "keyword", "max_rounds": 1}


@pytest.fixture
def plain(library):
    with Leadline() as opened:
        yield opened


def test_a_saved_run_is_followed_up_after_a_restart_and_the_two_are_one_document(plain):
    first = plain.ask(FOUNDER)
    plain.close()
    second = plain.ask("Where was she born?", after="last")
    assert (first.resolved_question, second.question, second.resolved_question) == (
        FOUNDER,
        "Where was she born?",
        BORN,
    )
    assert second.answer.text == "Varde"
    plain.ask(FARE, **QUICK)
    whole = plain.get_conversation(second.run_id)
    assert (whole.id, whole.reports) == (first.run_id, (first, second))
    assert re.findall(r"(?m)^(?:# |\*Understood as: )([^*\n]*)", whole.to_markdown()) == [
        FOUNDER,
        second.question,
        BORN,
    ]
    page = whole.to_html()
    anchors = re.findall(r'id="([^"]*)"', page)
    assert page.count("<title>") == 1 and sorted(anchors) == sorted(set(re.findall(r'href="#([^"]*)"', page)))


def test_a_follow_up_keeps_the_scope_of_its_run_unless_it_gives_its_own(plain, tmp_path):
    plain.add({"text": "The pilot is Ana Reed.", "year": 1}, "people")

    def scope(**options):
        request = plain.get_run(plain.ask("why?", after="last", **QUICK, **options).run_id).request
        return request.sources, request.collections, request.where

    plain.ask(FOUNDER, collections="boats", where={"shelf": 0}, **QUICK)
    assert scope() == ((), ("boats",), {"shelf": 0})
    assert scope(collections="people", where={"year": 1}) == ((), ("people",), {"shelf": 0, "year": 1})
    (file := tmp_path / "own.txt").write_text("The Kestrel Line was founded by mistake.")
    plain.ask(FOUNDER, sources=file, **QUICK)
    assert {hit.source for hit in plain.ask(FOUNDER, after="last", **QUICK).evidence} == {str(file)}
    assert scope() == ((), (f"from {file}",), {})


def test_a_follow_up_keeps_no_text_of_a_removed_run_and_can_still_be_resumed(plain, library):
    first = plain.ask("Where was Odile Marsh born, zebra?", collections="people", **QUICK)
    second = plain.ask("Which line did she found?", after=first.run_id, collections="boats", **QUICK)
    plain.remove_run(first.run_id)
    saved = b"".join(file.read_bytes() for file in library.glob("state.db*"))
    assert b"zebra" not in saved and b"Varde" not in saved
    assert plain.resume("last").resolved_question == second.resolved_question == "Which line did Odile Marsh found?"
    assert plain.remove_conversation(first.run_id) == [second.run_id]
    assert plain.runs() == []


def test_with_the_web_no_word_of_the_documents_is_carried_into_the_question(plain):
    first = plain.get_run(plain.ask(FOUNDER, history=[{"question": FARE, "answer": "12 euros"}], **QUICK).run_id)
    request = first.request.replace(history=(), web=True)
    assert history(request, [first]) == [Turn(FARE), Turn(FOUNDER)]
    assert "Odile Marsh" in history(request.replace(web=False), [first])[-1].answer


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"history": FOUNDER}, "list of earlier turns"),
        ({"history": [FOUNDER]}, "Turn 1"),
        ({"history": [*EARLIER, {"role": "user", "content": FOUNDER}]}, "Turn 2"),
        ({"history": [{"question": " "}]}, "empty"),
        ({"history": [{"question": FOUNDER, "answer": "\ud800"}]}, "not valid Unicode"),
        ({"history": EARLIER, "after": "last"}, "not both"),
        ({"after": ""}, "no run"),
    ],
)
def test_a_mistaken_history_is_refused_by_name(plain, options, cause):
    with pytest.raises((UsageError, NotFoundError), match=cause):
        plain.ask("why?", **options)


def test_a_model_resolves_a_follow_up_in_its_planning_call(client, server):
    resolved = "In which town was Odile Marsh born?"
    server.script |= {"plan": {"resolved": resolved, **steps("What did she study?")}, "write": citing("born in Varde")}
    report = client.ask("and her birthplace?", history=EARLIER, flow="keyword")
    assert (report.resolved_question, searched(report)) == (resolved, ["What did Odile Marsh study?"])
    plan, reflect, write = server.requests
    assert FOUNDER in plan.text and FOUNDER not in reflect.text and resolved in write.text
    assert client.resume("last").usage.replayed_calls == 3


@pytest.mark.parametrize(
    "reply",
    [Fail(400), steps(), {"resolved": FOUNDER, **steps()}, {"resolved": "Where was Ilse Varrow born?", **steps()}],
)
def test_a_model_that_fails_to_resolve_leaves_it_to_the_rules(client, server, reply):
    server.script |= {"plan": reply, "write": citing("born in Varde")}
    assert client.ask("Where was she born?", history=EARLIER, flow="keyword").resolved_question == BORN
    assert [request.duty for request in server.requests].count("write") == 1


def test_a_follow_up_that_finds_little_is_searched_again_by_its_keywords(plain):
    chatty = "Sorry, I really want to know what she studied, please"
    assert "Odile Marsh studied" in searched(plain.ask(chatty, history=EARLIER, flow="keyword"))
