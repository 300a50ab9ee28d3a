"""The web page in a real Chromium. It uses the one on the PATH, or as root on Debian installs it."""

import json
import os
import re
import shutil
import subprocess
import threading
from pathlib import Path

import pytest

from tests.models.scripted import Fail, Say
from tests.research import harbour
from tests.research.harbour import CHAIN, FARE, steps
from tests.server.serving import eventually, serving, upload

pytestmark = pytest.mark.live
library, server = harbour.library, harbour.server

PDF = Path(__file__).parents[2] / "examples" / "suppliers" / "contracts.pdf"
QUIET = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"
PATIENCE_MS = 180_000
MARKUP = "<img src=x onerror=alert(1)>"
DROP = """(zone, [name, text]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], name));
  zone.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


def chromium():
    if not shutil.which("chromium") and shutil.which("apt-get") and os.geteuid() == 0:
        subprocess.run(["apt-get", "update", "-qq"], check=True)
        subprocess.run(["apt-get", "install", "-qqy", "--no-install-recommends", "chromium"], check=True)
    return shutil.which("chromium") or pytest.fail("These tests need `chromium` on the PATH.")


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium(), timeout=PATIENCE_MS, args=[*QUIET.split(), "--disable-sync"]
        )


@pytest.fixture
def visit(browser):
    """Opens the page. Afterwards, no script may have failed, broken the security policy or called another site."""
    problems = []

    def open_page(http, view="", **options):
        root = str(http.base_url)
        page = browser.new_context(**options).new_page()
        page.context.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", problems.append)
        page.on("console", lambda line: "Content Security Policy" in line.text and problems.append(line.text))
        page.on("request", lambda sent: sent.url.removeprefix("blob:").startswith(root) or problems.append(sent.url))
        page.goto(f"{root}#/{view}")
        return page

    yield open_page
    for context in browser.contexts:
        context.close()
    assert not problems


def ask(page, question):
    page.locator(".composer select").select_option("hybrid")
    page.locator(".composer textarea").fill(question)
    page.keyboard.press("Enter")


def shows(page, selector, text):
    """Waits until the first match holds this text."""
    expect(page.locator(selector).first).to_contain_text(text)


def reads(page, selector, text):
    """Waits until it is all of that element's text."""
    expect(page.locator(selector).first).to_have_text(text)


def expect(locator):
    from playwright.sync_api import expect

    expect.set_options(timeout=PATIENCE_MS)
    return expect(locator)


def test_from_an_empty_library_to_a_cited_page_of_an_uploaded_pdf(visit):
    with serving(key="a-key-for-tests") as http:
        page = visit(http)
        for key, told in ("wrong", "LEADLINE_API_KEY"), ("a-key-for-tests", "did not accept"):
            page.get_by_text(told).wait_for()
            page.locator("dialog input").fill(key)
            page.keyboard.press("Enter")
        with page.expect_file_chooser() as chooser:
            page.locator(".dropzone").click()
        chooser.value.set_files(PDF)
        page.get_by_text("1 document added").wait_for()
        ask(page, "What is contract HT-2291 worth?")
        page.locator("button.mark").first.press("Enter")
        shows(page, ".passage mark", "140,000 euros")
        with page.expect_popup() as popup:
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


def test_a_draft_streams_and_stop_ends_the_run_and_a_failure_says_why(visit, library, server):
    server.script["write"] = [Say("The fare is twelve euros, as far as I know.", then="stall"), Fail(401)]
    with serving(llm=server.model) as http:
        page = visit(http)
        ask(page, FARE)
        page.locator(".draft", has_text="The fare is").wait_for()
        page.get_by_role("button", name="Stop").click()
        reads(page, ".history .interrupted", "Stopped")
        page.get_by_role("button", name="Ask again").click()
        shows(page, ".report [role=alert]", "A model failed")


def test_markup_in_names_and_documents_stays_text_and_marks_count_code_points(visit):
    record = {"title": MARKUP, "text": f"😀😀 Gulls nest on {MARKUP} the pier. The ferry fare is 12 euros. Tides vary."}
    with serving() as http:
        upload(http, {"a.jsonl": json.dumps(record).encode()}, collection=MARKUP)
        page = visit(http)
        ask(page, FARE)
        page.locator("button.mark").first.click()
        reads(page, ".passage mark", "The ferry fare is 12 euros.")
        reads(page, ".passage blockquote", record["text"])
        page.get_by_role("link", name="Library").click()
        reads(page, ".documents a", MARKUP)
        reads(page, ".shelf h1", MARKUP)
        assert not page.locator("main img").count()


def test_a_flow_is_traced_compared_and_edited(visit, library):
    nodes = [
        {"name": "words", "processor": "keyword"},
        {"name": "spare", "processor": "dense"},
        {"name": MARKUP, "processor": "dense", "timeout": 1e-9},
        {"name": "fuse", "processor": "fuse"},
    ]
    edges = [{"source": node["name"], "target": "fuse"} for node in nodes[:3]]
    edges.append({"source": "words", "target": "spare", "condition": "len(Hits) == 0"})
    with serving(dynamic=True) as http:
        page = visit(http, "flows")
        page.get_by_label("Flow", exact=True).select_option("hybrid")
        page.get_by_label("Compare with").select_option("keyword")
        expect(page.locator(".pane h1")).to_have_text(["hybrid", "keyword"])
        page.get_by_label("Query").fill("ferry fare")
        page.keyboard.press("Enter")
        left = page.locator(".pane").first
        shows(left, ".tags:has-text('in keyword')", "#1 in keyword")
        left.locator(".tag.only").first.wait_for()
        left.locator(".node[data-node=dense]").press("Enter")
        reads(page, ".details h2 code", "dense")

        left.get_by_role("button", name="Edit").click()
        left.locator("textarea").fill('{"nodes": [\n{"name": "a", "processor": "keywrod"}]}')
        shows(page, ".line.fault:nth-child(2)", "Did you mean 'keyword'")
        left.locator("textarea").fill(json.dumps({"nodes": nodes, "edges": edges}))
        page.get_by_role("button", name="Run").click()
        left.locator(".node[data-status=timeout]").wait_for()
        left.locator(".node[data-status=skipped]").click()
        shows(page, ".details .notice", "skipped")
        assert not page.locator("main img").count()


def test_a_flows_faults_have_their_gist_in_chinese_beside_the_english(visit, home):
    node = {"name": "a", "processor": "keyword"}
    mistakes = {
        json.dumps({"nodes": [node | {"processor": "keywrod"}]}): "没有这个处理器.*Did you mean 'keyword'",
        json.dumps({"nodes": [node | {"timeout": "soon"}]}): "类型或范围.*'timeout' should",
        json.dumps({"nodes": [node], "edges": [{"source": "a", "target": "b"}]}): "没有这个节点.*'b'",
        '{"nodes": [{"name": "a" "processor": "keyword"}]}': "缺少逗号.*comma",
        '{"nodes": [{"name": “a”, "processor": "keyword"}]}': "英文直引号.*straight",
    }
    with serving(dynamic=True) as http:
        (home / "flows").mkdir(parents=True)
        (home / "flows" / "mine.json").write_text("{}")
        eventually(lambda: any(flow["faults"] for flow in http.get("/v1/flows").json()))
        page = visit(http, "flows", locale="zh-CN")
        shows(page, ".notice:has-text('mine')", re.compile("缺少必需的键.*'nodes'"))
        page.get_by_role("button", name="编辑").click()
        for definition, told in mistakes.items():
            page.locator(".pane textarea").first.fill(definition)
            shows(page, ".verdict button", re.compile(told))
            shows(page, ".line.fault em", told.partition(".*")[0])


def test_files_go_by_their_own_names_and_a_tables_header_is_shown_once(visit):
    with serving() as http:
        upload(http, {"fares.csv": b"Ticket,Fare\nAdult ferry fare,12 euros\nChild ferry fare,6 euros\n"})
        page = visit(http, "library")
        page.locator(".library").evaluate(DROP, ["notes.jsonl", '{"text": "The tide turns at noon."}\n{broken'])
        shows(page, ".upload.done .warning p", re.compile(r"^notes\.jsonl"))
        shows(page, ".documents li:has-text('notes') a", re.compile(r"^notes\.jsonl"))
        for question, title in ("When does the tide turn?", "notes.jsonl"), ("What is the adult ferry fare?", "fares"):
            page.goto(f"{http.base_url}#/ask")
            ask(page, question)
            page.locator("button.mark").first.click()
            reads(page, ".passage h2", title)
        assert page.locator(".passage blockquote").inner_text().count("Ticket") == 1
        page.get_by_role("link", name="Flows").click()
        page.get_by_label("Query").fill("When does the tide turn?")
        page.keyboard.press("Enter")
        reads(page, ".hit h3 span", "notes.jsonl")


def test_a_query_that_is_sent_before_its_flow_has_loaded_waits_for_it(visit, library):
    with serving() as http:
        page, held = visit(http), []
        page.route("**/v1/flows/standard", lambda route: held.append(route))
        page.get_by_role("link", name="Flows").click()
        page.get_by_label("Query").fill("ferry fare")
        page.keyboard.press("Enter")
        eventually(lambda: page.title() and held)[0].continue_()  # A route is handed over only during a call.
        shows(page, ".details", "12 euros")


def test_the_library_takes_drops_explains_failures_and_removes(visit):
    with serving(limits={"file_mb": 0.01}) as http:
        page = visit(http, "library")
        page.get_by_role("button", name="New collection").click()
        page.locator("dialog input").fill("船/期")
        page.keyboard.press("Enter")
        page.get_by_role("heading", name="船/期").wait_for()
        for name, content, told in (
            ("broken.pdf", "%PDF-1.4 no", "damaged"),
            ("big.txt", "word " * 9000, "limits.file_mb"),
            ("tides.md", "# Tides\n\nThe tide turns at noon.", "1 document added"),
        ):
            page.locator(".library").evaluate(DROP, [name, content])
            page.locator(".upload.done", has_text=told).wait_for()
        reads(page, ".documents a", "Tides")
        page.get_by_label("Description").fill("Timetables")
        page.locator(".library").evaluate(DROP, ["quay.md", "The quay is long."])
        shows(page, ".facts", "2 documents")  # What was being typed outlives the change.
        page.keyboard.press("Enter")
        eventually(lambda: http.get("/v1/collections").json()[0]["description"] == "Timetables")
        page.get_by_role("button", name="tides.md").click()
        page.locator("dialog .danger").click()
        page.locator(".documents a", has_text="Tides").wait_for(state="detached")
        assert page.evaluate("document.activeElement.className") == "documents"
        page.get_by_role("button", name="Remove collection").click()
        page.locator("dialog .danger").click()
        page.get_by_text("The library is empty.").wait_for()
    page.get_by_role("link", name="Flows").click()
    shows(page, ".pane [role=alert]", "does not answer")


def test_it_follows_the_browsers_language_and_theme_and_fits_a_phone(visit, library):
    def brightness():
        return int(page.evaluate("getComputedStyle(document.body).backgroundColor")[4:].split(",")[0])

    with serving() as http:
        page = visit(http, locale="zh-CN", color_scheme="dark", viewport={"width": 320, "height": 700})
        reads(page, "h1", "向你的文档提问")
        assert brightness() < 50
        ask(page, "渡轮码头建于哪一年？")
        for view, sign in (None, "button.mark"), ("flows", ".drawing"), ("library", ".documents li"), ("ask", ".chip"):
            if view:
                page.goto(f"{http.base_url}#/{view}")
            page.locator(f"main > :not([hidden]) {sign}").first.wait_for()
            assert page.evaluate("document.documentElement.scrollWidth") <= 320, view
        page.locator(".ask").evaluate(DROP, ["broken.pdf", "%PDF-1.4 no"])
        shows(page, ".upload.done p", re.compile("文件已损坏.*damaged"))
        page.get_by_role("button", name="切换浅色或深色").click()
        page.get_by_role("button", name="English").click()
        page.reload()
        reads(page, "h1", "Ask your documents")
        assert brightness() > 200
