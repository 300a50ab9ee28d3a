"""Taking searches a few at a time.

Python runs one thread at once, so many searches together finish no sooner, and each holds a connection and its cache.
"""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

HOLD_SECONDS = 0.25
"""A search that takes longer is most likely waiting on a service, so it goes on without its lane."""


class Lanes:
    def __init__(self, count: int = 2 * (os.cpu_count() or 1)) -> None:
        self._free = asyncio.Semaphore(count)

    @asynccontextmanager
    async def taken(self) -> AsyncIterator[None]:
        await self._free.acquire()
        held = [self._free]

        def leave() -> None:
            if held:
                held.pop().release()

        overdue = asyncio.get_running_loop().call_later(HOLD_SECONDS, leave)
        try:
            yield
        finally:
            overdue.cancel()
            leave()
