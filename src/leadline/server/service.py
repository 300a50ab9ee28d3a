"""What the endpoints share for as long as the server runs."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Annotated

from fastapi import Depends, Request

from leadline.app.client import AsyncLeadline
from leadline.app.uploads import Uploads
from leadline.core.errors import LeadlineError
from leadline.server.access import Access
from leadline.server.flows import ServedFlows
from leadline.server.limiter import ConcurrencyLimiter
from leadline.server.links import Links
from leadline.server.metrics import Metrics
from leadline.server.watching import keep_current


class Service:
    def __init__(
        self,
        client: AsyncLeadline,
        access: Access,
        dynamic_flows: bool,
        saving_flows: bool,
        watched: Sequence[Path] = (),
    ) -> None:
        self.client, self.settings = client, client.settings
        self.metrics = Metrics()
        self.flows = client.flows = ServedFlows(
            client.settings, dynamic=dynamic_flows, saving=saving_flows, observe=self.metrics.flow_run
        )
        self.uploads, self.links = Uploads(client), Links(client.settings, access.key)
        self.searches = ConcurrencyLimiter()
        self.warm = False
        self._watched = watched

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        chores = [asyncio.create_task(self.flows.watch()), asyncio.create_task(self._warm_up())]
        chores += (asyncio.create_task(keep_current(self.client, folder)) for folder in self._watched)
        try:
            yield
        finally:
            for chore in chores:
                chore.cancel()
            await asyncio.gather(*chores, return_exceptions=True)
            await self.uploads.close()
            await self.client.close()

    async def _warm_up(self) -> None:
        """One search loads the embedders and the vectors, so that no user waits for them."""
        try:
            warnings = (await self.client.search("ready")).warnings if await self.client.collections() else []
        except LeadlineError as error:
            warnings = [str(error)]
        finally:
            self.warm = True
        for warning in warnings:
            logging.getLogger("leadline.server").warning("%s", warning)


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Serving = Annotated[Service, Depends(_service)]
