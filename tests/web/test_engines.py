import threading

import pytest

from leadline.core.errors import SettingsError, SourceError, SourceTimeoutError
from leadline.core.settings import Connection
from leadline.web import engines
from tests.web.search_engine import KEY, Engine, as_json


@pytest.fixture(autouse=True)
def keys(home, monkeypatch):
    monkeypatch.setenv("TAVILY_API_KEY", KEY)
    monkeypatch.setenv("BRAVE_API_KEY", KEY)


async def search(engine, query="research submarine", count=2, timeout=60):
    return await engines.search("e", Connection(kind=engine.kind, url=engine.site.url, timeout=timeout), query, count)


@pytest.mark.parametrize(
    ("kind", "sent"),
    [
        ("searxng", {"method": "POST", "q": "research submarine", "format": "json"}),
        ("tavily", {"method": "POST", "query": "research submarine", "max_results": 2}),
        (
            "brave",
            {
                "method": "GET",
                "q": "research submarine",
                "count": "2",
                "result_filter": "web",
                "text_decorations": "false",
            },
        ),
    ],
)
async def test_each_engine_is_asked_in_its_own_way_and_answers_alike(site, kind, sent):
    engine = Engine(site, kind)
    answer = await search(engine)
    assert engine.asked == [sent]
    assert [(each.url, each.title, each.snippet) for each in answer.results] == engine.found[:2]


@pytest.mark.parametrize("kind", engines.ENGINES)
async def test_finding_nothing_is_no_error(site, kind):
    engine = Engine(site, kind)
    engine.found = []
    assert (await search(engine)).results == []


async def test_repeats_and_what_is_no_web_page_are_left_out_and_snippets_are_plain(site):
    engine = Engine(site, "brave")
    page = f"{site.url}/a"
    engine.found = [("magnet:?xt=1", "", ""), (f"{page}#top", "A &amp; B", "<strong>x</strong> < y"), (page, "", None)]
    assert (await search(engine)).results == [engines.Result(page, "A & B", "x < y")]


async def test_a_long_query_is_cut_to_the_limits_and_chinese_is_named(site):
    engine = Engine(site, "brave")
    await search(engine, "word " * 200)
    await search(engine, "电池" * 500)
    assert len(engine.asked[0]["q"].split()) == 50
    assert (len(engine.asked[1]["q"]), engine.asked[1]["search_lang"]) == (400, "zh-hans")


@pytest.mark.parametrize("kind", ["tavily", "brave"])
async def test_a_missing_or_wrong_key_is_named_and_never_shown(site, kind, monkeypatch):
    engine, variable = Engine(site, kind), f"{kind.upper()}_API_KEY"
    monkeypatch.setenv(variable, "wrong-key-123")
    with pytest.raises(SourceError, match="refused the key of the connection 'e'"):
        await search(engine)
    engine.faults = [as_json({"detail": {"error": "The plan of wrong-key-123 is used up."}}, 432)]
    with pytest.raises(SourceError, match=r"432: The plan of \(hidden\) is used up\.$"):
        await search(engine)
    monkeypatch.delenv(variable)
    with pytest.raises(SettingsError, match=f"{variable} is not set"):
        await search(engine)
    assert len(engine.asked) == 2


@pytest.mark.parametrize("long", ["3600", "Fri, 01 Jan 2100 00:00:00 GMT"])
async def test_a_busy_engine_is_asked_again_unless_it_wants_longer_than_the_timeout(site, long):
    engine = Engine(site, "tavily")
    engine.faults = [as_json({}, 429, **{"Retry-After": "0"})]
    assert (await search(engine)).results
    engine.faults = [as_json({}, 429, **{"Retry-After": long})]
    with pytest.raises(SourceError, match="429 Too Many Requests"):
        await search(engine)
    assert len(engine.asked) == 3


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((403, {}, b"Forbidden"), "list json under search.formats"),
        ((200, {}, b"<html>A home page</html>"), "did not answer with results"),
        (as_json({"results": [], "unresponsive_engines": [["bing", "timeout"]]}), r"did not answer: bing \(timeout\)"),
    ],
)
async def test_a_searxng_that_cannot_search_says_why(site, reply, message):
    engine = Engine(site)
    engine.faults = [reply]
    with pytest.raises(SourceError, match=message):
        await search(engine)


async def test_a_silent_engine_times_out(site):
    engine, over = Engine(site), threading.Event()
    engine.faults = [lambda _: over.wait(60) and None]
    with pytest.raises(SourceTimeoutError, match=r"within 0\.2 s\. Raise connections\.e\.timeout"):
        await search(engine, timeout=0.2)
    over.set()
