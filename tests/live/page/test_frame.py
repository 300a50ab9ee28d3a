import json
import re

import pytest

from tests.live.page.browsing import DROP, MARKUP, ask, reads, shows
from tests.research.harbour import FARE
from tests.server.serving import serving, upload

pytestmark = pytest.mark.live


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
        reads(page, ".documents .title", MARKUP)
        reads(page, ".shelf h1", MARKUP)
        assert not page.locator("main img").count()


def test_files_go_by_their_own_names_and_a_tables_header_is_shown_once(visit):
    with serving() as http:
        upload(http, {"fares.csv": b"Ticket,Fare\nAdult ferry fare,12 euros\nChild ferry fare,6 euros\n"})
        page = visit(http, "library")
        page.locator(".library").evaluate(DROP, ["notes.jsonl", '{"text": "The tide turns at noon."}\n{broken'])
        shows(page, ".upload.done .warning p", re.compile(r"^notes\.jsonl"))
        shows(page, ".documents li:has-text('notes') .title", re.compile(r"^notes\.jsonl"))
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
