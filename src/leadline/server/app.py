"""The ASGI application, put together."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from leadline.app.client import AsyncLeadline
from leadline.core.errors import LeadlineError
from leadline.server import failures, replies
from leadline.server.access import PROBES, Access
from leadline.server.middleware import RequestMiddleware
from leadline.server.routes import about, agents, audit, flows, library, marks, research, search, site
from leadline.server.service import Service


class Application(FastAPI):
    """Serves a client, and closes it at shutdown. Raises `InvalidFlowError` if a static flow is broken."""

    def __init__(
        self,
        client: AsyncLeadline,
        access: Access,
        *,
        dynamic_flows: bool = False,
        saving_flows: bool = False,
        watched: Sequence[Path] = (),
    ) -> None:
        service = Service(client, access, dynamic_flows, saving_flows, watched)
        super().__init__(
            title="Leadline",
            summary="Deep research over your own documents, with a citation for every claim.",
            version=about.VERSION,
            lifespan=lambda _: service.running(),
            generate_unique_id_function=lambda route: route.name,
            exception_handlers=dict.fromkeys((LeadlineError, HTTPException, RequestValidationError), failures.handle),
            redirect_slashes=False,
            docs_url=None,  # Both viewers would load their scripts from a CDN.
            redoc_url=None,
            telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        )
        self.state.service = service
        self.add_middleware(RequestMiddleware, service)
        for resource in search, flows, marks, research, library, audit, about:
            self.include_router(resource.router, prefix="/v1")
        self.include_router(agents.router)
        self.include_router(site.router)

    def openapi(self) -> dict[str, Any]:
        document = super().openapi()
        document["components"]["schemas"].update(replies.schemas)
        if self.state.service.authenticator.is_needed:
            document["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
            document["security"] = [{"key": []}]
            for probe in PROBES:
                document["paths"][probe]["get"]["security"] = []
        return document
