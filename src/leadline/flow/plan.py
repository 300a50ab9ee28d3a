"""A flow that has passed every check, in the form that the runner and the drawings read."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from leadline.flow.dag.graph import Graph
from leadline.flow.processor import Processor
from leadline.flow.rules.rule import Rule
from leadline.flow.spec import OnError


@dataclass(frozen=True, slots=True)
class Node:
    name: str
    processor_name: str
    processor: Processor
    timeout: float | None
    on_error: OnError
    declared: Collection[str]
    recall: bool
    threaded: bool
    """Whether `process` blocks, and so runs on the pool."""
    children: tuple[str, ...]
    conditions: Mapping[str, Rule]
    """The rule on the edge to each child that has one."""


@dataclass(frozen=True)
class Plan:
    name: str
    description: str
    variables: Mapping[str, Any]
    timeout: float | None
    default_timeout: float
    """Applies if the flow has no `timeout`."""
    graph: Graph[str]
    nodes: Mapping[str, Node]
    output: str
    models: frozenset[str]
    """The models that its nodes name."""
    data: Mapping[str, Any]
    """The flow as it was written."""
    folder: Path
    """Where its relative paths start."""

    @cached_property
    def recalls(self) -> list[Node]:
        """Those that search, as an instant one does not."""
        return [node for node in self.nodes.values() if node.recall and not node.processor.instant]

    @cached_property
    def labelling(self) -> frozenset[str]:
        """The nodes that have a child which reads `hit.node`."""
        readers = (name for name, node in self.nodes.items() if node.processor.reads_node)
        return frozenset(parent for name in readers for parent in self.graph.parents[name])
