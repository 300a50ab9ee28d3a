import json

import pytest

from leadline import NotFoundError, UsageError
from tests.flow.toys import give, load, node, reverse, spec
from tests.retrieval.library import chain, library

FARE = "The ferry fare is ten euros for every adult passenger on the crossing."
FILES = {
    "fare.md": FARE,
    "copy.md": FARE + "!",
    "late.md": "A ferry leaves late at night, after all of the shops on the quay have closed their doors for the day.",
    "tide.md": "High tide is at noon.",
    "tide.txt": "Low tide is at six.",
    "people.jsonl": "\n".join(json.dumps({"_id": name, "text": f"{name} steers."}) for name in ("Ada", "Bo")),
}
WORDS = ("keyword", {})


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("explaining")
    with library(folder, FILES) as client:
        (folder / "secret.md").write_text("The ferry is free for staff.", encoding="utf-8")
        client.add(folder / "secret.md", "secret")
        yield client


def follow(client, sought, *nodes, query="ferry fare", **options):
    flow = chain(*nodes or [WORDS])
    return client.search(query, flow=flow, explain=sought, collections="default", **options).explanation.sought


@pytest.mark.parametrize(
    ("sought", "nodes", "verdict", "reason"),
    [
        ("tide.md", [WORDS], "missed", "none of the query's words"),
        ("late.md", [("keyword", {"depth": 1})], "missed", "would be #3"),
        ("late.md", [("keyword", {"without": ["prose"]})], "missed", "`without`"),
        ("late.md", [WORDS, ("limit", {"k": 2})], "dropped", "first 2"),
        (
            "late.md",
            [WORDS, ("filter", {"rule": "Text contains 'fare'"})],
            "dropped",
            "`Text contains 'fare'` does not",
        ),
        ("late.md", [WORDS, ("filter", {"rule": "Meta.year > 1"})], "dropped", "failed on it"),
        ("late.md", [("intervene", {"rules": [{"block": ["x", "late.*"]}]}), WORDS], "blocked", "blocks 'late.*'"),
    ],
)
def test_the_node_that_lost_a_document_says_why(client, sought, nodes, verdict, reason):
    journey = follow(client, sought, *nodes, k=1)
    assert (journey.rank, journey.steps[-1].verdict) == (None, verdict)
    assert reason in journey.steps[-1].reason


def test_a_near_duplicate_names_the_hit_that_it_repeats(client):
    first, second = client.search("ferry fare", flow="keyword").hits[:2]
    journey = follow(client, second.id, WORDS, ("diversify", {}))
    assert [(step.verdict, step.before, step.rank) for step in journey.steps] == [
        ("found", None, 2),
        ("dropped", 2, None),
    ]
    assert f"near-duplicate of #1, from {first.source}" in journey.summary


def test_a_cap_on_a_source_is_named(client):
    last = client.search("steers", flow="keyword").hits[-1]
    journey = follow(client, last.document_id, WORDS, ("diversify", {"per_source": 1}), query="steers")
    assert "`per_source`, 1" in journey.summary


def test_a_file_of_records_is_followed_whole(client):
    assert follow(client, "people.jsonl", query="Bo").rank == 1
    assert follow(client, "Ada", query="Bo").rank is None


def test_the_callers_own_cut_and_filter_are_told_apart(client):
    assert follow(client, "late.md").summary == "It is hit #3."
    assert follow(client, "late.md", k=2).summary == "It came #3, and only the first 2 were asked for."
    assert "filters leave it out" in follow(client, "late.md", within="fare.md").summary
    assert "a -word" in follow(client, "late.md", query="ferry -night").summary
    assert "all of the query's words" in follow(client, "late.md", exhaustive=True).summary


def test_the_words_that_it_lacks_are_those_of_the_rewritten_query(client):
    rewrite = ("intervene", {"rules": [{"rewrite": "{query} for the Zebras"}]})
    assert follow(client, "late", rewrite, WORDS, query="ferries fare").lacks == ["fare", "zebras"]


def test_a_name_that_means_several_documents_or_none_in_scope_is_refused(client):
    with pytest.raises(UsageError, match=r"(?s)any of these.*tide\.md.*tide\.txt"):
        follow(client, "tide")
    with pytest.raises(UsageError, match="empty"):
        follow(client, " ")
    [secret] = client.search("ferry", collections="secret", flow="keyword").hits
    for name in secret.id, secret.source, "secret.md":
        with pytest.raises(NotFoundError):
            follow(client, name)


async def test_each_node_tells_what_it_changed():
    guard = give(sets_to={"safe": 1}, rewrite="!", pin="p", block="2")
    nodes = {"guard": guard, "a": give("123"), "b": give("4"), "turn": reverse(), "z": node("limit", k=1)}
    flow = load(spec(nodes, "guard a safe == 1", "guard b safe == 0", "a turn", "b turn", "turn z"))
    explanation = (await flow.run("q", explain="1")).explanation
    changes = {each.node: each for each in explanation.nodes}
    guard = changes["guard"]
    assert (guard.query, guard.sets, guard.pinned, guard.blocks) == ("q!", {"safe": 1}, ["p"], 1)
    assert [(edge.target, edge.live) for edge in guard.edges] == [("a", True), ("b", False)]
    assert (changes["a"].added, changes["a"].blocked, changes["z"].dropped) == (["1", "3"], ["2"], ["1"])
    assert [step.verdict for step in explanation.sought.steps] == ["missed", "found", "skipped", "moved", "dropped"]
    assert (await flow.run("q", explain="p")).explanation.sought.steps[0].verdict == "pinned"


async def test_a_block_from_another_branch_is_found():
    flow = load(spec({"guard": give(block="1"), "a": give("1")}, output="a"))
    assert "from 'guard'" in (await flow.run("q", explain="1")).explanation.sought.summary
