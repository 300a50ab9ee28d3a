import pytest

from tests.models.scripted import Fail
from tests.research.harbour import FARE

WRONG = "The ferry fare is **15 euros** [1]."


def test_the_writer_is_shown_what_contradicts_it_and_its_correction_stands(client, server):
    server.script |= {"write": WRONG, "mend": "The fare for the ferry is **12 euros**."}
    report = client.ask(FARE, collections=["boats"])
    [request] = server.asked("mend")
    assert "Your sentence: The ferry fare is 15 euros.\nIts source: The ferry fare is 12 euros." in request.text
    assert report.markdown == "The fare for the ferry is **12 euros** [1]."
    assert (report.answer.text, report.claims[0].verdict, report.warnings) == ("12 euros", "supported", ())


@pytest.mark.parametrize("reply", [WRONG, "", Fail(400)])
def test_after_its_one_chance_the_sources_words_stand(client, server, reply):
    server.script |= {"write": WRONG, "mend": reply}
    report = client.ask(FARE, collections=["boats"])
    assert report.markdown.startswith("“The ferry fare is 12 euros.")
    assert (report.status, report.reasoner) == ("complete", "llm")
    assert "replaced by the sources' own words: 1." in report.warnings[-1]


def test_a_report_that_nothing_contradicts_costs_no_further_call(client, server):
    client.ask(FARE, collections=["boats"])
    assert server.asked("mend") == []
