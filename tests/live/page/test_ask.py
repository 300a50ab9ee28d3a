import re
import threading
import zipfile
from pathlib import Path

import pytest

from tests.live.page.browsing import MARKUP, PDF, ask, expect, press, reads, shows
from tests.models.scripted import Fail, Say
from tests.research.harbour import CHAIN, FARE, citing, steps
from tests.server.serving import serving

pytestmark = pytest.mark.live


def test_from_an_empty_library_to_a_cited_page_of_an_uploaded_pdf(visit):
    with serving(key="a-key-for-tests") as http:
        page = visit(http)
        for key, told in ("wrong", "LEADLINE_API_KEY"), ("a-key-for-tests", "did not accept"):
            page.get_by_text(told).wait_for()
            page.locator("dialog input").fill(key)
            page.keyboard.press("Enter")
        with page.expect_file_chooser() as chooser:
            page.locator(".dropzone strong").click()
        chooser.value.set_files(PDF)
        page.get_by_text("1 document added").wait_for()
        ask(page, "What is contract HT-2291 worth?")
        page.locator("button.mark").first.press("Enter")
        shows(page, ".passage mark", "140,000 euros")
        with page.context.expect_page() as popup:
            page.get_by_text("Open the PDF at page 2").click()
        popup.value.wait_for_url("**/contracts.pdf#page=2")
        assert popup.value.evaluate("document.contentType") == "application/pdf"
        page.keyboard.press("Escape")
        expect(page.locator("button.mark").first).to_be_focused()
        with page.expect_download() as download:
            page.get_by_role("button", name="Markdown").click()
        assert "contracts.pdf, p. 2" in Path(download.value.path()).read_text("utf-8")
        page.reload()
        shows(page, ".claim", "140,000 euros")
        shows(page, ".history [aria-current=true]", "HT-2291")


def test_the_graph_grows_before_the_report_and_a_weak_claim_is_shown(visit, library, server):
    seen = threading.Event()

    def write(request):
        seen.wait(300)
        born = request.number("born in Varde")
        return f"Odile Marsh was born in Varde [{born}]. She won 14 rowing medals in Peru [{born}]. {MARKUP}"

    plan = steps("Who founded the Kestrel Line?", "Where was #1 born?")
    server.script |= {"plan": plan, "answer": {"answer": "Odile Marsh"}, "write": write}
    with serving(llm=server.model) as http:
        page = visit(http)
        ask(page, CHAIN)
        shows(page, ".step[data-depth='2'][data-state=done]", "Where was Odile Marsh born?")
        reads(page, ".answer", "Odile Marsh")
        page.get_by_role("link", name="Library").click()
        page.locator(".library").wait_for()
        page.get_by_role("link", name="Ask", exact=True).click()
        shows(page, ".status:has-text('Writing')", "Writing from")
        seen.set()
        shows(page, ".claim.weak", re.compile("^She won 14 rowing medals"))
        shows(page, ".report .notice.warning", "weakly supported")
        page.locator(".claim.weak .mark").first.click()
        shows(page, ".support", "Weak support")
        assert not page.locator("main img").count()


def test_a_mark_shows_its_own_claims_sentence_and_verdict_and_the_report_saves_for_word(visit, library, server):
    server.script["write"] = citing("The ferry fare is 12 euros", "Bicycles cost 3 euros")
    with serving(llm=server.model) as http:
        page = visit(http)
        ask(page, FARE)
        page.locator(".claim .mark").last.click()
        expect(page.locator(".passage mark")).to_have_text(["Bicycles cost 3 euros."])
        expect(page.locator(".passage blockquote strong")).to_have_count(0)
        shows(page, ".support", "support the claim")
        with page.expect_download() as download:
            page.get_by_role("button", name="Word").click()
        assert "word/footnotes.xml" in zipfile.ZipFile(download.value.path()).namelist()


def test_a_draft_streams_and_stop_ends_the_run_and_a_failure_says_why(visit, library, server):
    server.script["write"] = [Say("The fare is twelve euros, as far as I know.", then="stall"), Fail(401)]
    with serving(llm=server.model) as http:
        page = visit(http)
        ask(page, FARE)
        page.locator(".draft", has_text="The fare is").wait_for()
        page.get_by_role("button", name="Stop").click()
        reads(page, ".history .interrupted", "Stopped")
        page.get_by_role("button", name="Ask again").click()
        shows(page, ".run:last-child [role=alert]", "A model failed")


@pytest.mark.parametrize("leaving", ["reload", "close"])
def test_a_run_goes_on_without_its_tab_and_is_found_again(visit, library, server, leaving):
    back = threading.Event()
    server.script["plan"] = lambda _: back.wait(300) and {"steps": []}
    with serving(llm=server.model) as http:
        page = visit(http)
        ask(page, FARE)
        reads(page, ".history .running", "Running")
        getattr(page, leaving)()
        if leaving == "close":
            page = visit(http)
            page.locator(".history a:has(.running)").click()
        shows(page, ".report .status", "Planning")
        back.set()
        shows(page, ".claim", "12 euros")


def test_history_does_not_say_running_once_the_server_has_gone(visit, library, server):
    server.script["plan"] = Say("{}", delay=300)
    with serving(llm=server.model, server={"drain_seconds": 0}) as http:
        page = visit(http)
        ask(page, FARE)
        reads(page, ".history small", "Running")
    reads(page, ".history small", "The server does not answer")
    with serving(port=http.base_url.port):
        reads(page, ".history small", "Stopped")
        shows(page, ".report .notice", "Stopped before the report")


def test_a_deleted_run_leaves_the_page_and_back_does_not_show_it(visit, library, server):
    server.script["plan"] = Say("{}", delay=300)
    with serving(llm=server.model) as http:
        page = visit(http)
        for question in FARE, CHAIN:
            page.get_by_role("link", name="New question").click()
            ask(page, question)
            shows(page, ".history a:has(.running)", question)
            press(page, "Stop")
            shows(page, ".report .notice", "Stopped before the report")
        http.delete("/v1/runs/last")
        page.locator(".composer").wait_for()
        expect(page.locator(".history a")).to_have_count(1)
        page.locator(".history .entry button").press("Enter")
        press(page, "Remove")
        shows(page, ".history", "will be kept here")
        page.evaluate("history.go(-2)")
        shows(page, ".stage [role=alert]", "Not found")


def test_a_warning_is_given_in_chinese_by_its_code(visit, library, server):
    server.script["write"] = lambda request: f"She won 14 rowing medals in Peru [{request.number('12 euros')}]."
    with serving(llm=server.model) as http:
        page = visit(http, locale="zh-CN")
        ask(page, FARE)
        shows(page, ".report .notice.warning", re.compile("证据不足.*weakly supported"))


def test_an_answer_leads_and_is_marked_in_its_passage_and_a_near_miss_is_no_answer(visit, library):
    with serving() as http:
        page = visit(http)
        ask(page, "Who founded the Kestrel Line?", "deep")
        shows(page, ".prose > :first-child", re.compile(r"^AnswerOdile Marsh1\d\d% confidence$"))
        page.locator(".lead .mark").click()
        reads(page, ".passage mark strong", "Odile Marsh")
        shows(page, ".passage mark", "was founded by Odile Marsh in March 1961.")
        page.get_by_role("link", name="New question").click()
        ask(page, "When was the Osprey Line founded?", "deep")
        shows(page, ".near-miss", "which do not answer it")
        page.reload()
        page.locator(".near-miss button").first.click()
        shows(page, ".passage", re.compile("Kestrel Line.*does not answer it", re.DOTALL))
        assert not page.locator(".lead, .badge, .sources").count()


@pytest.mark.parametrize("saving", [True, False])
def test_follow_ups_make_one_thread_which_outlives_the_server_and_exports_as_one(visit, library, saving):
    def follow_up(question, resolved):
        page.locator(".run:last-child[aria-busy=false]").wait_for()
        page.get_by_label("Follow-up question").fill(question)
        page.keyboard.press("Enter")
        reads(page, ".run:last-child .resolved", f"Understood as: {resolved}")

    with serving(save_runs=saving) as http:
        page = visit(http)
        ask(page, "Who founded the Kestrel Line?", "deep")
        follow_up("Where was she born?", "Where was Odile Marsh born?")
        shows(page, ".run:last-child .lead", "Varde")
    if saving:
        with serving(port=http.base_url.port):
            page.reload()
            follow_up("What did she study?", "What did Odile Marsh study?")
            expect(page.locator(".history a")).to_have_text(["Who founded the Kestrel Line?3 questions"])
            with page.expect_download() as download:
                page.get_by_role("group", name="Whole conversation").get_by_text("Markdown").click()
            assert len(re.findall("(?m)^# ", Path(download.value.path()).read_text("utf-8"))) == 3


def test_a_question_is_kept_to_a_document_that_the_page_offers(visit, library):
    with serving() as http:
        page = visit(http)
        page.get_by_label("Only in").fill("tid")
        page.locator('#within-offers option[value="tides.md"]').wait_for(state="attached")
        page.get_by_label("Only in").fill("tides.md")
        ask(page, "When does the tide turn?")
        shows(page, ".claim", "noon")
        assert [Path(each).name for each in http.get("/v1/runs/last").json()["request"]["within"]] == ["tides.md"]
