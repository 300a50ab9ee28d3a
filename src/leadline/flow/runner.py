"""One run of a flow: which nodes run, what they get, and what becomes of a failure.

A node runs once, as soon as all its parents have ended and at least one edge from them is live. An edge is live if its
source ran and its condition holds. A node with no live edge is `skipped`, and its own edges are dead. A node gets the
hits of its live parents in the order of the edges in the file.

A node that raises or times out sets no variables, pins or blocks, and the result is `degraded`. Use `on_error: "drop"`
or `"fail"` for a node that must fail closed. The logger `leadline.flow.runner` has the traceback at level DEBUG.

Once the flow's `timeout` has passed, only instant nodes still run, so a late result is partial but is still merged and
filtered. A `timeout` includes loading a model, whereas the default deadline does not. A thread cannot be stopped, so
one that timed out runs on in the background.

A node sees the flow's variables and what its ancestors set. It never sees a sibling's, so timing cannot change a
result. Among unrelated writes, the one that arrives by the last edge in the file wins. A variable that no node got to
set is `nil`. A rewritten query travels in the same way.
"""

import asyncio
import logging
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from inspect import isawaitable
from time import perf_counter
from typing import Any, cast

from leadline.core.errors import FlowError, LeadlineError, RuleError
from leadline.core.records import Hit, Record, Scope
from leadline.core.threads import run_blocking
from leadline.flow.dag.scheduler import schedule
from leadline.flow.deadline import Deadline, TooLateError
from leadline.flow.inheritance import Block, Inheritance, merge
from leadline.flow.plan import Node, Plan
from leadline.flow.processor import QUERY, Context, Effects, Processor, Recall, Request
from leadline.flow.result import NodeTrace, SearchResult, Stages, Status, labelled
from leadline.index.memo import one_search

log = logging.getLogger(__name__)


class Outcome(Record, frozen=True):
    hits: list[Hit]
    inheritance: Inheritance
    trace: NodeTrace
    context: Context | None = None
    given: Sequence[Hit] = ()
    blocked: Sequence[Hit] = ()
    """What blocks took from its input and its output."""


class Run:
    def __init__(self, plan: Plan, request: Request, query: str, variables: Mapping[str, Any]) -> None:
        self.plan, self.request, self.query = plan, request, query
        self.start = Inheritance({**variables, QUERY: query})
        self.effects: dict[str, Effects] = {}
        self.outcomes: Mapping[str, Outcome] = {}
        self.started = perf_counter()
        self.deadline = Deadline(plan, request.services)

    async def result(self, k: int | None) -> SearchResult:
        plan = self.plan
        try:
            with one_search() if self.request.services else nullcontext():
                self.outcomes = outcomes = await schedule(plan.graph, self.visit)
        finally:
            self.deadline.close()
        output = outcomes[plan.output]
        searches = {outcomes[node.name].trace.status for node in plan.recalls if _counts(node, outcomes[node.name])}
        # Whatever is gathered from several nodes is in the graph's order, never in the order in which they ended.
        result = SearchResult(
            query=self.query,
            flow=plan.name,
            hits=labelled(output.hits[:k], plan.output),
            trace=[outcomes[name].trace for name in plan.graph.order],
            variables={name: value for name, value in output.inheritance.values.items() if name != QUERY},
            stages=Stages({name: outcomes[name].hits for name in plan.graph.order}),
            recalls_failed="ok" not in searches and bool(searches - {"skipped"}),
        )
        return self.with_effects(result, k) if self.effects else result

    def with_effects(self, result: SearchResult, k: int | None) -> SearchResult:
        hits = self.pin_and_block(result.stages[self.plan.output])[:k]
        effects = [self.effects[name] for name in self.plan.graph.order if name in self.effects]
        answers = [each for effect in effects for each in effect.answers if any(hit.id == each.hit for hit in hits)]
        return result.replace(
            hits=hits,
            answers=sorted(answers, key=lambda each: -each.confidence),
            degraded=any(effect.degraded for effect in effects),
            warnings=list(dict.fromkeys(warning for effect in effects for warning in effect.warnings)),
        )

    async def visit(self, name: str, outcomes: Mapping[str, Outcome]) -> Outcome:
        node, began = self.plan.nodes[name], perf_counter()
        start_ms = (began - self.started) * 1000
        arrived, inheritance = self.gather(name, outcomes)
        if arrived is None:
            reason = self.why_skipped(name, outcomes)
            return Outcome(
                [], inheritance, NodeTrace(name, node.processor_name, "skipped", start_ms, 0, 0, 0, None, reason)
            )
        given = arrived
        blocked: list[Hit] = []
        # A lone parent's hits have already passed the same blocks.
        if inheritance.blocks and len(self.plan.graph.parents[name]) > 1:
            given, blocked = inheritance.sift(arrived)
        context = Context(self.request, inheritance.values, node.declared, inheritance.allowed)
        status: Status = "ok"
        error = None
        try:
            hits = await self.call(node, context, given.copy())
        except Exception as cause:
            status, error = self.fail(node, context, cause)
            hits = [] if node.recall or node.on_error == "drop" else given
        else:
            if effects := context.effects:
                effects.blocks = [self.fail_closed(name, block) for block in effects.blocks]
                self.effects[name] = effects
                inheritance = inheritance.extend(name, effects.writes, effects.blocks)
        if type(node.processor).allowed is not Processor.allowed:
            inheritance = inheritance.replace(sieves=(*inheritance.sieves, partial(node.processor.allowed, context)))
        if inheritance.blocks:
            hits, lost = inheritance.sift(labelled(hits, name))
            blocked += lost
        elif name in self.plan.labelling:
            hits = labelled(hits, name)
        live = node.children
        if node.conditions:
            live = tuple(child for child in live if self.is_live(node, child, inheritance, hits))
        ms = (perf_counter() - began) * 1000
        trace = NodeTrace(name, node.processor_name, status, start_ms, ms, len(given), len(hits), error, None, live)
        return Outcome(hits, inheritance, trace, context, given, blocked)

    def gather(self, name: str, outcomes: Mapping[str, Outcome]) -> tuple[list[Hit] | None, Inheritance]:
        """A node's input, which is None if no edge to it is live."""
        names = self.plan.graph.parents[name]
        if not names:
            return [], self.start
        if len(names) == 1:
            parent = outcomes[names[0]]
            return parent.hits if name in parent.trace.live else None, parent.inheritance
        parents = [outcomes[parent] for parent in names]
        inheritance = merge([parent.inheritance for parent in parents], self.plan.graph)
        if not (live := [parent for parent in parents if name in parent.trace.live]):
            return None, inheritance
        arrived: list[Hit] = []
        for parent in live:  # Another parent's block may read the label.
            arrived += labelled(parent.hits, parent.trace.node) if inheritance.blocks else parent.hits
        return arrived, inheritance

    async def call(self, node: Node, context: Context, hits: list[Hit]) -> list[Hit]:
        task = asyncio.current_task(self.deadline.loop)
        assert task is not None
        cancels = task.cancelling()
        try:
            if not node.processor.instant:
                self.deadline.watch(task)
            return await (_process if node.timeout is None else _process_in_time)(node, context, hits)
        except asyncio.CancelledError as error:
            raise FlowError("Something that it waited for was cancelled.") from error
        finally:
            is_late = self.deadline.release(task)
            # Whatever the processor made of a cancellation of the run, the run stays cancelled.
            if task.cancelling() > cancels:
                raise asyncio.CancelledError
            if is_late:
                raise self.deadline.error()

    def fail(self, node: Node, context: Context, cause: Exception) -> tuple[Status, str]:
        late = isinstance(cause, TooLateError)
        error = str(cause) if isinstance(cause, LeadlineError) else f"{type(cause).__name__}: {cause}".strip(": ")
        message = f"Node {node.name!r} {'timed out' if late else 'failed'}. {error}"
        if node.on_error == "fail":
            raise FlowError(message) from cause
        log.debug(message, exc_info=cause)
        # A copy, because a thread that timed out may still be writing to its context.
        self.effects[node.name] = Effects(warnings=list(context.effects.warnings) if context.effects else [])
        self.degrade(node.name, message)
        return "timeout" if late else "failed", error

    def degrade(self, name: str, warning: str) -> None:
        effects = self.effects.setdefault(name, Effects())
        effects.warnings.append(warning)
        effects.degraded = True

    def is_live(self, node: Node, child: str, inheritance: Inheritance, hits: list[Hit]) -> bool:
        rule = node.conditions.get(child)
        try:
            return rule is None or self.request.holds(rule, inheritance.values, hits)
        except RuleError as error:
            self.degrade(node.name, f"The rule on the edge from {node.name!r} to {child!r} failed. {error}")
            return False

    def why_skipped(self, name: str, outcomes: Mapping[str, Outcome]) -> str:
        return "; ".join(
            f"{parent} was skipped"
            if outcomes[parent].trace.status == "skipped"
            else f"{self.plan.nodes[parent].conditions[name].text} did not hold after {parent}"
            for parent in self.plan.graph.parents[name]
        )

    def fail_closed(self, name: str, block: Block) -> Block:
        """A block runs long after its node has ended, so its errors need a handler of their own."""

        def blocked(hit: Hit) -> bool:
            try:
                return block(hit)
            except Exception as error:
                self.degrade(name, f"A block from node {name!r} failed, so the hit was dropped. {error!r}")
                return True

        return blocked

    def pin_and_block(self, hits: Sequence[Hit]) -> list[Hit]:
        effects = [(name, self.effects[name]) for name in self.plan.graph.order if name in self.effects]
        found = {hit.id: hit for hit in reversed(hits)}
        top = max((hit.score for hit in hits), default=1.0)
        pins: dict[str, Hit] = {}
        for name, effect in effects:
            for pin in effect.pins:
                if _in_scope(pin, self.request.scope):
                    # If the flow found the passage too, its copy is the one that has spans and signals.
                    hit = found.get(pin.id, pin)
                    pins.setdefault(pin.id, hit.replace(node=name, score=top, signals={**hit.signals, "pinned": 1.0}))
        blocks = tuple(block for _, effect in effects for block in effect.blocks)
        return Inheritance({}, blocks=blocks).sift([*pins.values(), *(hit for hit in hits if hit.id not in pins)])[0]


async def _process_in_time(node: Node, context: Context, hits: list[Hit]) -> list[Hit]:
    timer = asyncio.timeout(node.timeout)
    try:
        async with timer:
            return await _process(node, context, hits)
    finally:
        if timer.expired():
            raise TooLateError(f"It took more than {node.timeout:g} s.")


async def _process(node: Node, context: Context, hits: list[Hit]) -> list[Hit]:
    process = node.processor.process
    found = await run_blocking(process, context, hits) if node.threaded else process(context, hits)
    if isawaitable(found):
        found = await found
    output: list[Any] = list(found) if isinstance(found, (list, Iterable)) else [None]
    # Counting is the quickest way to see that all are plain hits.
    if list(map(type, output)).count(Hit) < len(output) and not all(isinstance(each, Hit) for each in output):
        raise FlowError(f"`process` must return a list of Hit, not {found!r:.60}.")
    return output


def _counts(recall: Node, outcome: Outcome) -> bool:
    """Whether a recall counts in telling that every search failed."""
    return bool(outcome.hits) or outcome.trace.status != "ok" or not cast(Recall, recall.processor).supplementary


def _in_scope(hit: Hit, scope: Scope) -> bool:
    """A hit of no collection is a processor's own text, on which a scope has no say."""
    if not hit.collection:
        return True
    if scope.collections and hit.collection not in scope.collections:
        return False
    return scope.allows(hit)
