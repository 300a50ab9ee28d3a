"""What a node inherits from its ancestors besides hits: variables, the query and blocks."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from leadline.core.records import Hit, Record
from leadline.flow.dag.graph import Graph

Block = Callable[[Hit], bool]


class Inheritance(Record, frozen=True):
    """Never changed in place, so that nodes which add nothing share one."""

    values: Mapping[str, Any]
    writes: Mapping[str, Mapping[str, Any]] = {}
    """For each variable, the value from each writer that no descendant has overwritten. The last is in force."""
    blocks: tuple[Block, ...] = ()
    sieves: tuple[Callable[[Sequence[Hit]], Sequence[Hit]], ...] = ()
    """The ancestors' filters. Unlike blocks, they are applied only to what a node fetches for itself."""

    def extend(self, node: str, writes: Mapping[str, Any], blocks: Sequence[Block]) -> "Inheritance":
        own = {name: {node: value} for name, value in writes.items()}
        return Inheritance({**self.values, **writes}, {**self.writes, **own}, (*self.blocks, *blocks), self.sieves)

    def allowed(self, hits: Sequence[Hit]) -> Sequence[Hit]:
        for sieve in self.sieves:
            hits = sieve(hits)
        return self.sift(list(hits))[0]

    def sift(self, hits: list[Hit]) -> tuple[list[Hit], list[Hit]]:
        """The hits that may pass, and those that are blocked."""
        if not self.blocks:
            return hits, []
        allowed, blocked = list[Hit](), list[Hit]()
        for hit in hits:
            (blocked if any(block(hit) for block in self.blocks) else allowed).append(hit)
        return allowed, blocked


def merge(parents: Sequence[Inheritance], graph: Graph[str]) -> Inheritance:
    """A write beats those of its ancestors. Among unrelated writes, the one that comes by the last edge wins."""
    first = parents[0]
    if all(parent is first for parent in parents):
        return first
    writes: dict[str, dict[str, Any]] = {}
    for parent in parents:
        for name, by_writer in parent.writes.items():
            earlier = {writer: value for writer, value in writes.get(name, {}).items() if writer not in by_writer}
            writes[name] = {**earlier, **by_writer}
    values = dict(first.values)
    for name, by_writer in writes.items():
        overwritten = [writer for writer in by_writer if any(graph.leads_to(writer, other) for other in by_writer)]
        for writer in overwritten:
            del by_writer[writer]
        values[name] = next(reversed(by_writer.values()))
    blocks = dict.fromkeys(block for parent in parents for block in parent.blocks)
    sieves = dict.fromkeys(sieve for parent in parents for sieve in parent.sieves)
    return Inheritance(values, writes, tuple(blocks), tuple(sieves))
