"""Running many variants of a flow without doing any work twice, and still knowing how long each would take.

A node whose settings and ancestors are the same gives its earlier hits, and a model its earlier answers. Each is
charged the time that it took the first time.
"""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any, NamedTuple, cast

from leadline.core.records import Hit
from leadline.flow.flow import Flow
from leadline.flow.plan import Node, Plan
from leadline.flow.processor import Context, Effects, Request
from leadline.flow.runner import Run
from leadline.models.pool import ModelPool

Clock = Callable[[], float]

_VARIANTS = 6
"""How many outputs are kept for one node and one query. A recall has fewer, and later nodes seldom meet one again."""


class _Output(NamedTuple):
    hits: list[Hit]
    effects: Effects | None
    seconds: float


class Memory:
    """What the runs so far have worked out. They must all have the same scope and `k`."""

    def __init__(self, clock: Clock) -> None:
        self.clock = clock
        self.outputs: dict[tuple[str, str], dict[int, _Output]] = defaultdict(dict)
        self.answers: dict[tuple[str, ...], tuple[Any, float]] = {}
        self.saved = 0.0
        """The time that remembered answers of models have saved so far."""
        self.reordering: set[str] = set()
        self.idle: dict[str, float] = {}
        """The nodes that are not run, with the time that each takes."""

    def skip_idle_nodes(self, plan: Plan, tuned: set[str]) -> None:
        """Stop running the last nodes if, like `answer`, they have never changed which hits come in what order."""
        for name in reversed(plan.graph.order):
            node = plan.nodes[name]
            matters = node.recall or node.processor.instant or node.conditions or name in tuned | self.reordering
            times = [each.seconds for (_, at), kept in self.outputs.items() if at == name for each in kept.values()]
            if times and not matters and all(child in self.idle for child in node.children):
                self.idle[name] = fmean(times)

    def answered(self, about: tuple[str, ...], texts: Sequence[str], ask: Callable[[list[str]], Any]) -> list[Any]:
        self.saved += sum(self.answers[*about, text][1] for text in texts if (*about, text) in self.answers)
        if new := [text for text in texts if (*about, text) not in self.answers]:
            began, answers = self.clock(), ask(new)
            share = (self.clock() - began) / len(new)
            self.answers |= {(*about, text): (answer, share) for text, answer in zip(new, answers, strict=True)}
        return [self.answers[*about, text][0] for text in texts]


class Replayed(Flow):
    """`seconds` is how long its last run would have taken with nothing remembered."""

    def __init__(self, plan: Plan, memory: Memory) -> None:
        super().__init__(plan)
        self.memory = memory
        self.ends: dict[str, float] = {}
        self.lineage: dict[str, int] = {}
        for name in plan.graph.order:
            ancestors = (self.lineage[parent] for parent in plan.graph.parents[name])
            self.lineage[name] = hash((plan.nodes[name].processor.model_dump_json(), *ancestors))

    @property
    def seconds(self) -> float:
        return max(self.ends.values(), default=0.0)

    def _start(self, request: Request, query: str, variables: Mapping[str, Any]) -> Run:
        if services := request.services:
            request.services = replace(services, models=cast(ModelPool, _Models(services.models, self.memory)))
        self.ends = {}
        return _Replay(self, request, query, variables)


class _Replay(Run):
    def __init__(self, flow: Replayed, request: Request, query: str, variables: Mapping[str, Any]) -> None:
        super().__init__(flow.plan, request, query, variables)
        self._flow, self._memory = flow, flow.memory
        self._turn = asyncio.Lock()

    async def call(self, node: Node, context: Context, hits: list[Hit]) -> list[Hit]:
        async with self._turn:  # One at a time, or each node's time would hold some of its siblings'.
            output = await self._output(node, context, hits)
        ends, graph = self._flow.ends, self.plan.graph
        start = max((end for name, end in ends.items() if graph.leads_to(name, node.name)), default=0.0)
        ends[node.name], context.effects = start + output.seconds, _copied(output.effects)
        return output.hits

    async def _output(self, node: Node, context: Context, hits: list[Hit]) -> _Output:
        memory, lineage = self._memory, self._flow.lineage[node.name]
        if node.name in memory.idle:
            return _Output(hits, None, memory.idle[node.name])
        kept = memory.outputs[self.query, node.name]
        if (output := kept.pop(lineage, None)) is None:
            given, began = [hit.id for hit in hits], memory.clock() + memory.saved
            found = await super().call(node, context, hits)
            output = _Output(found, effects := context.effects, memory.clock() + memory.saved - began)
            if [hit.id for hit in found] != given or (effects and (effects.pins or effects.blocks)):
                memory.reordering.add(node.name)
        kept[lineage] = output
        if len(kept) > _VARIANTS:
            del kept[next(iter(kept))]
        return output


def _copied(effects: Effects | None) -> Effects | None:
    """The runner adds to a node's warnings, and wraps its blocks."""
    return effects and replace(effects, warnings=effects.warnings.copy())


class _Models:
    def __init__(self, pool: ModelPool, memory: Memory) -> None:
        self._pool, self._memory = pool, memory

    def __getattr__(self, name: str) -> Any:
        return getattr(self._pool, name)

    def embedder(self, name: str) -> "_Model":
        return _Model(self._pool.embedder(name), self._memory)

    def ranker(self, name: str | None = None) -> "_Model":
        return _Model(self._pool.ranker(name), self._memory)

    def ranker_for(self, *languages: str, name: str | None = None) -> "_Model":
        return _Model(self._pool.ranker_for(*languages, name=name), self._memory)


class _Model:
    def __init__(self, model: Any, memory: Memory) -> None:
        self._model, self._memory = model, memory

    def __getattr__(self, name: str) -> Any:
        return getattr(self._model, name)

    def embed_query(self, text: str) -> Any:
        return self._memory.answered((self.name,), [text], lambda _: [self._model.embed_query(text)])[0]

    def score(self, query: str, texts: Sequence[str]) -> list[float]:
        return self._memory.answered((self.name, query), texts, lambda new: self._model.score(query, new))
