"""What lies outside `/v1`: the page, uploaded files, probes and metrics."""

from pathlib import Path

from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse, PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST

from leadline.core.errors import LeadlineError, NotFoundError
from leadline.core.records import Record
from leadline.server.failures import Refusal
from leadline.server.replies import as_json, returns
from leadline.server.service import Admin, Serving

PAGE = Path(__file__).parents[1] / "page"
# Stated here, since Python would ask the Windows registry, where scripts are often plain text.
MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_ASSETS = {file.relative_to(PAGE).as_posix(): file for file in PAGE.rglob("*") if file.suffix in MEDIA_TYPES}

router = APIRouter()


class Probe(Record, frozen=True):
    status: str


@router.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
async def page() -> Response:
    return await asset("index.html")


@router.get("/page/{name:path}", include_in_schema=False)
async def asset(name: str) -> Response:
    if name not in _ASSETS:
        raise NotFoundError(f"The page has no file {name!r}.")
    return FileResponse(_ASSETS[name], media_type=MEDIA_TYPES[_ASSETS[name].suffix])


@router.get("/files/{ticket}/{path:path}", include_in_schema=False)
async def uploaded_file(ticket: str, path: str, request: Request, service: Serving) -> Response:
    """Only a PDF is shown. Anything else is saved, since it might be a page with scripts."""
    try:
        file, headers = await service.links.file(ticket, path), {"Cache-Control": "no-store"}
    except NotFoundError as error:
        if "text/html" not in request.headers.get("accept", ""):
            raise
        return PlainTextResponse(f"{error}\n此链接已过期，或文件已被删除。请回到页面重新打开。", 404)
    if file.suffix.lower() != ".pdf":
        return FileResponse(file, 200, headers, "application/octet-stream", filename=file.name)
    headers["Content-Security-Policy"] = "frame-ancestors 'none'"  # The page's own policy would bar the viewer.
    return FileResponse(file, 200, headers, "application/pdf", filename=file.name, content_disposition_type="inline")


@router.head("/healthz", include_in_schema=False)
@router.get("/healthz", responses=returns(Probe))
async def health() -> Response:
    """The process is alive."""
    return as_json(Probe("ok"))


@router.head("/readyz", include_in_schema=False)
@router.get("/readyz", responses=returns(Probe))
async def readiness(service: Serving) -> Response:
    """The first search has been made, and the store answers."""
    if not service.warm:
        raise Refusal(503, "not_ready", "The server is loading its models.", {"Retry-After": "1"})
    try:
        await service.check_stores()
    except LeadlineError:
        # The cause names a path or an address, and this endpoint needs no key.
        raise Refusal(503, "not_ready", "The store does not answer. /v1/collections says why.") from None
    return as_json(Probe("ready"))


@router.get("/metrics", response_class=Response, responses=returns(None, "text/plain"))
async def metrics(service: Serving, _: Admin) -> Response:
    """Prometheus metrics. Only for admins."""
    return Response(service.metrics.scraped(), media_type=CONTENT_TYPE_LATEST)
