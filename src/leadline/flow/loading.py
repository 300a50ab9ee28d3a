"""From a source to a plan. Every check runs whatever the others found, unless its fault would be a mere echo."""

from collections.abc import Collection, Iterable, Iterator
from graphlib import CycleError
from inspect import iscoroutinefunction
from itertools import pairwise
from pathlib import Path
from typing import Any

from pydantic import BaseModel, RootModel

from leadline.core.errors import FlowError, RuleError, did_you_mean
from leadline.flow.dag.graph import Graph
from leadline.flow.faults import InvalidFlowError
from leadline.flow.fields import Loading
from leadline.flow.plan import Node, Plan
from leadline.flow.processor import Processor, Recall
from leadline.flow.registry import Registry
from leadline.flow.rules.rule import BUILT_IN_NAMES, Rule
from leadline.flow.source import Address, Source
from leadline.flow.spec import FlowSpec, NodeSpec
from leadline.flow.validation import validate

Edge = tuple[str, str]
_PLAIN = {str, bool, int, float, type(None)}


def load(source: Source, registry: Registry, loading: Loading) -> Plan:
    """Raises `InvalidFlowError` with all the faults."""
    if not isinstance(source.data, dict):
        source.give_up('A flow is an object, such as {"nodes": [{"name": "find", "processor": "keyword"}]}.')
    nodes, most = source.get(("nodes",)), loading.limits.flow_nodes
    if isinstance(nodes, list) and len(nodes) > most:
        source.give_up(f"The flow has {len(nodes):,} nodes, more than {most:,} (limits.flow_nodes).")
    return _Loader(source, registry, loading).plan()


class _Loader:
    def __init__(self, source: Source, registry: Registry, loading: Loading) -> None:
        self.source, self.registry, self.loading = source, registry, loading
        self.nodes: dict[str, Address] = {}
        self.processors: dict[str, Processor] = {}
        self.edges: dict[Edge, Address] = {}
        self.conditions: dict[Edge, Rule] = {}
        self.rules: list[tuple[Source, Address, Rule, str, bool]] = []
        """Where each rule is, its node, and whether it is judged after that node has run."""
        self.unloaded: list[Any] = []
        """The data of the files that nodes with faults include."""
        self.named_parents: dict[str, list[str]] = {}
        self.whole = True
        """Whether the graph is as its writer meant, so that faults in its shape are worth reporting."""

    def plan(self) -> Plan:
        misplaced = {
            key: " It belongs in 'processor_conf'."
            for address in self._objects("nodes")
            for key in self._settings(address)
            if key not in NodeSpec.model_fields
        }
        spec = validate(FlowSpec, self.source, (), self.loading, misplaced)
        for address in self._objects("nodes"):
            self._node(address)
        for address in self._objects("edges"):
            self._edge(address)
        if self.loading.has_too_many_rules:
            self.source.give_up(
                f"The flow's rules and patterns come to more than {self.loading.limits.compiled_chars:,} characters "
                "(limits.compiled_chars). Rules that differ only in their strings and numbers count once.",
                code="flow_too_large",
            )
        graph = self._graph()
        output = self._output(graph)
        self._check_names(graph)
        if graph and self.whole:
            self._check_parents(graph)
        if self.source.faults or not (spec and graph and output):
            raise InvalidFlowError(self.source.faults)
        return Plan(
            name=spec.name or Path(self.source.file or "flow").stem,
            description=spec.description,
            variables=spec.variables,
            timeout=spec.timeout,
            default_timeout=self.loading.limits.flow_seconds + sum(node.timeout or 0 for node in spec.nodes),
            graph=graph,
            nodes={node.name: self._build(node, graph) for node in spec.nodes},
            output=output,
            models=frozenset(self.loading.named_models),
            data=self.source.data,
            folder=self.loading.folder,
        )

    def _objects(self, key: str) -> list[Address]:
        items = self.source.get((key,)) or []
        found = [(key, i) for i, item in enumerate(items) if isinstance(item, dict)] if isinstance(items, list) else []
        self.whole &= isinstance(items, list) and len(found) == len(items)
        return list(found)

    def _text(self, *address: str | int) -> str:
        value = self.source.get(address)
        return value if isinstance(value, str) else ""

    def _settings(self, node: Address) -> Collection[str]:
        try:
            return self.registry.load(self._text(*node, "processor")).model_fields
        except FlowError:
            return ()

    def _node(self, address: Address) -> None:
        name, key = self._text(*address, "name"), self._text(*address, "processor")
        if name in self.nodes:
            self.source.fault(
                (*address, "name"), f"The name {name!r} is repeated. Give each node its own.", code="repeated"
            )
        self.whole &= bool(name) and name not in self.nodes
        if name:
            self.nodes.setdefault(name, address)
        conf = (*address, "processor_conf")
        if not key or not isinstance(self.source.get(conf) or {}, dict):
            return
        try:
            kind = self.registry.load(key)
        except FlowError as error:
            self.source.fault((*address, "processor"), str(error), code="unknown_processor")
            return
        self.loading.included.clear()
        self.loading.named_parents.clear()
        outside = dict.fromkeys(("timeout", "on_error"), " It belongs on the node, beside 'processor'.")
        try:
            processor = validate(kind, self.source, conf, self.loading, outside)
        except Exception as error:  # A plug-in's validator can raise anything.
            self.source.fault(
                conf,
                f"The processor {key!r} refuses its settings. {type(error).__name__}: {error}",
                code="refused_settings",
            )
            return
        if processor is None:
            self.unloaded += [source.data for source, _ in self.loading.included]
            return
        self.processors[name] = processor
        self.named_parents[name] = self.loading.named_parents.copy()
        for variable in processor.declared():
            self._check_variable(variable, conf)
        places = [(self.source, conf, processor), *((source, (), model) for source, model in self.loading.included)]
        for source, base, model in places:
            self.rules += [(source, where, rule, name, False) for where, rule in _rules(model, base)]

    def _edge(self, address: Address) -> None:
        edge = source, target = self._text(*address, "source"), self._text(*address, "target")
        known = [self._is_node((*address, "source")), self._is_node((*address, "target"))]
        self.whole &= all(known)
        if edge in self.edges:
            cure = "Keep one, and join their conditions with '||'."
            self.source.fault(address, f"The edge from {source!r} to {target!r} is repeated. {cure}", code="repeated")
        elif all(known):
            self.edges[edge] = address
        where = (*address, "condition")
        if self._text(*where).strip():
            try:
                self.conditions[edge] = self.loading.compile(self._text(*where))
            except RuleError as error:
                self.source.fault(where, str(error), column=error.column, code="rule")
            else:
                self.rules.append((self.source, where, self.conditions[edge], source, True))

    def _is_node(self, address: Address) -> bool:
        name = self._text(*address)
        if name and self.nodes and name not in self.nodes:
            cure = self._is_worth_a_cure() and (
                did_you_mean(name, self.nodes) or f" The nodes are {_some(self.nodes)}."
            )
            self.source.fault(address, f"Unknown node {name!r}.{cure or ''}", code="unknown_node")
        return name in self.nodes

    def _is_worth_a_cure(self) -> bool:
        """Finding a near name among a thousand takes milliseconds, which thousands of faults would multiply."""
        return len(self.source.faults) < 100

    def _graph(self) -> Graph[str] | None:
        try:
            return Graph(self.nodes, self.edges)
        except CycleError as cycle:
            ring = cycle.args[1]
            last = max(self.edges[edge] for edge in pairwise(ring))
            self.source.fault(
                (*last, "target"), f"The edges form a cycle: {' → '.join(ring)}. Remove one of them.", code="cycle"
            )
            return None

    def _output(self, graph: Graph[str] | None) -> str | None:
        if self._is_node(("output",)):
            return self._text("output")
        if not graph or not graph.sinks or not self.whole or self.source.get(("output",)) is not None:
            return None
        if len(graph.sinks) > 1:
            cure = f'Join them with edges, or choose one with "output": "{graph.sinks[-1]}".'
            message = f"Several nodes have no outgoing edge: {_some(graph.sinks)}. {cure}"
            self.source.fault((*self.nodes[graph.sinks[0]], "name"), message, code="several_outputs")
        return graph.sinks[0]

    def _check_variable(self, name: str, address: Address) -> None:
        if name in BUILT_IN_NAMES:
            self.source.fault(
                address, f"{name!r} is built in. Give the variable another name.", key=True, code="variable_name"
            )
        elif not name.isidentifier():
            cure = "Use letters, digits and '_' only."
            self.source.fault(
                address, f"A rule could not name the variable {name!r}. {cure}", key=True, code="variable_name"
            )

    def _check_names(self, graph: Graph[str] | None) -> None:
        given = self.source.get(("variables",))
        given = given if isinstance(given, dict) else {}
        for variable in given:
            self._check_variable(variable, ("variables", variable))
        setters = {name: names for name, processor in self.processors.items() if (names := processor.declared())}
        # A node that failed to load may have meant to set any name that its settings mention.
        unloaded = [address for name, address in self.nodes.items() if name not in self.processors]
        doubtful = str([*map(self.source.get, unloaded), *self.unloaded])
        for source, address, rule, node, after in self.rules:
            if not self._is_worth_a_cure():
                return
            seen = set(given)
            for setter, names in setters.items():
                unsure = not graph or not self.whole
                if unsure or (after and setter == node) or (graph and graph.leads_to(setter, node)):
                    seen.update(names)
            for name, column, cure in rule.unknown_names(seen):
                if stranger := next((setter for setter, names in setters.items() if name in names), None):
                    cure = f" It is set by {stranger!r}, but a rule sees only what its ancestors have set."
                if repr(name) not in doubtful:
                    cure = cure or " Put a string in quotes, and declare a variable under 'variables'."
                    source.fault(address, f"Unknown name {name!r}.{cure}", column=column, code="unknown_name")
        for source in {id(source): source for source, *_ in self.rules if source is not self.source}.values():
            self.source.faults += source.faults

    def _check_parents(self, graph: Graph[str]) -> None:
        for node, names in self.named_parents.items():
            conf, parents = (*self.nodes[node], "processor_conf"), graph.parents[node]
            for name in names:
                if name not in parents and self._is_worth_a_cure():
                    parts = _parts(self.source.get(conf), conf)
                    where = next((where for where, part in parts if name in (where[-1], part)), conf)
                    cure = did_you_mean(name, parents) or f" Its parents are {_some(parents) or 'none'}."
                    self.source.fault(
                        where, f"{name!r} is not a parent of {node!r}.{cure}", key=where[-1] == name, code="not_parent"
                    )

    def _build(self, spec: NodeSpec, graph: Graph[str]) -> Node:
        processor, children = self.processors[spec.name], graph.children[spec.name]
        return Node(
            name=spec.name,
            processor_name=spec.processor,
            processor=processor,
            timeout=spec.timeout,
            on_error=spec.on_error,
            declared=processor.declared(),
            recall=isinstance(processor, Recall),
            threaded=not processor.instant and not iscoroutinefunction(processor.process),
            children=tuple(children),
            conditions={child: rule for child in children if (rule := self.conditions.get((spec.name, child)))},
        )


def _rules(value: Any, address: Address) -> Iterator[tuple[Address, Rule]]:
    """Every rule inside a processor's settings."""
    if isinstance(value, Rule):
        yield address, value
    elif isinstance(value, RootModel):
        yield from _rules(value.root, address)
    else:
        for key, child in _members(value):
            if type(child) not in _PLAIN:
                yield from _rules(child, (*address, key))


def _parts(value: Any, address: Address) -> Iterator[tuple[Address, Any]]:
    """A value and everything inside it."""
    yield address, value
    for key, child in _members(value):
        yield from _parts(child, (*address, key))


def _members(value: Any) -> Iterable[tuple[Any, Any]]:
    if isinstance(value, (list, tuple)):
        return enumerate(value)
    if isinstance(value, dict):
        return value.items()
    return vars(value).items() if isinstance(value, BaseModel) else ()


def _some(names: Collection[str], most: int = 8) -> str:
    return ", ".join(map(repr, list(names)[:most])) + (f" and {len(names) - most} more" if len(names) > most else "")
