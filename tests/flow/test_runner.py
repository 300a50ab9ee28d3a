import asyncio
import gc
import json
import threading
import weakref
from contextlib import suppress

import pytest

from leadline import FlowError, Hit, Recall
from leadline.core.errors import UsageError
from leadline.core.records import Scope
from leadline.core.threads import SLOTS
from tests.flow.toys import give, hits, ids, load, node, reverse, spec

JOIN = node("limit")
HANG = {"then": "hang", "timeout": 0.01}

# What should happen: (the flow, its hits, the nodes that did not end "ok").
SCENARIOS = {
    "parents are joined in edge order, whichever ends first": (
        spec({"b": give("3"), "a": give("12", wait=0.01), "z": JOIN}, "a z", "b z"), "123", {},
    ),
    "a recall emits only its own hits": (spec({"a": give("1"), "b": give("2")}, "a b"), "2", {}),
    "a node that changes its input does not change its sibling's": (
        spec({"a": give("12"), "b": reverse(), "z": JOIN}, "a b", "a z", "b z"), "1221", {},
    ),
    "one live edge is enough": (spec({"a": give("1"), "b": give("2"), "z": JOIN}, "a z false", "b z"), "2", {}),
    "skipping spreads, and is not the same as empty": (
        spec({"a": give("1"), "b": JOIN, "z": give("2")}, "a b false", "b z len(Hits) == 0"),
        "", {"b": "skipped", "z": "skipped"},
    ),
    "an empty parent is live": (spec({"a": give(), "z": give("2")}, "a z"), "2", {}),
    "a failed recall gives nothing, and its edges are judged": (
        spec({"in": give("0"), "a": give("1", then="raise"), "z": give("2")}, "in a", "a z len(Hits) == 0"),
        "2", {"a": "failed"},
    ),
    "a failed transform passes its input on as it came": (
        spec({"a": give("12"), "z": reverse(then="raise")}, "a z"), "12", {"z": "failed"},
    ),
    "a node that timed out does too": (spec({"a": give("12"), "z": reverse(**HANG)}, "a z"), "12", {"z": "timeout"}),
    "drop fails closed": (spec({"a": give("12"), "z": reverse(on_error="drop", **HANG)}, "a z"), "", {"z": "timeout"}),
    "a failed node sets, pins and blocks nothing": (
        spec({"a": give(sets_to={"v": 1}, pin="p", block="2", then="raise"), "z": give("2")}, "a z v == nil"),
        "2", {"a": "failed"},
    ),
    "past the deadline only instant nodes run": (
        spec(
            {"a": node("echo"), "b": give("9", then="hang"), "c": reverse(), "z": node("filter", rule="ID != 'r'")},
            "a c", "b c", "c z", timeout=0.01,
        ),
        "qy", {"b": "timeout", "c": "timeout"},
    ),
    "a rule sees its source's hits, the query, its language and the variables": (
        spec(
            {"a": give("1", sets_to={"w": 2}), "z": JOIN},
            "a z Hits[0].ID == '1' && Query == 'qry' && Lang == 'en' && v + w == 3", variables={"v": 1},
        ),
        "1", {},
    ),
    "a write beats an ancestor's, whatever the edge order": (
        spec(
            {"a": give(sets_to={"v": 1}), "b": give(sets_to={"v": 2}), "c": give("1"), "z": JOIN},
            "a b", "b c", "a c", "c z v == 2",
        ),
        "1", {},
    ),
    "the last edge settles unrelated writes": (
        spec(
            {"a": give(sets_to={"v": 1}), "b": give(sets_to={"v": 2}, wait=0.01), "c": give("1"), "z": JOIN},
            "b c", "a c", "c z v == 1",
        ),
        "1", {},
    ),
    "a rewritten query reaches descendants and not siblings": (
        spec({"a": give(rewrite="!"), "b": node("echo"), "c": node("echo"), "z": JOIN}, "a b", "b z", "c z"),
        "qry!qry", {},
    ),
    "pins come first and only once, through any later node": (
        spec({"a": give(pin="p2"), "b": give("123"), "z": node("filter", rule="ID != 'p'")}, "a b", "b z"), "p213", {},
    ),
    "a blocked hit takes up no room in later nodes": (
        spec({"a": give(block="1"), "b": give("123"), "z": node("limit", k=2)}, "a z", "b z"), "23", {},
    ),
    "a block holds against a later recall": (spec({"a": give(block="1"), "z": give("12")}, "a z"), "2", {}),
    "a block beats a pin, even from another branch": (
        spec({"a": give(block="p1"), "z": give("12", pin="pq")}, output="z"), "q2", {},
    ),
    "pins are given even if the output is skipped": (
        spec({"a": give(pin="p"), "z": give("1")}, "a z false"), "p", {"z": "skipped"},
    ),
}  # fmt: skip


@pytest.mark.parametrize(("data", "expected", "statuses"), SCENARIOS.values(), ids=SCENARIOS)
async def test_scenario(data, expected, statuses):
    result = await load(data).run("qry")
    assert ids(result.hits) == expected
    assert {entry.node: entry.status for entry in result.trace if entry.status != "ok"} == statuses
    troubled = [entry for entry in result.trace if entry.status in ("failed", "timeout")]
    assert result.degraded == bool(troubled)
    assert all(entry.error in warning for entry, warning in zip(troubled, result.warnings, strict=True))


def single(process, timeout=None, **attributes):
    kind = type(Recall)("Single", (Recall,), {"process": process, "__module__": __name__, **attributes})
    return load(spec({"a": node("single", timeout)}), single=kind)


async def test_a_hit_names_the_parent_that_it_came_from():
    async def parents(self, ctx, given):
        return hits(hit.node for hit in given)

    data = spec({"a": give("1"), "b": reverse(then="raise"), "z": node("parents")}, "a b", "a z", "b z")
    kind = type(single(parents).plan.nodes["a"].processor)
    assert ids((await load(data, parents=kind).run("q")).hits) == "ab"


async def test_a_node_that_reads_no_labels_gets_hits_uncopied_and_everyone_else_sees_the_labels():
    found, seen = hits("12"), {}

    class Find(Recall):
        reads_node = False

        async def process(self, ctx, given):
            seen["given"] = given
            return given or found

    class Block(Find):
        async def process(self, ctx, given):
            ctx.block(lambda hit: seen.setdefault("labels", set()).add(hit.node))
            return []

    nodes = {"a": node("find"), "z": node("find")}
    result = await load(spec(nodes, "a z"), find=Find).run("q")
    assert seen["given"][0] is found[0]
    assert [hit.node for some in (result.hits, *result.stages.values()) for hit in some] == list("zzaazz")
    await load(spec(nodes | {"b": node("block")}, "a z", "b z"), find=Find, block=Block).run("q")
    assert seen["labels"] == {"a", "z"}


async def test_a_failing_rule_kills_its_edge_and_degrades_the_result():
    result = await load(spec({"a": give("1"), "z": JOIN}, "a z Hits[3].Score > 0")).run("q")
    assert (result.hits, result.degraded) == ([], True)
    assert "from 'a' to 'z'" in result.warnings[0]
    assert result.trace[1].reason == "Hits[3].Score > 0 did not hold after a"


@pytest.mark.parametrize("trouble", [{"then": "raise"}, HANG])
async def test_on_error_fail_ends_the_run_and_the_next_run_is_unharmed(trouble):
    flow = load(spec({"a": give(on_error="fail", **trouble), "b": give(then="hang"), "z": JOIN}, "a z", "b z"))
    with pytest.raises(FlowError, match="Node 'a'"):
        await flow.run("q")
    assert ids((await load(spec({"a": give("1", wait=0.001, timeout=300)})).run("q")).hits) == "1"


@pytest.mark.parametrize("manner", ["lets it through", "swallows it", "raises another error"])
@pytest.mark.parametrize("timeout", [None, 60])
async def test_cancelling_is_never_a_failure_to_skip(manner, timeout):
    started = asyncio.Event()

    async def process(self, ctx, given):
        started.set()
        try:
            await asyncio.Event().wait()
        except asyncio.CancelledError:
            if manner == "swallows it":
                return []
            if manner == "raises another error":
                raise OSError from None
            raise

    run = asyncio.create_task(single(process, timeout).run("q"))
    await started.wait()
    run.cancel()
    with suppress(asyncio.CancelledError):
        await run
    assert run.cancelled()


@pytest.mark.parametrize(
    ("outcome", "words"),
    [
        (asyncio.CancelledError(), "was cancelled"),
        (TimeoutError("of a socket"), "TimeoutError: of a socket"),
        (None, "list of Hit"),
        (["text"], "list of Hit"),
    ],
)
async def test_a_processors_own_mistake_is_a_failure(outcome, words):
    async def process(self, ctx, given):
        if isinstance(outcome, BaseException):
            raise outcome
        return outcome

    [entry] = (await single(process, timeout=300).run("q")).trace
    assert entry.status == "failed"
    assert words in entry.error


@pytest.mark.parametrize(
    ("process", "words"),
    [
        (lambda self, ctx, given: ctx.set("v", 1), "does not declare the variable 'v'"),
        (lambda self, ctx, given: ctx.services, "needs a library"),
    ],
)
async def test_misuse_of_the_context_names_the_cure(process, words):
    assert words in (await single(process).run("q")).warnings[0]


async def test_threads_that_timed_out_do_not_starve_later_requests():
    gate = threading.Event()
    stuck = single(lambda self, ctx, given: gate.wait(), timeout=0.2)
    try:
        for _ in range(2):
            results = await asyncio.gather(*(stuck.run("q") for _ in range(SLOTS)))
            assert {result.trace[0].status for result in results} == {"timeout"}
        assert ids((await single(lambda self, ctx, given: hits("1"), timeout=300).run("q")).hits) == "1"
    finally:
        gate.set()


async def test_a_request_overrides_only_declared_variables_and_only_for_itself():
    flow = load(
        spec({"a": give("1", sets_to={"isSafe": 0}), "z": JOIN}, "a z region == 'cn'", variables={"region": "cn"})
    )
    abroad, usual = await asyncio.gather(flow.run("q", variables={"region": "eu"}), flow.run("q"))
    assert (ids(abroad.hits), ids(usual.hits)) == ("", "1")
    for name, words in ("regoin", "Did you mean 'region'"), ("isSafe", "no variable 'isSafe'"):
        with pytest.raises(UsageError, match=words):
            await flow.run("q", variables={name: 1})


async def test_pins_count_towards_k():
    result = await load(spec({"a": give("123", pin="p")})).run("q", k=2)
    assert [(hit.id, hit.signals) for hit in result.hits] == [("p", {"pinned": 1}), ("1", {})]


async def test_the_callers_scope_beats_a_pin():
    def process(self, ctx, given):
        places = ("1", "open", "a"), ("2", "secret", "a"), ("3", "open", "b")
        ctx.pin(Hit(id=i, text=i, collection=name, metadata={"team": team}) for i, name, team in places)
        return []

    assert ids((await single(process).run("q", scope=Scope(("open",), {"team": "a"}))).hits) == "1"


async def test_a_block_that_raises_fails_closed():
    def process(self, ctx, given):
        ctx.block(lambda hit: int(hit.id) > 1)
        return hits("12x")

    result = await single(process).run("q")
    assert (ids(result.hits), result.degraded) == ("1", True)


@pytest.mark.parametrize(
    ("second", "condition", "failed"), [(give(), "", False), (give(then="raise"), "", True), (give(), "false", True)]
)
async def test_recalls_failed_means_that_none_that_searched_succeeded(second, condition, failed):
    data = spec({"guard": node("intervene"), "a": give(then="raise"), "b": second}, "guard a", f"a b {condition}")
    assert (await load(data).run("q")).recalls_failed == failed


@pytest.mark.parametrize(("found", "failed"), [("", True), ("1", False)])
async def test_a_supplementary_recall_makes_up_for_failed_ones_only_if_it_finds_something(found, failed):
    class Extra(Recall):
        supplementary = True

        def process(self, ctx, given):
            return hits(found)

    data = spec({"a": give(then="raise"), "b": node("extra")}, "a b")
    assert (await load(data, extra=Extra).run("q")).recalls_failed == failed


async def test_the_json_has_the_trace_and_on_request_the_stages():
    result = await load(spec({"a": give("12"), "z": node("limit", k=1)}, "a z", name="short")).run("q")
    plain = result.to_dict()
    assert list(plain) == ["query", "flow", "hits", "answers", "degraded", "warnings", "trace", "variables"]
    assert plain["trace"][1].items() >= {"processor": "limit", "hits_in": 2, "hits_out": 1, "error": None}.items()
    assert [hit["id"] for hit in json.loads(result.to_json(stages=True))["stages"]["a"]] == ["1", "2"]


async def test_a_run_leaves_no_cycles_for_the_garbage_collector():
    alive = weakref.WeakSet()

    async def process(self, ctx, given):
        alive.add(mark := threading.Event())  # Any object that can be weakly held will do.
        return [Hit(id="1", text="1", metadata={"mark": mark})]

    kind = type(single(process).plan.nodes["a"].processor)
    flow = load(spec({"a": node("mark"), "b": node("mark"), "z": JOIN}, "a z len(Hits) > 0", "b z"), mark=kind)
    gc.disable()
    try:
        result = await flow.run("q")
        assert len(alive) == 2
        del result
        assert not alive
    finally:
        gc.enable()
