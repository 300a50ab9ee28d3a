"""A directed acyclic graph over any hashable nodes, checked and sorted once."""

from collections.abc import Hashable, Iterable
from graphlib import TopologicalSorter
from typing import Generic, TypeVar

N = TypeVar("N", bound=Hashable)


class Graph(Generic[N]):
    """Nodes and the edges `(source, target)` between them. Raises graphlib's `CycleError`, or `KeyError`.

    `parents` and `children` keep the order of the edges. `order` lists every node after its parents.
    """

    def __init__(self, nodes: Iterable[N], edges: Iterable[tuple[N, N]] = ()) -> None:
        self.parents: dict[N, list[N]] = {node: [] for node in nodes}
        self.children: dict[N, list[N]] = {node: [] for node in self.parents}
        sorter = TopologicalSorter(self.parents)
        for source, target in edges:
            sorter.add(target, source)
            self.children[source].append(target)
            self.parents[target].append(source)
        self.roots = [node for node, parents in self.parents.items() if not parents]
        self.sinks = [node for node, children in self.children.items() if not children]
        self.in_degrees = {node: len(parents) for node, parents in self.parents.items()}
        self.order = list(sorter.static_order())
        # One bit a node keeps the ancestry of a thousand nodes in a few kilobytes.
        self._bit = {node: 1 << index for index, node in enumerate(self.order)}
        self._ancestry = dict.fromkeys(self.order, 0)
        for node in self.order:
            for parent in self.parents[node]:
                self._ancestry[node] |= self._ancestry[parent] | self._bit[parent]

    def leads_to(self, ancestor: N, node: N) -> bool:
        """Whether a path of one or more edges goes from `ancestor` to `node`."""
        return bool(self._ancestry[node] & self._bit[ancestor])
