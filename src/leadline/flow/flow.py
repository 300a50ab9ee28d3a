"""A retrieval pipeline: load it once, and run it for any number of queries at a time."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from leadline.core.errors import UsageError, did_you_mean
from leadline.core.records import Scope
from leadline.core.settings import Limits
from leadline.flow.fields import Loading
from leadline.flow.loading import load
from leadline.flow.parsing import read_source
from leadline.flow.plan import Plan
from leadline.flow.processor import Processor, Request
from leadline.flow.registry import Registry
from leadline.flow.result import SearchResult
from leadline.flow.runner import Run
from leadline.flow.source import Source

if TYPE_CHECKING:
    from leadline.flow.services import Services

DEFAULT_K = 10


class Flow:
    """A checked graph of processors. Make one with `Flow.load`."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan

    @classmethod
    def load(
        cls,
        source: str | PathLike[str] | Mapping[str, Any] | Source,
        *,
        processors: Mapping[str, type[Processor]] | None = None,
        limits: Limits | None = None,
        trusted: bool = True,
        models: Collection[str] = (),
    ) -> Flow:
        """Load a JSON or YAML file, or a dict. Raises `InvalidFlowError`, a `FlowError` that lists every fault.

        `processors` adds to the installed ones. A flow that is not `trusted` may name no path or URL, and no model
        outside `models`.
        """
        limits, folder = limits or Limits(), Path()
        if isinstance(source, Mapping):
            source = Source.from_data(source, limits)
        elif not isinstance(source, Source):
            path = Path(source).expanduser()
            source, folder = read_source(path, limits), path.parent
        return cls(load(source, Registry(processors), Loading(limits, folder, trusted, models)))

    @property
    def name(self) -> str:
        return self.plan.name

    @property
    def description(self) -> str:
        return self.plan.description

    @property
    def variables(self) -> Mapping[str, Any]:
        """The variables that a request may override, with their defaults."""
        return self.plan.variables

    async def run(
        self,
        query: str,
        *,
        variables: Mapping[str, Any] | None = None,
        k: int | None = None,
        scope: Scope | None = None,
        services: Services | None = None,
    ) -> SearchResult:
        """Search. Without `k` the output is not cut. Raises `FlowError` if a node with `on_error: "fail"` fails."""
        for name in variables or ():
            if name not in self.variables:
                known = f" It has {', '.join(self.variables)}." if self.variables else " Declare it under 'variables'."
                cure = did_you_mean(name, self.variables) or known
                raise UsageError(f"The flow {self.name!r} has no variable {name!r}.{cure}")
        if k is not None and k < 1:
            raise UsageError(f"k must be 1 or more, not {k}.")
        request = Request(k or DEFAULT_K, scope or Scope(), services)
        return await Run(self.plan, request, query, {**self.variables, **(variables or {})}).result(k)

    def draw(self, format: Literal["text", "mermaid", "svg"] = "text", *, result: SearchResult | None = None) -> str:
        """The flow as a picture. An SVG is coloured by the trace of `result`, if one is given."""
        from leadline.flow.drawing import mermaid, svg, terminal

        if format not in ("text", "mermaid", "svg"):
            raise UsageError(f"A flow is drawn as 'text', 'mermaid' or 'svg', not as {format!r}.")
        if format == "svg":
            return svg.svg(self.plan, result.trace if result else ())
        return mermaid.mermaid(self.plan) if format == "mermaid" else terminal.terminal(self.plan).plain

    def _repr_svg_(self) -> str:
        return self.draw("svg")

    def __repr__(self) -> str:
        return f"<Flow {self.name!r}: {', '.join(self.plan.graph.order)}>"
