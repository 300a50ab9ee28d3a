"""MCP over HTTP. It keeps no session, so any worker can take any request."""

from typing import TYPE_CHECKING

from fastapi import APIRouter, Response
from starlette.types import Receive, Scope, Send

from leadline.app.client import AsyncLeadline
from leadline.server.service import Client, Serving

if TYPE_CHECKING:
    from leadline.server.agents.tools import ToolServer

router = APIRouter()


class _Exchange(Response):
    """Leaves the request to the SDK, which reads its body and answers it."""

    def __init__(self, server: "ToolServer", client: AsyncLeadline) -> None:
        super().__init__()
        self._server, self._client = server, client

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._server.answer(self._client, scope, receive, send)


@router.post("/mcp", include_in_schema=False)
async def mcp(service: Serving, client: Client) -> Response:
    return _Exchange(await service.tools(), client)
