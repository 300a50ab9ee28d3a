"""The Flows screen as a place to work: explaining, marking, saving, and what becomes of failures and stale flows."""

import asyncio
import json
import threading
from itertools import pairwise

import pytest

from leadline.retrieval.filters import Limit
from leadline.server import flows
from tests.live.page.browsing import ask, expect, press, reads, shows, write
from tests.research.harbour import FARE
from tests.server.serving import KEYWORD, eventually, serving

pytestmark = pytest.mark.live


def chain(*nodes, **top):
    """Each node is a processor's name and its settings."""
    named = [{"name": name, "processor": name, "processor_conf": conf} for name, conf in nodes]
    edges = [{"source": a["name"], "target": b["name"]} for a, b in pairwise(named)]
    return {"nodes": named, "edges": edges, **top}


def put(home, **files):
    write(home / "flows", {f"{name}.json": json.dumps(flow) for name, flow in files.items()})


def pick(page, flow, picker="Flow"):
    page.get_by_label(picker, exact=True).select_option(flow)


def run(page, query="ferry fare"):
    page.get_by_label("Query").fill(query)
    press(page, "Run")


def edit(page, text):
    field = page.locator(".pane textarea").first
    expect(field).not_to_have_value("")
    if not field.is_visible():
        press(page, "Edit")
    field.fill(text if isinstance(text, str) else json.dumps(text))
    return field


def until_listed(page, http, holds):
    """Waits until the server's list of flows is as wanted, and has the page look at it."""
    eventually(lambda: holds({flow["name"]: flow for flow in http.get("/v1/flows").json()}))
    page.evaluate("dispatchEvent(new Event('focus'))")


@pytest.fixture(autouse=True)
def quick_reloads(monkeypatch):
    monkeypatch.setattr(flows, "POLL_SECONDS", 0.05)


@pytest.fixture
def opened(visit):
    def open_flow(http, flow, **options):
        page = visit(http, "flows", **options)
        pick(page, flow)
        return page

    return open_flow


def test_a_document_is_followed_and_each_node_shows_what_it_changed(opened, library):
    rule = {"rewrite": "{query} tide", "set": {"safe": 1}, "block": ["line.md"], "pin": [{"text": "Ask on board."}]}
    flow = chain(("intervene", {"rules": [rule]}), ("keyword", {}), ("filter", {"rule": "Title != 'Tides'"}))
    flow["edges"][0]["condition"] = "safe == 1"
    put(library, mine=flow)
    with serving() as http:
        page = opened(http, "mine")
        page.get_by_label("Why not?").fill("tides.md")
        run(page)
        shows(page, ".journey [data-verdict=dropped]", "The rule `Title != 'Tides'` does not hold")
        shows(page, ".journey", "lacks:ferryfare")
        shows(page, ".hits li", "pinned")
        page.locator(".node[data-node=intervene]").click()
        told = ["ferry fare tide", "safe = 1", "Pinned 1 hit", "1 block", "edge to keyword was live:safe == 1"]
        expect(page.locator(".changes li")).to_contain_text(told)
        page.locator(".journey").get_by_role("button", name="keyword").click()
        page.get_by_text("1 blocked").click()
        page.locator(".lost button").click()
        shows(page, ".journey [data-verdict=blocked]", "A rule blocks 'line.md'")


def test_a_node_that_moves_a_document_and_sets_no_signal_shows_its_score(opened, library):
    put(library, mine=chain(("keyword", {}), ("filter", {"rule": "Title != 'Tides'"})))
    with serving() as http:
        first, second = http.post("/v1/search", json={"query": "tide ferry", "flow": "keyword"}).json()["hits"][:2]
        assert first["title"] == "Tides"
        page = opened(http, "mine")
        page.get_by_label("Why not?").fill(second["id"])
        run(page, "tide ferry")
        shows(page, ".journey [data-verdict=moved]", f"#2 → #1Score {second['score']:.3f}")


def test_marks_are_kept_and_exported(opened, library):
    with serving() as http:
        page = opened(http, "deep")
        run(page, "How much is the ferry fare?")
        for row, verdict in (".hits li", "right"), (".hits li:nth-child(2)", "wrong"), (".answers li", "right"):
            page.locator(row).first.get_by_label(f"Mark as {verdict}").click()
            expect(page.locator(row).first.get_by_label(f"Mark as {verdict}")).to_have_attribute("aria-pressed", "true")
        pick(page, "keyword")
        reads(page, ".details h2 code", "keyword")
        expect(page.get_by_label("Mark as right").first).to_have_attribute("aria-pressed", "true")
        with page.expect_download() as download:
            press(page, "Export marks")
        row = json.loads(download.value.path().read_text())
        assert (row["grades"], row["answers"]) == ([1, 0], ["12 euros"])


def test_a_reports_answer_is_marked_and_the_mark_taken_back(visit, library):
    with serving() as http:
        ask(page := visit(http), FARE, "deep")
        for pressed, marked in ("true", [(FARE, "12 euros", False)]), ("false", []):
            (button := page.locator(".lead").get_by_label("Mark as wrong")).click()
            expect(button).to_have_attribute("aria-pressed", pressed)
            assert [
                (mark["question"], mark["answer"], mark["right"]) for mark in http.get("/v1/marks").json()
            ] == marked


def test_edits_outlast_a_change_of_flow_and_a_reload_and_can_be_copied_downloaded_and_saved(opened, library):
    text = json.dumps(KEYWORD | {"name": "hybrid"})
    with serving(saving=True) as http:
        page, warnings = opened(http, "hybrid", permissions=["clipboard-read", "clipboard-write"]), []
        field = edit(page, text)
        pick(page, "dense")
        expect(field).not_to_have_value(text)
        page.on("dialog", lambda dialog: (warnings.append(dialog.type), dialog.accept()))
        page.reload()
        pick(page, "hybrid")
        expect(field).to_have_value(text)
        assert warnings == ["beforeunload"]
        shows(page, ".verdict", "No faults")
        press(page, "Copy")
        shows(page, ".editor .actions", "Copied")
        assert page.evaluate("navigator.clipboard.readText()") == text
        with page.expect_download() as download:
            press(page, "Download")
        assert (download.value.suggested_filename, download.value.path().read_text()) == ("my-hybrid.json", text)

        press(page, "Save as…")
        page.get_by_label("Name").fill("mine")
        page.keyboard.press("Enter")
        reads(page, ".pane h1", "mine")
        assert (library / "flows" / "mine.json").read_text() == text
        pick(page, "keyword", "Compare with")
        run(page)
        shows(page.locator(".pane").last, ".tags", "#1 in mine")


def test_an_open_flow_keeps_up_with_its_file_and_edits_are_never_replaced(opened, library):
    put(library, mine=KEYWORD | {"variables": {"old": 1}})
    with serving(saving=True) as http:
        page = opened(http, "mine")
        page.get_by_label("old").fill("2")
        put(library, mine=KEYWORD | {"variables": {"new": 1}})
        eventually(lambda: "new" in http.get("/v1/flows/mine").json()["variables"])
        run(page)
        shows(page, ".changes", "new = 1")

        field = edit(page, KEYWORD)
        put(library, mine=KEYWORD | {"description": "theirs"})
        until_listed(page, http, lambda listed: listed["mine"]["description"])
        shows(page, ".pane .notice", "has changed since you began")
        press(page, "Save")
        press(page, "Cancel")
        assert "theirs" in (library / "flows" / "mine.json").read_text()
        press(page, "Save")
        press(page, "Replace")
        expect(page.locator(".pane .notice")).to_have_count(0)
        assert json.loads((library / "flows" / "mine.json").read_text()) == KEYWORD

        edit(page, "{}")
        press(page, "Discard edits")
        page.locator("dialog").get_by_role("button", name="Discard edits").click()
        expect(field).to_have_value(json.dumps(KEYWORD))
        (library / "flows" / "mine.json").rename(library / "flows" / "moved.json")
        until_listed(page, http, lambda listed: "mine" not in listed)
        run(page)
        shows(page, ".pane .notice", "no longer on the server")
        expect(page.get_by_role("button", name="Stop")).to_be_hidden()
        assert page.get_by_label("Flow", exact=True).input_value() == "mine"
        assert not page.locator(".hits li").count()


def test_a_flow_whose_edits_are_undone_catches_up_with_its_file(opened, library):
    put(library, mine=(old := KEYWORD | {"variables": {"old": 1}}))
    with serving(dynamic=True) as http:
        edit(page := opened(http, "mine"), KEYWORD)
        put(library, mine=(new := KEYWORD | {"variables": {"new": 1}}))
        until_listed(page, http, lambda listed: "new" in listed["mine"]["variables"])
        shows(page, ".pane .notice", "has changed since you began")
        expect(edit(page, old)).to_have_value(json.dumps(new))
        reads(page, ".variables", "new")


def test_a_failure_leaves_nothing_of_the_flow_or_the_run_before(opened, library):
    with serving() as http:
        page = opened(http, "hybrid")
        run(page)
        shows(page, ".hits", "12 euros")
        page.route("**/v1/search", lambda route: route.abort(), times=1)
        run(page)
        shows(page, ".pane .notice.error", "does not answer")
        assert not page.locator(".hits li, .node[data-status]").count()

        page.route("**/v1/flows/keyword", lambda route: route.abort())
        pick(page, "keyword")
        expect(page.get_by_role("button", name="Stop")).to_be_hidden()
        shows(page, ".pane .notice.error", "Try again")
        assert not page.locator(".hits li, .node").count()
        page.unroute("**/v1/flows/keyword")
        run(page)
        reads(page, ".details h2 code", "keyword")


def test_a_node_that_hangs_can_be_stopped_or_meets_the_deadline(opened, library, monkeypatch):
    begun, cancelled = threading.Event(), threading.Event()

    async def hang(self, ctx, hits):
        begun.set()
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.set()

    monkeypatch.setattr(Limit, "process", hang)
    monkeypatch.setattr(Limit, "instant", False)
    put(library, mine=chain(("keyword", {}), ("limit", {})))
    with serving() as http:
        page = opened(http, "mine")
        run(page)
        eventually(begun.is_set)
        press(page, "Stop")
        shows(page, ".pane .notice", "stopped")
        eventually(cancelled.is_set)
    with serving(limits={"flow_seconds": 0.2}) as http:
        run(page := opened(http, "mine"))
        page.locator(".node[data-node=limit][data-status=timeout]").wait_for()


def test_both_panes_always_search_the_same_collections(opened, library):
    with serving() as http:
        page = opened(http, "keyword")
        run(page, "Odile Marsh")
        expect(page.locator(".hits li")).to_have_count(2)
        press(page, "people")
        pick(page, "dense", "Compare with")
        shows(page.locator(".pane").last, ".hits", "Lighthouse")
        expect(page.locator(".pane").first.locator(".hits h3")).to_contain_text(["Odile Marsh"])
        assert "Kestrel" not in page.locator(".panes").inner_text()


def test_a_refused_edit_and_a_rule_files_fault_are_told_as_they_are(opened, library):
    put(library, mine=chain(("intervene", {"file": "rules/pins.json"})))
    write(library / "flows", {"rules/pins.json": "[]"})
    with serving(dynamic=True) as http:
        page = opened(http, "keyword")
        edit(page, chain(("keyword", {"depth": 10_000}), ("limit", {}), ("fuse", {})))
        shows(page, ".verdict", "may have 28,000 hits")
        write(library / "flows", {"rules/pins.json": '[\n{"blok": []}]'})
        until_listed(page, http, lambda listed: listed["mine"]["faults"])
        shows(page, ".flows > .notes p", "pins.json, Line 2")


def test_running_a_faulty_edit_lists_its_faults_without_a_terminals_carets(opened, library):
    with serving(dynamic=True) as http:
        edit(page := opened(http, "keyword"), chain(("keywrd", {}), ("fuze", {})))
        run(page)
        told = ["Line 1 Unknown processor 'keywrd'", "Line 1 Unknown processor 'fuze'"]
        expect(page.locator(".pane .notice.error p")).to_contain_text(told)
        assert "^" not in page.locator(".pane .notice.error").inner_text()


def test_a_large_flow_opens_and_its_drawing_stays_legible(opened, library):
    nodes = [{"name": f"recall {n}", "processor": "keyword"} for n in range(40)]
    edges = [{"source": node["name"], "target": "fuse"} for node in nodes]
    put(
        library,
        wide={"nodes": [*nodes, {"name": "fuse", "processor": "fuse"}], "edges": edges, "description": "x" * 10**6},
    )
    with serving() as http:
        page = opened(http, "wide")
        assert page.locator(".node[data-node=fuse] text").last.bounding_box()["height"] >= 9
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        press(page, "Definition")
        expect(page.locator(".sheet.plain textarea")).to_be_visible()
