"""web_search and `ask --web`, against an engine and pages on loopback."""

import json
import threading

import pytest
from click.testing import CliRunner

from leadline import Flow, Leadline
from leadline.cli.main import leadline
from leadline.core.errors import SearchError, SettingsError, UsageError
from leadline.core.settings import Settings
from leadline.core.sources import WEB
from leadline.index.outside.visited import Visited
from leadline.ingest.pages import PageReader
from leadline.models.base import ENGLISH_EMBEDDER
from leadline.models.pool import ModelPool
from leadline.retrieval.with_web import with_web
from leadline.web.engines import Result
from tests.retrieval.library import EXAMPLES, chain
from tests.web.search_engine import Engine, html
from tests.web.site import site  # noqa: F401


@pytest.fixture
def engine(site):  # noqa: F811
    return Engine(site)


@pytest.fixture
def client(engine):
    with Leadline(**engine.settings()) as client:
        yield client


def test_result_pages_are_read_once_and_their_passages_ranked(engine, client):
    result = client.search("How deep has the Kestrel dived?", flow=chain("web_search", "expand"))
    best = result.hits[0]
    assert (best.source, best.title, best.headings[-1]) == (f"{engine.site.url}/kestrel", "The Kestrel", "Dives")
    assert "6,120 metres" in best.text and best.signals.keys() == {"keyword", "match", "dense"}
    assert not result.degraded and not any("Home" in hit.text for hit in result.hits)
    assert "Sigrid" in client.search("Who founded Orrin Marine?", flow=chain("web_search")).hits[0].text
    assert engine.site.asked().count("/kestrel") == 1
    assert client.collections() == []


def test_a_page_that_is_gone_or_forbidden_gives_its_snippet_and_is_named(engine, client):
    del engine.site.pages["/orrin"]
    engine.site.pages["/robots.txt"] = (200, {}, b"User-agent: *\nDisallow: /scones")
    result = client.search("Orrin Marine", flow=chain("web_search"))
    snippets = {hit.text for hit in result.hits if hit.metadata.get("snippet")}
    assert snippets == {"A page about Orrin Marine.", "A page about Scones."}
    assert result.degraded and "/scones" not in engine.site.asked()
    gone, forbidden = result.warnings
    assert "/orrin" in gone and "404" in gone and "robots.txt forbids" in forbidden


def test_a_slow_page_gives_its_snippet(engine):
    over, engine.found = threading.Event(), engine.found[:1]
    engine.site.pages["/kestrel"] = lambda _: over.wait(60) and None
    with Leadline(**engine.settings(result_timeout=0.3)) as client:
        result = client.search("Kestrel", flow=chain("web_search"))
    over.set()
    assert [hit.text for hit in result.hits] == ["A page about The Kestrel."]
    assert "more than 0.3 s" in result.warnings[0]


async def test_a_result_on_a_private_network_is_left_out_unless_the_settings_allow_it(engine):
    async def resolver(host):
        return ["127.0.0.1"]

    results = [Result(f"http://wiki.test:{engine.site.server_port}/orrin", "Orrin Marine", "A snippet.")]
    embedder, pages = ModelPool(Settings.load()).embedder(ENGLISH_EMBEDDER), []
    for allowed in (False, True):
        assert engine.site.asked() == []
        reader = PageReader(Settings.load(**engine.settings(private_results=allowed)), Visited(), resolver)
        pages += await reader.read(results, embedder)
        reader.close()
    assert not pages[0].hits and "private network" in pages[0].fault and "web.private_results" in pages[0].fault
    assert "Sigrid" in pages[1].hits[0].text


def test_a_chinese_page_in_another_encoding_is_found(engine, client):
    page = html("海燕号", "<p>海燕号是一艘科考潜艇，由青岚造船厂于2017年建造。</p>").encode("gb18030")
    engine.site.pages["/scones"] = (200, {"Content-Type": "text/html; charset=gb18030"}, page)
    assert "青岚造船厂" in client.search("海燕号是谁建造的？", flow=chain("web_search")).hits[0].text


def test_ask_cites_the_web_with_an_empty_library(engine, home):
    (home / "leadline.toml").write_text(
        f'[connections.engine]\nkind = "searxng"\nurl = "{engine.site.url}"\n'
        "[web]\nprivate_results = true\nresult_timeout = 120\n"
    )
    done = CliRunner().invoke(leadline, ["ask", "Who founded the company that built the Kestrel?", "--web", "--json"])
    report = json.loads(done.stdout)
    assert "Sigrid Orrin" in report["markdown"] and report["warnings"] == []
    assert {each["source"] for each in report["citations"]} == {f"{engine.site.url}/{p}" for p in ("orrin", "kestrel")}
    assert all(each["quote"] in each["text"] for each in report["citations"])


def test_ask_draws_on_the_library_and_the_web_and_only_when_told_to(engine, client):
    client.add(EXAMPLES / "harbour" / "fleet.md")
    question = "Who built the Marigold? How deep has the Kestrel dived?"
    assert "6,120" not in client.ask(question).markdown and engine.asked == []
    report = client.ask(question, web=True)
    assert "Brandvold" in report.markdown and "6,120" in report.markdown
    assert {each.collection for each in report.citations} == {"default", WEB}


def test_an_engine_that_is_down_degrades_a_report_or_fails_one_that_has_no_other_source(engine, client):
    engine.faults = [(500, {}, b"")] * 20
    with pytest.raises(SearchError, match=r"SearXNG at .* answered 500"):
        client.ask("Who built the Marigold?", web=True)
    client.add(EXAMPLES / "harbour" / "fleet.md")
    report = client.ask("Who built the Marigold?", web=True)
    assert "Brandvold" in report.markdown and "SearXNG" in report.warnings[0]


def test_a_flows_guard_keeps_a_query_off_the_web(engine, client):
    rules = [{"when": "Query contains 'password'", "set": {"safe": 0}}]
    flow = chain(("intervene", {"defaults": {"safe": 1}, "rules": rules}), "keyword", "limit")
    flow["edges"][0]["condition"] = "safe == 1"
    assert client.ask("What is the Kestrel's password?", flow=flow, web=True).status == "no_evidence"
    assert engine.asked == []
    assert "2017" in client.ask("When was the Kestrel launched?", flow=flow, web=True).markdown


def test_a_search_that_is_routed_elsewhere_stays_off_the_web(engine, client):
    result = client.search("Kestrel", flow=with_web(client.flows.get("hybrid"), client.settings))
    assert "web" in result.stages and engine.asked == []


@pytest.mark.parametrize("preset", ["keyword", "dense", "hybrid", "standard", "deep"])
def test_the_web_joins_every_preset_before_its_output(client, preset):
    plan = with_web(client.flows.get(preset), client.settings).plan
    assert plan.graph.leads_to("web", plan.output) and plan.graph.sinks == [plan.output]
    assert "web" not in client.flows.get(preset).plan.nodes


def test_web_without_an_engine_or_a_recall_to_stand_beside_says_what_to_do(client):
    with Leadline() as bare, pytest.raises(SettingsError, match=r"Add \[connections\.NAME\] to .*leadline\.toml"):
        bare.ask("Who built the Kestrel?", web=True)
    with pytest.raises(UsageError, match="web_search node of its own"):
        with_web(Flow.load(chain("intervene")), client.settings)


def test_a_survey_sends_no_heading_of_a_document_to_the_engine(engine, client, tmp_path):
    sections = (
        f"## Project Nightjar {n}\n\nIn {1950 + n} the Kestrel began trial {n} of a new hull, which was later replaced."
        for n in range(30)
    )
    (tmp_path / "kestrel.md").write_text("# Kestrel\n\nThe Kestrel is a submarine.\n\n" + "\n\n".join(sections))
    client.add(tmp_path / "kestrel.md")
    report = client.ask("Write a report on the Kestrel", web=True)
    assert any("Nightjar" in step.question for step in report.rounds[1].steps)
    assert engine.asked and "Nightjar" not in str(engine.asked)
