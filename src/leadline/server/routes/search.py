"""Searching."""

from typing import Any

import msgspec
from fastapi import APIRouter, Response

from leadline.app.client.searching import MOST_HITS
from leadline.core.answers import Candidate
from leadline.core.errors import SearchError, UsageError
from leadline.core.records import Hit, Record
from leadline.core.threads import run_blocking
from leadline.flow.explaining.records import Explanation
from leadline.flow.flow import Flow
from leadline.flow.result import NodeTrace, SearchResult
from leadline.server.bodies import SearchBody, StrictJson
from leadline.server.replies import as_json, returns
from leadline.server.routes.flows import drawn
from leadline.server.service import Client, Serving

EXCERPT_CHARS = 240
EXCERPT_FIELDS = ("collection", "source", "title", "page", "headings")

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
    explanation: Explanation | None = None


@router.post("/search", responses=returns(Searched))
async def search(body: SearchBody, service: Serving, client: Client) -> Response:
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
    explain = body.why_not or body.explain
    async with service.searches.slot():
        result = await client.search(body.query, flow=flow, explain=explain, **options)
    if explain:
        return as_json(await run_blocking(_explained, flow, result))
    if result.recalls_failed:
        raise SearchError(f"Every recall failed. {' '.join(result.warnings)}")
    return Response(result.to_json(), media_type="application/json")


def _explained(flow: Flow, result: SearchResult) -> dict[str, Any]:
    """A passage comes through many nodes, so `stages` names it and `excerpts` describes it once."""
    excerpts = {
        hit.id: {"text": hit.text[:EXCERPT_CHARS], **{name: getattr(hit, name) for name in EXCERPT_FIELDS}}
        for hits in result.stages.values()
        for hit in hits
    }
    explanation = {"excerpts": excerpts, "output": flow.plan.output, "drawing": drawn(flow, result)}
    return {**msgspec.json.decode(result.to_json(stages=True)), **explanation}
