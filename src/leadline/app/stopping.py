"""Stopping work that another process may have."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from leadline.core.errors import StoreError
from leadline.core.threads import run_blocking
from leadline.state.opening import State

POLL_SECONDS = 0.5


@contextmanager
def stopped_on_request(state: State, name: str, stop: Callable[[], object]) -> Iterator[asyncio.Task[None]]:
    """During the block, `stop` is called if any process asks for that. The task is then done."""

    async def watch() -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            with suppress(StoreError):  # The work goes on without the database.
                if await run_blocking(lambda: state.stops.take(name)):
                    stop()
                    return

    watching = asyncio.create_task(watch())
    try:
        yield watching
    finally:
        watching.cancel()
