"""Searching, and the flows that do it."""

from typing import Any, Literal

import msgspec
from fastapi import APIRouter, Response

from leadline.app.client.searching import MOST_HITS
from leadline.core.answers import Candidate
from leadline.core.errors import SearchError, UsageError
from leadline.core.records import Hit, Record
from leadline.core.threads import run_blocking
from leadline.flow.faults import SHOWN, Fault
from leadline.flow.flow import Flow
from leadline.flow.result import NodeTrace, SearchResult
from leadline.server.bodies import DefinitionBody, SearchBody, StrictJson
from leadline.server.flows import ServedFlows
from leadline.server.replies import as_json, returns
from leadline.server.service import Serving

EXCERPT_CHARS = 240

router = APIRouter(route_class=StrictJson)


class Searched(Record, frozen=True):
    """What a search answers with. The fields from `stages` on come only with `explain`."""

    query: str
    flow: str
    hits: list[Hit]
    answers: list[Candidate]
    degraded: bool
    warnings: list[str]
    trace: list[NodeTrace]
    variables: dict[str, Any]
    stages: dict[str, list[dict[str, Any]]] | None = None
    excerpts: dict[str, dict[str, Any]] | None = None
    output: str | None = None
    drawing: str | None = None


class FlowSummary(Record, frozen=True):
    """`faults` are those of the flow's file as it is now. A flow that has them and is `ready` runs as it was before."""

    name: str
    description: str
    variables: dict[str, Any]
    ready: bool
    faults: tuple[Fault, ...]


class FlowDetail(Record, frozen=True):
    """`definition` is the flow's text, and `drawing` is SVG."""

    name: str
    description: str
    variables: dict[str, Any]
    output: str
    definition: str
    drawing: str


@router.post("/search", responses=returns(Searched))
async def search(body: SearchBody, service: Serving) -> Response:
    """The best passages for a query, with the trace of the flow that found them."""
    if body.definition is not None and body.flow is not None:
        raise UsageError("Give `flow` or `definition`, not both.")
    k = MOST_HITS if body.exhaustive else body.k
    if body.definition is not None:
        flow = await run_blocking(service.flows.untrusted, body.definition, k=k)
    elif isinstance(body.flow, dict):
        flow = await run_blocking(service.flows.untrusted, body.flow, k=k)
    else:
        flow = service.flows.named("hybrid" if body.flow is None else body.flow)
    given = {"collections", "where", "within", "k", "exhaustive", "syntax", "variables"}
    options = body.model_dump(include=given, exclude_none=True)
    async with service.searches.slot():
        result = await service.client.search(body.query, flow=flow, **options)
    if body.explain:
        return as_json(await run_blocking(_explained, flow, result))
    if result.recalls_failed:
        raise SearchError(f"Every recall failed. {' '.join(result.warnings)}")
    return Response(result.to_json(), media_type="application/json")


@router.get("/flows", responses=returns(list[FlowSummary]))
async def list_flows(service: Serving) -> Response:
    """The presets, and the flows in the home folder."""
    return as_json([_summary(service.flows, name) for name in {**service.flows.flows(), **service.flows.faults}])


@router.post("/flows/check", responses=returns(FlowDetail))
async def check_flow(body: DefinitionBody, service: Serving) -> Response:
    """Load a flow without running it. It needs `--allow-dynamic-flows`."""
    flow = await run_blocking(service.flows.untrusted, body.definition)
    return as_json(await run_blocking(_detail, flow.name, flow, body.definition))


@router.get("/flows/{name}", responses=returns(FlowDetail))
async def get_flow(name: str, service: Serving) -> Response:
    """A flow's text and its drawing."""
    return as_json(await run_blocking(_detail, name, service.flows.named(name), service.flows.definitions[name]))


@router.get("/flows/{name}/drawing", response_class=Response, responses=returns(None, "image/svg+xml", "text/plain"))
async def draw_flow(name: str, service: Serving, format: Literal["svg", "mermaid", "text"] = "svg") -> Response:
    """A flow as a picture."""
    drawing = await run_blocking(service.flows.named(name).draw, format)
    return Response(drawing, media_type="image/svg+xml" if format == "svg" else "text/plain")


def _summary(flows: ServedFlows, name: str) -> FlowSummary:
    flow, faults = flows.flows().get(name), flows.faults.get(name, ())[:SHOWN]
    if flow is None:
        return FlowSummary(name, "", {}, False, faults)
    return FlowSummary(name, flow.description, dict(flow.variables), True, faults)


def _detail(name: str, flow: Flow, definition: str) -> FlowDetail:
    return FlowDetail(name, flow.description, dict(flow.variables), flow.plan.output, definition, flow.draw("svg"))


def _explained(flow: Flow, result: SearchResult) -> dict[str, Any]:
    """A passage comes through many nodes, so `stages` names it and `excerpts` describes it once."""
    excerpts = {
        hit.id: {"source": hit.source, "page": hit.page, "headings": hit.headings, "text": hit.text[:EXCERPT_CHARS]}
        for hits in result.stages.values()
        for hit in hits
    }
    explanation = {"excerpts": excerpts, "output": flow.plan.output, "drawing": flow.draw("svg", result=result)}
    return {**msgspec.json.decode(result.to_json(stages=True)), **explanation}
