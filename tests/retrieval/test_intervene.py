import json

import pytest

from leadline import AsyncLeadline, Flow, Hit, Leadline, Recall
from leadline.flow.faults import InvalidFlowError
from leadline.flow.parsing import read_source
from leadline.retrieval import PRESETS
from tests.flow.toys import give, ids, load, node, spec

FILES = {
    "ferry.md": "The ferry Marigold was built by Brandvold Shipyard. A crossing costs 10 euros.",
    "drafts/Brandvold Shipyard.md": "Brandvold Shipyard built the ferry Marigold, and a crossing will cost 99 euros.",
    "notice.md": "# Tides\n\n"
    + "High water is at noon. " * 30
    + "\n\n# Storms\n\n"
    + "No crossing runs in a gale. " * 30,
}


def guarded(*rules, last=None, **conf):
    return spec({"guard": node("intervene", rules=list(rules), **conf), "z": last or node("echo")}, "guard z")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("library").resolve()
    (folder / "drafts").mkdir()
    for name, text in FILES.items():
        (folder / name).write_text(text)
    with Leadline(folder / "home") as library:
        library.add([folder / "ferry.md", folder / "drafts"], "ships")
        library.add(folder / "notice.md", "notices", metadata={"team": "port"})
    return folder


@pytest.fixture
async def library(folder):
    async with AsyncLeadline(folder / "home") as library:
        yield library


async def test_the_rules_that_hold_apply_in_order_until_one_says_stop():
    flow = load(
        guarded(
            {"when": "Query == 'no'", "set": {"b": "never"}, "stop": True},
            {"set": {"a": 1}, "rewrite": "<{query}>"},
            {
                "when": "Query == 'Aba'",
                "set": {"a": 2},
                "rewrite": {"pattern": "(?i)a", "replacement": "\\1"},
                "stop": True,
            },
            {"set": {"a": 3}},
            defaults={"a": 0, "b": 0},
        )
    )
    result = await flow.run("Aba")
    assert (ids(result.hits), result.variables) == ("<\\1b\\1>", {"a": 2, "b": 0})


async def test_a_rule_that_fails_keeps_only_its_blocks_and_does_not_stop_the_others():
    failing = {"when": "Hits[0].Score > 0", "block": ["b"], "rewrite": "xyz", "stop": True}
    result = await load(guarded(failing, {"block": ["a"]})).run("abc")
    assert (ids(result.hits), result.degraded) == ("c", True)


async def test_rewrites_cannot_grow_a_query_without_end():
    result = await load(guarded(*[{"rewrite": "{query}" * 10}] * 20)).run("a")
    assert (len(result.hits), result.degraded) == (1000, True)


@pytest.mark.parametrize(
    ("name", "source", "blocked"),
    [
        ("drafts", "/docs/drafts/a.md", True),
        ("drafts/", "C:\\docs\\Drafts\\a.md", True),
        ("drafts", "/docs/redrafts/a.md", False),
        ("old/*.pdf", "/docs/old/2019/A.PDF", True),
        ("old/*.pdf", "/docs/old/a.md", False),
        ("plan [v2].md", "/docs/plan [v2].md", True),
        ("/docs/a.md", "/docs/a.md", True),
        ("example.com", "https://example.com/page", True),
        ("record-7", "/docs/a.jsonl", True),
    ],
)
async def test_a_block_names_whole_parts_of_a_source_or_an_id(name, source, blocked):
    class One(Recall):
        def process(self, ctx, hits):
            return [Hit(id="1", text="", source=source, document_id="record-7")]

    assert bool((await load(guarded({"block": [name]}, last=node("one")), one=One).run("q")).hits) != blocked


@pytest.mark.parametrize("name", ["~/drafts", "../drafts/*.md", "{top}/link"])
async def test_a_block_finds_a_folder_however_its_path_is_written(name, tmp_path, monkeypatch):
    class Two(Recall):
        def process(self, ctx, hits):
            return [Hit(id=each, text="", source=str(top / each / "a.md")) for each in ("drafts", "final")]

    top = tmp_path.resolve()
    for variable in "HOME", "USERPROFILE":
        monkeypatch.setenv(variable, str(top))
    (top / "flows").mkdir()
    (top / "link").symlink_to(top / "drafts")
    (top / "flows/f.json").write_text(json.dumps(guarded({"block": [name.format(top=top)]}, last=node("two"))))
    assert [hit.id for hit in (await load(top / "flows/f.json", two=Two).run("q")).hits] == ["final"]


async def test_a_pin_that_cannot_be_fetched_lifts_neither_blocks_nor_other_pins():
    result = await load(guarded({"pin": [{"id": "x"}, {"text": "Call us."}], "block": ["a"]})).run("ab")
    assert ([hit.text for hit in result.hits], result.degraded) == (["Call us.", "b"], True)


async def test_rules_come_from_a_file_beside_the_flow_whose_faults_have_its_own_lines(tmp_path):
    data = spec({"guard": node("intervene", file="rules.yaml"), "z": give("1")}, "guard z vip == 1")
    (tmp_path / "flow.json").write_text(json.dumps(data))
    (tmp_path / "rules.yaml").write_text("- when: Query == '贵宾'\n  set: {vip: 1}", encoding="utf-8")
    assert ids((await load(tmp_path / "flow.json").run("贵宾")).hits) == "1"
    for slip, words in ("when: Qeury == 'a'", "Did you mean 'Query'"), ("blok: [a]", "Did you mean 'block'"):
        (tmp_path / "rules.yaml").write_text(f"- set: {{vip: 1}}\n  {slip}")
        with pytest.raises(InvalidFlowError, match=words) as caught:
            load(tmp_path / "flow.json")
        assert [(fault.file, fault.line) for fault in caught.value.faults] == [(str(tmp_path / "rules.yaml"), 2)]


def test_an_untrusted_flow_reads_no_file(tmp_path):
    (tmp_path / "secret.json").write_text("confidential")
    with pytest.raises(InvalidFlowError, match="may not name a file") as caught:
        Flow.load(spec({"guard": node("intervene", file=tmp_path / "secret.json")}), trusted=False)
    assert "confidential" not in str(caught.value)


async def test_a_pin_finds_a_passage_by_the_query_by_its_words_or_by_its_id(library, folder):
    async def pinned(query, **pin):
        (folder / "flow.json").write_text(json.dumps(spec({"guard": node("intervene", rules=[{"pin": [pin]}])})))
        return await library.search(query, flow=folder / "flow.json")

    [storm] = (await pinned("gale", source="notice.md")).hits
    [tide] = (await pinned("gale", source="notice.md", contains="HIGH  water")).hits
    assert "gale" in storm.text
    assert "noon" in tide.text
    [again] = (await pinned("noon", id=storm.id)).hits
    assert again.relevance < storm.relevance
    assert again.replace(relevance=storm.relevance) == storm
    assert "matches no passage" in (await pinned("gale", source="gone.md")).warnings[0]


@pytest.mark.parametrize("scope", [{"collections": "ships"}, {"where": {"team": "other"}}])
async def test_a_pin_outside_the_callers_scope_is_neither_shown_nor_mentioned(library, folder, scope):
    flow = spec({"guard": node("intervene", rules=[{"pin": [{"source": folder / "notice.md"}]}])})
    result = await library.search("gale", flow=flow, **scope)
    unpinned = await library.search("gale", flow=spec({"guard": node("intervene", rules=[])}), **scope)
    assert (result.hits, result.warnings) == ([], unpinned.warnings)


@pytest.mark.parametrize("preset", ["keyword", "dense", "hybrid", "standard", "deep"])
async def test_pins_and_blocks_hold_through_each_preset(library, folder, preset):
    query, roots = "Who built the ferry Marigold?", library.flows.get(preset).plan.graph.roots
    assert any("drafts" in hit.source for hit in (await library.search(query, flow=preset, k=2)).hits)
    data = read_source(PRESETS / f"{preset}.json", library.settings.limits).data
    rule = {"pin": [{"source": folder / "notice.md", "contains": "gale"}], "block": ["drafts"]}
    data["nodes"].append({"name": "guard", **node("intervene", rules=[rule])})
    data["edges"] = [*data.get("edges", []), *({"source": "guard", "target": root} for root in roots)]
    result = await library.search(query, flow=data, k=2)
    assert [hit.source for hit in result.hits] == [str(folder / "notice.md"), str(folder / "ferry.md")]
    assert not any("drafts" in hit.source for hits in result.stages.values() for hit in hits)
    assert not result.degraded
