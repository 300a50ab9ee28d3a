"""Taking searches a few at a time.

Python runs one thread at once, so many searches together finish no sooner, and each holds a connection and its cache.
"""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from time import process_time

SLOTS = min(max(os.cpu_count() or 1, 2), 4)
"""One for each core. Much of a search holds the GIL: on two cores, four slots spent a third more CPU than two."""
LOOK_SECONDS = 0.1
IDLE_SHARE = 0.25
"""If the process uses less of a core than this, its searches are waiting on a service, and go on without a slot."""
MOST_LOOKS = 20
"""Other work may be what keeps the process busy, so no slot is held for longer than this."""


class ConcurrencyLimiter:
    def __init__(self, count: int = SLOTS) -> None:
        self._free = asyncio.Semaphore(count)

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[None]:
        await self._free.acquire()
        holding = asyncio.create_task(_while_busy())
        holding.add_done_callback(lambda _: self._free.release())
        try:
            yield
        finally:
            holding.cancel()


async def _while_busy() -> None:
    # Most searches are over before the first look. Reading this clock can cost a thread its core with the GIL in hand.
    await asyncio.sleep(LOOK_SECONDS)
    for _ in range(MOST_LOOKS - 1):
        used = process_time()
        await asyncio.sleep(LOOK_SECONDS)
        if process_time() - used < IDLE_SHARE * LOOK_SECONDS:
            return
