"""What the endpoints share for as long as the server runs."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from fastapi import Depends, Request

from leadline.app.client import AsyncLeadline
from leadline.app.uploads import Uploads
from leadline.core.errors import ForbiddenError, LeadlineError
from leadline.core.threads import run_blocking
from leadline.server.access import Access
from leadline.server.authentication import Authenticator
from leadline.server.flows import ServedFlows
from leadline.server.limiter import ConcurrencyLimiter
from leadline.server.links import Links
from leadline.server.metrics import Metrics
from leadline.server.watching import keep_current

if TYPE_CHECKING:
    from leadline.server.agents.tools import ToolServer


class Service:
    """It gives out no client. An endpoint takes a `Client`, which reaches only what the request's user may."""

    def __init__(
        self,
        client: AsyncLeadline,
        access: Access,
        dynamic_flows: bool,
        saving_flows: bool,
        watched: Sequence[Path] = (),
    ) -> None:
        self._owner, self.settings, self.access = client, client.settings, access
        self.authenticator = Authenticator(client, access)
        self.metrics = Metrics()
        self.flows = client.flows = ServedFlows(
            client.settings, dynamic=dynamic_flows, saving=saving_flows, observe=self.metrics.flow_run
        )
        self.uploads, self.links = Uploads(), Links(client, access.key)
        self.searches = ConcurrencyLimiter()
        self.warm = False
        self._watched = watched
        self._tools: ToolServer | None = None

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        chores = [asyncio.create_task(self.flows.watch()), asyncio.create_task(self._warm_up())]
        chores += (asyncio.create_task(keep_current(self._owner, folder)) for folder in self._watched)
        try:
            yield
        finally:
            for chore in chores:
                chore.cancel()
            await asyncio.gather(*chores, return_exceptions=True)
            await self.uploads.close()
            await self._owner.close()

    async def check_stores(self) -> None:
        await self._owner.collections()
        await run_blocking(lambda: self._owner._state.users.any())

    async def tools(self) -> "ToolServer":
        """The MCP SDK takes a second to import, which a server without agents is spared."""
        if self._tools is None:
            module = await run_blocking(import_module, "leadline.server.agents.tools")
            self._tools = self._tools or module.ToolServer(self.flows)
        return self._tools

    async def _warm_up(self) -> None:
        """One search loads the embedders and the vectors, so that no user waits for them."""
        try:
            warnings = (await self._owner.search("ready")).warnings if await self._owner.collections() else []
        except LeadlineError as error:
            warnings = [str(error)]
        finally:
            self.warm = True
        for warning in warnings:
            logging.getLogger("leadline.server").warning("%s", warning)


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


async def _client(request: Request) -> AsyncLeadline:
    client: AsyncLeadline = request.scope["caller"]
    return client


async def _admin(request: Request) -> AsyncLeadline:
    if not (client := await _client(request))._user.admin:
        raise ForbiddenError("Only an admin may do this.")
    return client


Serving = Annotated[Service, Depends(_service)]
Client = Annotated[AsyncLeadline, Depends(_client)]
Admin = Annotated[AsyncLeadline, Depends(_admin)]
