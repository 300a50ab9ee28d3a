"""Times flows beside LangGraph, Haystack and Hamilton, on the same graphs with the same work in each node.

    pip install langgraph haystack-ai apache-hamilton
    python benchmarks/scheduler.py

Leadline records its trace, as it always does. It is timed with processors that say `reads_node = False`, and with
ones that do not, whose hits are copied at each node to name their parent. The peers run with no tracing, each in both
its blocking and its async mode, and are credited with the faster. Every engine's output is checked before it is timed.
"""

import argparse
import asyncio
import gc
import logging
import os
import platform
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from inspect import isawaitable
from operator import attrgetter
from typing import Any, ClassVar, TypedDict

from leadline import Flow, Hit, Transform
from leadline.flow.dag.graph import Graph

os.environ.update(
    HAYSTACK_TELEMETRY_ENABLED="false",
    HAYSTACK_AUTO_TRACE_ENABLED="false",
    HAMILTON_TELEMETRY_ENABLED="false",
    LANGSMITH_TRACING="false",
    LANGCHAIN_TRACING_V2="false",
)
ROUNDS = 15


@dataclass
class Step:
    parents: list[str]
    work: Callable[[list], list] = list
    wait: float = 0

    def run(self, hits):
        if self.wait:
            time.sleep(self.wait)
        return self.work(hits)

    async def run_async(self, hits):
        if self.wait:
            await asyncio.sleep(self.wait)
        return self.work(hits)


def shapes(make_hit):
    """Each graph as its steps in order, of which the last is the output. Hits are of the engine's own type."""

    def recall(prefix, count):
        hits = [make_hit(f"{prefix}{n}", "word " * 100, n * 37 % 100 / 100) for n in range(count)]
        return lambda _: list(hits)

    def ranked(hits):
        return sorted(hits, key=attrgetter("score"), reverse=True)

    legs = [f"leg{n}" for n in range(20)]
    return {
        "Chain of 50 nodes, 10 hits": {"n0": Step([], recall("a", 10))}
        | {f"n{n}": Step([f"n{n - 1}"]) for n in range(1, 50)},
        "Fan-out to 20 nodes, 10 hits each": {"root": Step([])}
        | {leg: Step(["root"], recall(leg, 10)) for leg in legs}
        | {"join": Step(legs)},
        "Retrieval: 8 nodes, 300 hits": {
            "guard": Step([]),
            **{name: Step(["guard"], recall(name, 100)) for name in ("dense", "keyword", "web")},
            "fuse": Step(["dense", "keyword", "web"], lambda hits: list({hit.id: hit for hit in hits}.values())),
            "rank": Step(["fuse"], ranked),
            "sift": Step(["rank"], lambda hits: [hit for hit in hits if hit.score >= 0.5]),
            "limit": Step(["sift"], lambda hits: hits[:10]),
        },
        "Straggler: critical path 110 ms": {
            "slow_recall": Step([], recall("a", 10), 0.1),
            "quick_recall": Step([], recall("b", 10), 0.01),
            "quick_rank": Step(["slow_recall"], wait=0.01),
            "slow_rank": Step(["quick_recall"], wait=0.1),
            "join": Step(["quick_rank", "slow_rank"]),
        },
    }


def our_hit(name, text, score):
    return Hit(id=name, text=text, score=score)


def haystack_hit(name, text, score):
    from haystack import Document

    return Document(id=name, content=text, score=score)


def edges(steps):
    return [(parent, name) for name, step in steps.items() for parent in step.parents]


def joined(lists):
    return [hit for hits in lists for hit in hits]


def leadline(steps, labels=False):
    class Work(Transform):
        reads_node: ClassVar[bool] = labels
        step: str

        async def process(self, ctx, hits):
            return await steps[self.step].run_async(hits)

    nodes = [{"name": name, "processor": "work", "processor_conf": {"step": name}} for name in steps]
    flow = Flow.load(
        {"nodes": nodes, "edges": [{"source": a, "target": b} for a, b in edges(steps)]}, processors={"work": Work}
    )
    yield lambda: flow.run("query"), lambda result: result.hits


def layers(steps):
    """The simplest other scheduler: all the nodes of one depth together, then the next depth."""
    graph, depth = Graph(steps, edges(steps)), {}
    for name in graph.order:
        depth[name] = max((depth[parent] + 1 for parent in graph.parents[name]), default=0)
    rows = [[name for name in steps if depth[name] == row] for row in range(max(depth.values()) + 1)]

    async def run():
        done = {}
        for row in rows:
            calls = (steps[name].run_async(joined(done[parent] for parent in steps[name].parents)) for name in row)
            done.update(zip(row, await asyncio.gather(*calls), strict=True))
        return done

    yield run, lambda done: done[list(steps)[-1]]


def langgraph(steps):
    from langgraph.graph import START, StateGraph

    def node(name, step, blocking):
        async def run_async(state):
            return {f"{name}_hits": await step.run_async(joined(state[f"{p}_hits"] for p in step.parents))}

        def run(state):
            return {f"{name}_hits": step.run(joined(state[f"{p}_hits"] for p in step.parents))}

        return run if blocking else run_async

    def state(names):
        return TypedDict("State", {"query": str, **{f"{name}_hits": list for name in names}})

    for blocking in True, False:
        builder = StateGraph(state(steps))
        for name, step in steps.items():
            # A node that reads only its parents' channels is quicker than one that reads the whole state.
            narrow = state(step.parents)
            builder.add_node(name, node(name, step, blocking), input_schema=narrow)
        for name, step in steps.items():
            builder.add_edge(step.parents if len(step.parents) > 1 else (step.parents or [START])[0], name)
        graph = builder.compile()
        call = graph.invoke if blocking else graph.ainvoke
        yield (
            lambda call=call: call({"query": "query"}, {"recursion_limit": 100}),
            lambda result: result[f"{list(steps)[-1]}_hits"],
        )


def haystack(steps):
    from haystack import Pipeline, component

    @component
    class Work:
        def __init__(self, step):
            self.step = step
            component.set_input_types(self, **dict.fromkeys(step.parents or ["query"], Any))
            component.set_output_types(self, hits=Any)

        def run(self, **inputs):
            return {"hits": self.step.run(joined(inputs[parent] for parent in self.step.parents))}

        async def run_async(self, **inputs):
            return {"hits": await self.step.run_async(joined(inputs[parent] for parent in self.step.parents))}

    pipeline = Pipeline()
    for name, step in steps.items():
        pipeline.add_component(name, Work(step))
    for parent, name in edges(steps):
        pipeline.connect(f"{parent}.hits", f"{name}.{parent}")
    data = {name: {"query": "query"} for name, step in steps.items() if not step.parents}
    for call in lambda: pipeline.run(data), lambda: pipeline.run_async(data, concurrency_limit=32):
        yield call, lambda result: result[list(steps)[-1]]["hits"]


def hamilton(steps):
    from hamilton import ad_hoc_utils, async_driver, driver

    last = list(steps)[-1]
    for builder, define, call in (driver, "def", "{}.run"), (async_driver, "async def", "await {}.run_async"):
        # Hamilton reads its graph from the names of functions and their parameters.
        module = ad_hoc_utils.module_from_source(
            "\n".join(
                f"{define} {name}({', '.join(f'{parent}: list' for parent in step.parents)}) -> list:\n"
                f"    return {call.format(f'steps[{name!r}]')}(joined([{', '.join(step.parents)}]))"
                for name, step in steps.items()
            )
        )
        module.steps, module.joined = steps, joined
        built = builder.Builder().with_modules(module)
        graph = built.build() if builder is driver else built.build_without_init()
        yield lambda graph=graph: graph.execute([last]), lambda result: result[last]


ENGINES = {
    "Leadline": (leadline, our_hit),
    "Leadline, reading `hit.node`": (partial(leadline, labels=True), our_hit),
    "LangGraph": (langgraph, our_hit),
    "Haystack": (haystack, haystack_hit),
    "Hamilton": (hamilton, our_hit),
    "Layer by layer": (layers, our_hit),
}


async def finished(call):
    result = call()
    return await result if isawaitable(result) else result


async def measure(shape, seconds):
    """Rows of each engine's milliseconds a run. They take turns, so that a busy spell of the machine touches all."""
    modes, expected = [], None
    for engine, (build, make_hit) in ENGINES.items():
        for call, hits_of in build(shapes(make_hit)[shape]):
            ids = [hit.id for hit in hits_of(await finished(call))]
            expected = expected or ids
            assert ids and ids == expected, f"{engine} gave other hits"
            modes.append((engine, call, [], []))
    # No engine should pay for collecting another's garbage, or for scanning another's imports.
    gc.freeze()
    for _ in range(ROUNDS):
        for _, call, wall, cpu in modes:
            gc.collect()
            end, used = time.perf_counter() + seconds / ROUNDS, time.process_time()
            while (start := time.perf_counter()) < end:
                await finished(call)
                await asyncio.sleep(0)  # An engine also pays for the callbacks that it leaves on the loop.
                wall.append(time.perf_counter() - start)
            cpu.append(time.process_time() - used)
    figures = {"CPU": lambda wall, cpu: sum(cpu) / len(wall)}
    if any(step.wait for step in shapes(our_hit)[shape].values()):
        figures = {"median": lambda wall, cpu: statistics.median(wall), "fastest": lambda wall, cpu: min(wall)}
    return {
        f"{shape} ({label})": [
            1000 * min(figure(wall, cpu) for name, _, wall, cpu in modes if name == engine) for engine in ENGINES
        ]
        for label, figure in figures.items()
    }


async def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--seconds", type=float, default=1, help="for each graph in each mode of each engine")
    parser.add_argument("--graph", default="", help="time only those whose names begin so")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    print(f"| Milliseconds a run | {' | '.join(ENGINES)} |\n|---|{'--:|' * len(ENGINES)}")
    for shape in (name for name in shapes(our_hit) if name.startswith(arguments.graph)):
        for row, (ours, *others) in (await measure(shape, arguments.seconds)).items():
            cells = [f"{ours:.2f}", *(f"{ms:.2f} ({ms / ours:.1f}×)" for ms in others)]
            print(f"| {row} | {' | '.join(cells)} |")
    peers = ", ".join(f"{name} {version(name)}" for name in ("langgraph", "haystack-ai", "apache-hamilton"))
    print(f"\nPython {platform.python_version()}, {peers}; {os.cpu_count()} cores, {platform.machine()}.")


if __name__ == "__main__":
    asyncio.run(main())
