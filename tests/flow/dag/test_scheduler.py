import asyncio
from itertools import pairwise

import pytest

from leadline.flow.dag.graph import Graph
from leadline.flow.dag.scheduler import schedule


async def test_each_node_is_visited_once_with_its_parents_results():
    graph, visits = Graph("abcd", ["ab", "ac", "cd", "bd"]), []

    async def visit(node, results):
        visits.append(node)
        return "".join(results[parent] for parent in graph.parents[node]) + node

    assert (await schedule(graph, visit))["d"] == "acabd"
    assert sorted(visits) == list("abcd")


async def test_a_node_does_not_wait_for_an_unrelated_one():
    released = asyncio.Event()

    async def visit(node, results):
        if node == "straggler":
            await released.wait()
        if node == "second":
            released.set()

    graph = Graph(["straggler", "first", "second"], [("first", "second")])
    assert len(await asyncio.wait_for(schedule(graph, visit), 300)) == 3


async def test_visits_that_never_wait_share_one_task_and_those_that_do_wait_together():
    everyone = asyncio.Barrier(3)

    async def visit(node, results):
        if node in "xyz":
            await everyone.wait()
        return asyncio.current_task()

    graph = Graph("abcxyz", ["ab", "ac", "bx", "cy", "cz"])
    tasks = await asyncio.wait_for(schedule(graph, visit), 300)
    assert tasks["a"] is tasks["b"] is tasks["c"]


async def test_a_node_that_is_ready_is_not_started_while_a_failed_call_ends(caplog):
    visited, failed = [], asyncio.Event()

    async def visit(node, results):
        visited.append(node)
        if node == "a":
            await failed.wait()
        if node == "b":
            failed.set()
            raise LookupError
        if node == "c":
            await asyncio.Event().wait()

    with pytest.raises(LookupError):
        await schedule(Graph("zabcd", ["ac", "ad"]), visit)
    assert ("d" in visited, caplog.records) == (False, [])


@pytest.mark.parametrize("size", [0, 1, 5000])
async def test_a_chain_of_any_length_runs_in_order(size):
    async def visit(node, results):
        return len(results)

    assert await schedule(Graph(range(size), pairwise(range(size))), visit) == {n: n for n in range(size)}


@pytest.mark.parametrize("ending", ["error", "cancel"])
async def test_no_visit_outlives_a_call_that_ends_early(ending):
    stopped, visited = [], []

    async def visit(node, results):
        visited.append(node)
        if node == "b" and ending == "error":
            raise LookupError("as it is")
        try:
            await asyncio.Event().wait()
        finally:
            stopped.append(node)

    with pytest.raises(LookupError if ending == "error" else TimeoutError):
        await asyncio.wait_for(schedule(Graph("abc", ["ac", "bc"]), visit), 300 if ending == "error" else 0.05)
    assert "a" in stopped
    assert "c" not in visited


async def test_a_visit_that_is_cancelled_on_its_own_does_not_pass_for_success():
    async def visit(node, results):
        if node == "a":
            raise asyncio.CancelledError

    with pytest.raises(asyncio.CancelledError):
        await schedule(Graph("ab"), visit)
