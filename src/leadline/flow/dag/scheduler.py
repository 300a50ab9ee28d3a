"""Runs a graph as a ready queue: a node starts when its last parent ends, and waits for nothing else.

async def visit(step, answers):
    return await answer(step, [answers[parent] for parent in graph.parents[step]])

answers = await schedule(graph, visit)
"""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Mapping
from typing import Generic, TypeVar

from leadline.flow.dag.graph import Graph, N

R = TypeVar("R")


async def schedule(graph: Graph[N], visit: Callable[[N, Mapping[N, R]], Awaitable[R]]) -> dict[N, R]:
    """Call `visit(node, results)` once for each node, and return all the results.

    `results` holds those of the node's ancestors at least. The first exception cancels the visits under way and is
    raised as it is. Cancelling the call cancels them too. No task outlives the call.
    """
    queue = _ReadyQueue(graph, visit)
    try:
        async with queue.tasks:
            await queue.work()
    except BaseExceptionGroup as group:
        failure = group.exceptions[0]
    else:
        if len(queue.results) < len(graph.order):  # A visit cancelled itself, which a task group passes over.
            raise asyncio.CancelledError
        return queue.results
    finally:
        if queue.sharing:
            queue.sharing.cancel()
    raise failure


class _ReadyQueue(Generic[N, R]):
    """A task costs more than a quick node does, so one task takes node after node until a visit has to wait."""

    def __init__(self, graph: Graph[N], visit: Callable[[N, Mapping[N, R]], Awaitable[R]]) -> None:
        self.results: dict[N, R] = {}
        self.tasks = asyncio.TaskGroup()
        self._children, self._visit = graph.children, visit
        self._ready, self._waiting = deque(graph.roots), graph.in_degrees.copy()
        self.sharing: asyncio.Handle | None = None

    async def work(self) -> None:
        ready, waiting, results = self._ready, self._waiting, self.results
        while ready:
            node = ready.popleft()
            if ready and not self.sharing:  # The loop gets to a callback only when a visit waits.
                self.sharing = asyncio.get_running_loop().call_soon(self._share)
            results[node] = await self._visit(node, results)
            for child in self._children[node]:
                waiting[child] -= 1
                if not waiting[child]:
                    ready.append(child)

    def _share(self) -> None:
        """Start a task for each node that is still ready."""
        self.sharing = None
        for _ in self._ready:
            try:
                self.tasks.create_task(work := self.work())
            except RuntimeError:  # The call has failed or been cancelled, and its tasks are ending.
                work.close()
