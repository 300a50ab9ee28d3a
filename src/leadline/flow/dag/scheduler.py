"""Runs a graph as a ready queue: a node starts when its last parent ends, and waits for nothing else.

async def visit(step, answers):
    return await answer(step, [answers[parent] for parent in graph.parents[step]])

answers = await schedule(graph, visit)
"""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from typing import TypeVar

from leadline.flow.dag.graph import Graph, N

R = TypeVar("R")


async def schedule(graph: Graph[N], visit: Callable[[N, Mapping[N, R]], Awaitable[R]]) -> dict[N, R]:
    """Call `visit(node, results)` once for each node, and return all the results.

    `results` holds those of the node's ancestors at least. The first exception cancels the visits under way and is
    raised as it is. Cancelling the call cancels them too. No task outlives the call.
    """
    results: dict[N, R] = {}
    waiting = graph.in_degrees.copy()

    # It is handed itself, because a closure that names itself is a cycle, which would keep all the results alive.
    async def advance(ready: list[N], again: Callable[..., Coroutine[None, None, None]]) -> None:
        # The first successor runs in its parent's task, so that a chain costs no more than a loop.
        while ready:
            for other in ready[1:]:
                tasks.create_task(again([other], again))
            node, ready = ready[0], []
            results[node] = await visit(node, results)
            for child in graph.children[node]:
                waiting[child] -= 1
                if not waiting[child]:
                    ready.append(child)

    try:
        async with asyncio.TaskGroup() as tasks:
            await advance(graph.roots, advance)
    except BaseExceptionGroup as group:
        failure = group.exceptions[0]
    else:
        if len(results) < len(waiting):  # A visit cancelled itself, which a task group passes over in silence.
            raise asyncio.CancelledError
        return results
    raise failure
