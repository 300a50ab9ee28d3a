import json
import re

import pytest

from tests.live.page.browsing import MARKUP, expect, press, reads, shows
from tests.server.serving import eventually, serving

pytestmark = pytest.mark.live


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


def test_a_query_that_is_sent_before_its_flow_has_loaded_waits_for_it(visit, library):
    with serving() as http:
        page, held = visit(http), []
        page.route("**/v1/flows/standard", lambda route: held.append(route))
        page.get_by_role("link", name="Flows").click()
        page.get_by_label("Query").fill("ferry fare")
        page.keyboard.press("Enter")
        eventually(lambda: page.title() and held)[0].continue_()  # A route is handed over only during a call.
        shows(page, ".details", "12 euros")


def test_a_change_of_language_keeps_the_chosen_flow_and_its_edits(visit, library):
    edited = '{"nodes": [{"name": "mine", "processor": "keyword"}]}'
    with serving(dynamic=True) as http:
        page = visit(http, "flows")
        page.get_by_label("Flow", exact=True).select_option("hybrid")
        reads(page, ".pane h1", "hybrid")
        press(page, "Edit")
        page.locator(".pane textarea").first.fill(edited)
        press(page, "中文")
        reads(page, ".pane h1", "hybrid已修改")
        expect(page.locator(".pane textarea").first).to_have_value(edited)
