"""A flow's blocks and filters, for passages that research reads beyond the flow's hits.

A section, a list or a summary needs passages that no search returned. They are read within the caller's scope, and the
flow's blocks and `filter` nodes hold for them too. A plug-in that must keep passages out should therefore call
`ctx.block`, and not only drop hits.
"""

from collections.abc import Sequence

from leadline.core.records import Hit, Scope
from leadline.flow.flow import Flow
from leadline.flow.processor import Processor, Request
from leadline.flow.runner import Run
from leadline.flow.services import Services
from leadline.retrieval.corpus import Sieve
from leadline.retrieval.filters import Filter
from leadline.retrieval.intervene import Intervene


def withholds(flow: Flow) -> bool:
    """Whether a flow may keep passages from its caller on purpose."""
    return any(_may_withhold(node.processor) for node in flow.plan.nodes.values())


async def sieve(flow: Flow, scope: Scope, services: Services, question: str) -> Sieve:
    """Rules may depend on the question and on what earlier nodes set, so the flow is run to see which apply."""
    variables = {**flow.variables, "answer": False} if "answer" in flow.variables else flow.variables
    run = Run(flow.plan, Request(scope=scope, services=services), question, variables)
    await run.result(None)
    blocks = [block for effects in run.effects.values() for block in effects.blocks]
    filters = [
        (node.processor, context)
        for name, node in flow.plan.nodes.items()
        if isinstance(node.processor, Filter) and (context := run.outcomes[name].context)
    ]

    def sift(hits: Sequence[Hit]) -> list[Hit]:
        for processor, context in filters:
            hits = processor.process(context, hits)
        return [hit for hit in hits if not any(blocked(hit) for blocked in blocks)]

    return sift


def _may_withhold(processor: Processor) -> bool:
    if isinstance(processor, Intervene):
        return bool(processor.rules or processor.file)
    is_plug_in = not type(processor).__module__.startswith("leadline.")
    return is_plug_in or isinstance(processor, Filter)
