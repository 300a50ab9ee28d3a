"""A directed acyclic graph over any hashable nodes, checked and sorted once."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Generic, TypeVar

N = TypeVar("N", bound=Hashable)


class CycleError(ValueError):
    """The edges form a cycle. `path` goes round it, and ends where it starts."""

    def __init__(self, path: Sequence[Hashable]) -> None:
        super().__init__(" → ".join(map(str, path)))
        self.path = tuple(path)


class Graph(Generic[N]):
    """Nodes and the edges `(source, target)` between them. Raises `CycleError`, or `KeyError` for an unknown node.

    `parents` and `children` keep the order of the edges. `order` lists every node after its parents.
    """

    def __init__(self, nodes: Iterable[N], edges: Iterable[tuple[N, N]] = ()) -> None:
        self.parents: dict[N, list[N]] = {node: [] for node in nodes}
        self.children: dict[N, list[N]] = {node: [] for node in self.parents}
        for source, target in edges:
            self.children[source].append(target)
            self.parents[target].append(source)
        self.roots = [node for node, parents in self.parents.items() if not parents]
        self.sinks = [node for node, children in self.children.items() if not children]
        self.in_degrees = {node: len(parents) for node, parents in self.parents.items()}
        self.order = self._sort()
        # One bit a node keeps the ancestry of a thousand nodes in a few kilobytes.
        self._bit = {node: 1 << index for index, node in enumerate(self.order)}
        self._ancestry = dict.fromkeys(self.order, 0)
        for node in self.order:
            for parent in self.parents[node]:
                self._ancestry[node] |= self._ancestry[parent] | self._bit[parent]

    def leads_to(self, ancestor: N, node: N) -> bool:
        """Whether a path of one or more edges goes from `ancestor` to `node`."""
        return bool(self._ancestry[node] & self._bit[ancestor])

    def _sort(self) -> list[N]:
        waiting = self.in_degrees.copy()
        order = self.roots.copy()
        for node in order:
            for child in self.children[node]:
                waiting[child] -= 1
                if not waiting[child]:
                    order.append(child)
        if len(order) < len(waiting):
            raise CycleError(self._cycle([node for node, count in waiting.items() if count]))
        return order

    def _cycle(self, stuck: list[N]) -> list[N]:
        # Every stuck node has a stuck parent, so a walk against the edges must come round.
        position = {node: index for index, node in enumerate(stuck)}
        walked: dict[N, int] = {}
        node = stuck[0]
        while node not in walked:
            walked[node] = len(walked)
            node = next(parent for parent in self.parents[node] if parent in position)
        ring = list(walked)[walked[node] :][::-1]
        first = ring.index(min(ring, key=position.__getitem__))
        return ring[first:] + ring[: first + 1]
