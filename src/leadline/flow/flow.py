"""A retrieval pipeline: load it once, and run it for any number of queries at a time."""

from __future__ import annotations

import gc
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from leadline.core.errors import UsageError, did_you_mean
from leadline.core.records import Scope
from leadline.core.settings import Limits
from leadline.core.threads import run_blocking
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
        limits = limits or Limits()
        with _collecting_no_garbage():
            if isinstance(source, Mapping):
                source = Source.from_data(source, limits)
            elif not isinstance(source, Source):
                source = read_source(Path(source).expanduser(), limits)
            folder = Path(source.file or "").parent
            return cls(load(source, Registry(processors), Loading(limits, folder, trusted, models)))

    @property
    def name(self) -> str:
        """What results call the flow."""
        return self.plan.name

    @property
    def description(self) -> str:
        """What the flow's file says that it does."""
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
        explain: bool | str = False,
    ) -> SearchResult:
        """Search. Without `k` the output is not cut. Raises `FlowError` if a node with `on_error: "fail"` fails.

        With `explain` the result has an `explanation`. A string is a hit's id or a source for that to follow.
        """
        for name in variables or ():
            if name not in self.variables:
                known = f" It has {', '.join(self.variables)}." if self.variables else " Declare it under 'variables'."
                cure = did_you_mean(name, self.variables) or known
                raise UsageError(f"The flow {self.name!r} has no variable {name!r}.{cure}")
        if k is not None and k < 1:
            raise UsageError(f"k must be 1 or more, not {k}.")
        if isinstance(explain, str) and not explain.strip():
            raise UsageError("Name the document or the hit to explain.")
        request = Request(k or DEFAULT_K, scope or Scope(), services)
        run = self._start(request, query, {**self.variables, **(variables or {})})
        result = await run.result(k)
        if not explain:
            return result
        from leadline.flow.explaining.explanation import explanation

        sought = explain if isinstance(explain, str) else None
        return result.replace(explanation=await run_blocking(explanation, run, result.hits, sought))

    def draw(self, format: Literal["text", "mermaid", "svg"] = "text", *, result: SearchResult | None = None) -> str:
        """The flow as a picture. An SVG is coloured by the trace of `result`, if one is given."""
        from leadline.flow.drawing import mermaid, svg, terminal

        if format not in ("text", "mermaid", "svg"):
            raise UsageError(f"A flow is drawn as 'text', 'mermaid' or 'svg', not as {format!r}.")
        if format == "svg":
            return svg.svg(self.plan, result.trace if result else ())
        return mermaid.mermaid(self.plan) if format == "mermaid" else terminal.terminal(self.plan).plain

    def _start(self, request: Request, query: str, variables: Mapping[str, Any]) -> Run:
        return Run(self.plan, request, query, variables)

    def _repr_svg_(self) -> str:
        return self.draw("svg")

    def __repr__(self) -> str:
        return f"<Flow {self.name!r}: {', '.join(self.plan.graph.order)}>"


@contextmanager
def _collecting_no_garbage() -> Iterator[None]:
    """Loading keeps nearly all that it makes, and the collector would spend a third of the time looking at it."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
