"""Places a graph in rows, after Sugiyama: rows by depth, an order with few crossings, then straight edges."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from statistics import fmean, median

from leadline.core.errors import LimitError
from leadline.flow.dag.graph import Graph

Size = tuple[float, float]
GAP = 24
ROW_GAP = 22
SWEEPS = 13
"""Passes down and up the rows. The last goes down, so that edges leave each node in order."""
MOST_BOXES = 50_000


@dataclass(eq=False)
class Box:
    """A node, or a place that an edge passes through. `x` and `y` are its centre."""

    width: float
    height: float
    x: float = 0
    y: float = 0
    above: list["Box"] = field(default_factory=list)
    below: list["Box"] = field(default_factory=list)


@dataclass
class Layout:
    nodes: dict[str, Box]
    routes: dict[tuple[str, str], list[Box]]
    """The boxes between the two ends of each edge. The first has room for its label."""
    size: Size


def lay_out(graph: Graph[str], node_size: Callable[[str], Size], label_size: Callable[[str, str], Size]) -> Layout:
    depth = _depths(graph)
    edges = [(source, target) for source in graph.order for target in graph.children[source]]
    if sum(depth[target] - depth[source] for source, target in edges) > MOST_BOXES:
        raise LimitError("The flow has too many long edges to draw as SVG. Draw it as text or as Mermaid.")
    rows: list[list[Box]] = [[] for _ in range(max(depth.values()) + 1)]
    nodes = {name: Box(*node_size(name)) for name in graph.order}
    for name, box in nodes.items():
        rows[depth[name]].append(box)
    routes = {}
    for source, target in edges:
        between = rows[depth[source] + 1 : depth[target]]
        routes[source, target] = route = [Box(*label_size(source, target)), *(Box(0, 0) for _ in between[1:])]
        for row, box in zip(between, route, strict=True):
            row.append(box)
        for upper, lower in pairwise([nodes[source], *route, nodes[target]]):
            upper.below.append(lower)
            lower.above.append(upper)
    _arrange(rows)
    _straighten(rows, routes.values())
    return Layout(nodes, routes, _frame(rows))


def _depths(graph: Graph[str]) -> dict[str, int]:
    """Nodes take the even rows, and leave the odd ones to labels. A root sinks to just above its nearest child."""
    depth: dict[str, int] = {}
    for name in graph.order:
        depth[name] = max((depth[parent] + 2 for parent in graph.parents[name]), default=0)
    for root in graph.roots:
        depth[root] = min((depth[child] - 2 for child in graph.children[root]), default=0)
    return depth


def _arrange(rows: list[list[Box]]) -> None:
    for row in rows:
        _place(row, [0] * len(row))
    for sweep in range(SWEEPS):
        down = sweep % 2 == 0
        for row in rows if down else reversed(rows):
            wanted = {box: fmean(other.x for other in (box.above if down else box.below) or [box]) for box in row}
            row.sort(key=wanted.__getitem__)
            _place(row, [wanted[box] for box in row])
    # With the order settled, each box is drawn towards both of its sides, which takes the kinks out of edges.
    for row in rows * SWEEPS:
        sides = ([median(other.x for other in side) for side in (box.above, box.below) if side] for box in row)
        _place(row, [fmean(pulls or [box.x]) for box, pulls in zip(row, sides, strict=True)])


def _straighten(rows: list[list[Box]], routes: Iterable[list[Box]]) -> None:
    """Line up the boxes of each route, if their neighbours leave room."""
    left = {b: a for row in rows for a, b in pairwise(row)}
    right = {a: b for b, a in left.items()}
    for route in routes:
        low = max((left[box].x + _apart(left[box], box) for box in route if box in left), default=-math.inf)
        high = min((right[box].x - _apart(box, right[box]) for box in route if box in right), default=math.inf)
        if low <= high:
            x = min(max(fmean(box.x for box in route), low), high)
            for box in route:
                box.x = x


def _apart(a: Box, b: Box) -> float:
    return (a.width + b.width) / 2 + GAP


def _place(row: Sequence[Box], wanted: Sequence[float]) -> None:
    """Put boxes as near as can be to where they want to be, in order and apart: an isotonic regression."""
    offsets = list(accumulate((_apart(a, b) for a, b in pairwise(row)), initial=0.0))
    pools: list[tuple[float, int]] = []
    for x, offset in zip(wanted, offsets, strict=False):
        total, count = x - offset, 1
        while pools and pools[-1][0] / pools[-1][1] > total / count:
            total, count = total + pools[-1][0], count + pools.pop()[1]
        pools.append((total, count))
    starts = (total / count for total, count in pools for _ in range(count))
    for box, start, offset in zip(row, starts, offsets, strict=False):
        box.x = start + offset


def _frame(rows: list[list[Box]]) -> Size:
    left = min(box.x - box.width / 2 for row in rows for box in row) - GAP
    top: float = GAP
    for row in rows:
        height = max((box.height for box in row), default=0)
        for box in row:
            box.x, box.y, box.height = box.x - left, top + height / 2, box.height if box.width else height
        top += height + ROW_GAP
    return max(box.x + box.width / 2 for row in rows for box in row) + GAP, top - ROW_GAP + GAP
