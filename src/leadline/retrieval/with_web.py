"""`--web`: the web as one more collection, and any flow with a node that searches it."""

from collections.abc import Sequence
from dataclasses import replace

from leadline.core.errors import UsageError
from leadline.core.records import Collection, Hit
from leadline.core.settings import Settings
from leadline.core.sources import WEB
from leadline.flow.dag.graph import Graph
from leadline.flow.flow import Flow
from leadline.flow.plan import Node, Plan
from leadline.flow.processor import Context, Processor, Recall
from leadline.retrieval.fuse import Fuse
from leadline.retrieval.recall import Dense, Keyword
from leadline.retrieval.web import WebSearch, embedder_for
from leadline.web.engines import ENGINES


class _Routed(WebSearch):
    """A step that was routed to other collections stays off the web."""

    async def process(self, ctx: Context, hits: Sequence[Hit]) -> list[Hit]:
        return await super().process(ctx, hits) if WEB in ctx.scope.collections else []


def web_collection(settings: Settings, question: str) -> Collection:
    description = "The public web, through a search engine: general knowledge, news and anything recent."
    return Collection(name=WEB, description=description, embedder=embedder_for(settings, question))


def with_web(flow: Flow, settings: Settings) -> Flow:
    """The flow with a web search beside its first recall from the library.

    The new node has that recall's incoming edges, so a rule that keeps a query from the one keeps it from the other,
    and all that comes after ranks and filters its hits too.
    """
    plan = flow.plan
    if any(isinstance(node.processor, WebSearch) for node in plan.nodes.values()):
        return flow
    settings.connection(settings.web.search, *ENGINES)[1].secret()
    recalls = [name for name in plan.graph.order if isinstance(plan.nodes[name].processor, Keyword | Dense)]
    if not recalls:
        raise UsageError(f"The flow {plan.name!r} has no keyword or dense node. Give it a web_search node of its own.")
    first, web, nodes, output = plan.nodes[recalls[0]], _unused("web", plan), dict(plan.nodes), plan.output
    edges = [(parent, name) for name, parents in plan.graph.parents.items() for parent in parents]
    for parent in plan.graph.parents[first.name]:
        edges.append((parent, web))
        rules = nodes[parent].conditions
        copied = {web: rules[first.name]} if first.name in rules else {}
        nodes[parent] = replace(nodes[parent], conditions={**rules, **copied})
    nodes[web] = _node(web, "web_search", _Routed())

    meetings = [name for name in first.children if isinstance(nodes[name].processor, Fuse)]
    if meetings and isinstance(fuse := nodes[meetings[0]].processor, Fuse):
        # The web weighs as much as the library's recalls together, or its best hit would trail their poorest.
        weight = sum(fuse.weights.get(name, 1.0) for name in plan.graph.parents[meetings[0]] if name in recalls)
        weighted = fuse.model_copy(update={"weights": {**fuse.weights, web: weight}})
        nodes[meetings[0]] = replace(nodes[meetings[0]], processor=weighted)
        edges.append((web, meetings[0]))
    else:
        meeting = _unused("fuse", plan)
        nodes[meeting] = replace(_node(meeting, "fuse", Fuse()), conditions=first.conditions)
        nodes[first.name] = replace(first, conditions={})
        edges = [(meeting if source == first.name else source, target) for source, target in edges]
        edges += [(first.name, meeting), (web, meeting)]
        output = meeting if output == first.name else output
    graph = Graph(nodes, edges)
    nodes = {name: replace(node, children=tuple(graph.children[name])) for name, node in nodes.items()}
    return Flow(replace(plan, graph=graph, nodes=nodes, output=output))


def _unused(name: str, plan: Plan) -> str:
    return name if name not in plan.nodes else _unused(f"{name}_", plan)


def _node(name: str, processor_name: str, processor: Processor) -> Node:
    return Node(
        name=name,
        processor_name=processor_name,
        processor=processor,
        timeout=None,
        on_error="skip",
        declared=(),
        recall=isinstance(processor, Recall),
        threaded=False,
        children=(),
        conditions={},
    )
