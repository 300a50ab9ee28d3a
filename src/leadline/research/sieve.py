"""A flow's blocks and filters, for passages that research reads beyond the flow's hits.

A section, a list or a summary needs passages that no search returned. They are read within the caller's scope, and the
flow's blocks, `filter` nodes and plug-in transforms hold for them too. Such a passage has no signals. It is left out if
a plug-in drops it even when given nothing else, changes its text, or fails.
"""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial

from leadline.core.records import Hit
from leadline.flow.flow import Flow
from leadline.flow.plan import Node
from leadline.flow.processor import Context, Processor, Request
from leadline.flow.runner import Run
from leadline.research.state import ResearchState
from leadline.retrieval.corpus import Sieve
from leadline.retrieval.filters import Filter
from leadline.retrieval.intervene import Intervene


def withholds(flow: Flow) -> bool:
    """Whether a flow may keep passages from its caller on purpose."""
    return any(_may_withhold(node.processor) for node in flow.plan.nodes.values())


async def sieve(flow: Flow, state: ResearchState, question: str) -> Sieve:
    """Rules may depend on the question and on what earlier nodes set, so the flow is run to see which apply.

    The sieve blocks, and must not be called on the event loop.
    """
    variables = {**flow.variables, "answer": False} if "answer" in flow.variables else flow.variables
    new_run = partial(Run, flow.plan, Request(scope=state.scope, services=state.services), question, variables)
    await (run := new_run()).result(None)
    blocks = [block for effects in run.effects.values() for block in effects.blocks]
    stages: list[Callable[[Sequence[Hit]], Sequence[Hit]]] = []
    for name in flow.plan.graph.order:
        node, context = flow.plan.nodes[name], run.outcomes[name].context
        if context and isinstance(node.processor, Filter):
            stages.append(partial(node.processor.process, context))
        elif context and _is_plug_in(node.processor) and not node.recall:
            stages.append(_PlugInSieve(node, context, new_run, state))

    def sift(hits: Sequence[Hit]) -> list[Hit]:
        hits = [hit for hit in hits if not any(blocked(hit) for blocked in blocks)]
        for stage in stages:
            hits = stage(hits)
        return list(hits)

    return sift


class _PlugInSieve:
    """One that keeps only its best few withholds nothing, so a passage that it drops is tried again alone."""

    def __init__(self, node: Node, context: Context, new_run: Callable[[], Run], state: ResearchState) -> None:
        self._node, self._context, self._new_run, self._state = node, context, new_run, state
        self._loop = asyncio.get_running_loop()
        self._failed = False

    def __call__(self, hits: Sequence[Hit]) -> list[Hit]:
        return asyncio.run_coroutine_threadsafe(self._sift(list(hits)), self._loop).result()

    async def _sift(self, hits: list[Hit]) -> list[Hit]:
        if self._failed or not hits:
            return []
        run = self._new_run()  # It has the flow's deadline afresh.

        async def kept(given: list[Hit]) -> set[str]:
            texts = {hit.id: hit.text for hit in await run.call(self._node, self._context, given.copy())}
            return {hit.id for hit in given if hit.text in texts.get(hit.id, "")}

        try:
            with closing(run.deadline):
                together = await kept(hits)
                return [hit for hit in hits if hit.id in together or await kept([hit])]
        except Exception as error:
            self._failed = True
            warning = f"Node {self._node.name!r} failed on passages beyond the hits, which were left out. {error!r}"
            self._state.warn(warning, "degraded")
            return []


def _may_withhold(processor: Processor) -> bool:
    if isinstance(processor, Intervene):
        return bool(processor.rules or processor.file)
    return _is_plug_in(processor) or isinstance(processor, Filter)


def _is_plug_in(processor: Processor) -> bool:
    return not type(processor).__module__.startswith("leadline.")
