"""The settings of a flow that its processors offer for tuning, and the flow with other values for them."""

import math
from collections.abc import Iterator, Mapping
from copy import deepcopy
from pathlib import Path
from typing import Any, NamedTuple

from leadline.core.settings import Limits
from leadline.flow.flow import Flow
from leadline.flow.plan import Plan
from leadline.flow.source import Source
from leadline.flow.tunable import Tunable


class Setting(NamedTuple):
    """`path` leads to it within the node's `processor_conf`. `values` include the `current` and the `default` one."""

    node: str
    path: tuple[str, ...]
    current: Any
    default: Any
    values: tuple[Any, ...]

    @property
    def name(self) -> str:
        return ".".join((self.node, *self.path))

    @property
    def is_ordered(self) -> bool:
        """Whether its values are numbers. None then stands for no limit, and comes last."""
        return all(value is None or type(value) in (int, float) for value in self.values)

    @property
    def counts_work(self) -> bool:
        """Whole numbers are taken to count what a node fetches or reads, so that less of them is faster."""
        return all(value is None or type(value) is int for value in self.values)


Choice = tuple[Any, ...]
"""A value for each setting."""


def tunable_settings(plan: Plan) -> list[Setting]:
    settings = []
    for setting in _declared(plan):
        values: list[Any] = []
        for value in (*setting.values, setting.current, setting.default):
            values += [value] * (value not in values)
        if setting._replace(values=tuple(values)).is_ordered:
            values.sort(key=lambda value: math.inf if value is None else value)
        settings.append(setting._replace(values=tuple(values)))
    return [setting for setting in settings if len(setting.values) > 1]


def _declared(plan: Plan) -> Iterator[Setting]:
    for name, node in plan.nodes.items():
        for key, field in type(node.processor).model_fields.items():
            for values in (each.values for each in field.metadata if isinstance(each, Tunable)):
                current, path = node.processor.model_dump(mode="json", include={key})[key], (field.alias or key,)
                if not isinstance(current, dict):
                    default = current if field.is_required() or field.default_factory else field.default
                    yield Setting(name, path, current, default, values)
                elif len(parents := plan.graph.parents[name]) > 1:
                    yield from (Setting(name, (*path, each), current.get(each, 1), 1, values) for each in parents)


def definition(plan: Plan, settings: list[Setting], choice: Choice) -> dict[str, Any]:
    """The flow as it was written, but for the values that differ."""
    data = deepcopy(dict(plan.data))
    nodes = {node["name"]: node for node in data["nodes"]}
    for setting, value in zip(settings, choice, strict=True):
        if value != setting.current:
            place = nodes[setting.node]
            for key in ("processor_conf", *setting.path[:-1]):
                place[key] = place.get(key) or {}
                place = place[key]
            place[setting.path[-1]] = value
    return data


def loaded(plan: Plan, data: Mapping[str, Any], limits: Limits, folder: Path | None = None) -> Flow:
    """Other data for a flow, with the same processors, as if it were a file in `folder` or beside the flow's own."""
    source = Source.from_data(data, limits)
    source.file = str((folder or plan.folder) / "flow.json")
    processors = {node.processor_name: type(node.processor) for node in plan.nodes.values()}
    return Flow.load(source, processors=processors, limits=limits)
