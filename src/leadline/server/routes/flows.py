"""Listing, drawing, checking and saving flows."""

from typing import Any, Literal

from fastapi import APIRouter, Response

from leadline.core.errors import LimitError
from leadline.core.records import Record
from leadline.core.threads import run_blocking
from leadline.flow.faults import SHOWN, Fault
from leadline.flow.flow import Flow
from leadline.flow.result import SearchResult
from leadline.server.bodies import DefinitionBody, StrictJson
from leadline.server.flow_files import version_of
from leadline.server.flows import ServedFlows
from leadline.server.replies import as_json, returns
from leadline.server.service import Admin, Client, Serving

router = APIRouter(route_class=StrictJson)


class SaveBody(DefinitionBody):
    version: str | None = None
    """The `version` of the flow that this replaces, or `*` for any. Without one, the name must be new."""


class FlowSummary(Record, frozen=True):
    """`faults` are those of the flow's files as they are now. A flow that has them and is `ready` runs as it did.

    `version` changes whenever the text in service does.
    """

    name: str
    description: str
    variables: dict[str, Any]
    ready: bool
    faults: tuple[Fault, ...]
    version: str
    preset: bool


class FlowDetail(Record, frozen=True):
    """`definition` is the flow's text. `drawing` is SVG, or empty if the flow is too large to draw."""

    name: str
    description: str
    variables: dict[str, Any]
    output: str
    definition: str
    drawing: str
    version: str


@router.get("/flows", responses=returns(list[FlowSummary]))
async def list_flows(service: Serving, client: Client) -> Response:
    """The presets, and the flows in the home folder."""
    faults = service.flows.faults if client._user.admin else {}
    names = {**service.flows.flows(), **faults}
    return as_json([_summary(service.flows, name, faults.get(name, ())) for name in names])


@router.post("/flows/check", responses=returns(FlowDetail))
async def check_flow(body: DefinitionBody, service: Serving) -> Response:
    """Load a flow without running it. It needs `--allow-dynamic-flows`."""
    flow = await run_blocking(service.flows.untrusted, body.definition)
    return as_json(await run_blocking(_detail, flow.name, flow, body.definition))


@router.get("/flows/{name}", responses=returns(FlowDetail))
async def get_flow(name: str, service: Serving, client: Client) -> Response:
    """A flow's text and its drawing. A file may name any collection or document, so only admins get its text."""
    flow, is_shown = service.flows.named(name), client._user.admin or service.flows.is_preset(name)
    return as_json(await run_blocking(_detail, name, flow, service.flows.definitions[name] if is_shown else ""))


@router.put("/flows/{name}", responses=returns(FlowDetail))
async def save_flow(name: str, body: SaveBody, service: Serving, client: Admin) -> Response:
    """Write a flow to the home folder, and put it in service. It needs an admin, and `--allow-saving-flows`."""
    await run_blocking(service.flows.save, name, body.definition, body.version)
    await client._audit("save_flow", flow=name)
    return await get_flow(name, service, client)


@router.get("/flows/{name}/drawing", response_class=Response, responses=returns(None, "image/svg+xml", "text/plain"))
async def draw_flow(name: str, service: Serving, format: Literal["svg", "mermaid", "text"] = "svg") -> Response:
    """A flow as a picture."""
    drawing = await run_blocking(service.flows.named(name).draw, format)
    return Response(drawing, media_type="image/svg+xml" if format == "svg" else "text/plain")


def drawn(flow: Flow, result: SearchResult | None = None) -> str:
    """A flow that is too large to draw can still be read and run."""
    try:
        return flow.draw("svg", result=result)
    except LimitError:
        return ""


def _summary(flows: ServedFlows, name: str, faults: tuple[Fault, ...]) -> FlowSummary:
    flow, faults = flows.flows().get(name), faults[:SHOWN]
    if flow is None:
        return FlowSummary(name, "", {}, False, faults, "", False)
    version = version_of(flows.definitions.get(name, ""))
    return FlowSummary(name, flow.description, dict(flow.variables), True, faults, version, flows.is_preset(name))


def _detail(name: str, flow: Flow, definition: str) -> FlowDetail:
    return FlowDetail(
        name, flow.description, dict(flow.variables), flow.plan.output, definition, drawn(flow), version_of(definition)
    )
