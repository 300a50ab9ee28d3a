"""Records as replies: whole, or as server-sent events, and their place in the OpenAPI document.

With `stream`, the reply is server-sent events, each named by its `type`. A request that cannot start gets an ordinary
error status, and one that fails later ends with an `error` event. A client that disconnects cancels its search, its
upload, or a run that is not detached.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from math import inf
from typing import Any

import msgspec
from sse_starlette import EventSourceResponse, ServerSentEvent
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from leadline.core.errors import LeadlineError
from leadline.core.events import Event, Listener
from leadline.core.records import Record
from leadline.research.runs.run import Run
from leadline.server.failures import Cause, Failure, explain

KEEP_ALIVE_SECONDS = 15
"""Silent seconds after which a stream sends a comment."""
_REFERENCE = "#/components/schemas/{name}"

schemas: dict[str, Any] = {}
"""The schema of every record that `returns` has been given."""


def returns(shape: Any, *media_types: str) -> dict[int | str, dict[str, Any]]:
    """An endpoint's `responses`: JSON of a shape, or other media. FastAPI cannot describe msgspec's types by itself."""
    (reply, failure), components = msgspec.json.schema_components([shape, Failure], ref_template=_REFERENCE)
    schemas.update(components)
    content = {"application/json": {"schema": reply}} if shape else {}
    refused = {"description": "A failure", "content": {"application/json": {"schema": failure}}}
    return {200: {"content": content | {each: {} for each in media_types}}, "4XX": refused, "5XX": refused}


def as_json(value: Any) -> Response:
    return Response(msgspec.json.encode(value, enc_hook=str), media_type="application/json")


class Deleted(Record, frozen=True):
    """The name or id of what is gone. For a collection, `runs` are the saved runs that still hold some of its text."""

    deleted: str
    runs: list[Run] | msgspec.UnsetType = msgspec.UNSET


class Error(Event, frozen=True):
    """The last event of a stream whose work failed."""

    error: Cause


class EventStream(Response):
    """Runs some work, and sends the events that it gives its listener, then the one that it returns.

    A failure before the first event is an ordinary reply with its own status. The work ends when the stream does.
    """

    media_type = "text/event-stream"

    def __init__(self, work: Callable[[Listener], Awaitable[Event]]) -> None:
        super().__init__()
        self._work = work

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        loop = asyncio.get_running_loop()
        events: asyncio.Queue[Event | None] = asyncio.Queue()

        def put(event: Event | None) -> None:
            with suppress(RuntimeError):  # A thread that was left behind may outlive the loop.
                loop.call_soon_threadsafe(events.put_nowait, event)

        async def frames(event: Event | None) -> AsyncIterator[ServerSentEvent]:
            while event is not None:
                yield _frame(event)
                event = await events.get()
            yield _frame(_outcome(work))

        work = asyncio.ensure_future(self._work(put))
        work.add_done_callback(lambda _: put(None))
        try:
            if (first := await events.get()) is None:
                work.result()
            # At shutdown it is `server.drain_seconds` that ends a stream.
            stream = EventSourceResponse(frames(first), ping=KEEP_ALIVE_SECONDS, sep="\n", shutdown_grace_period=inf)
            await stream(scope, receive, send)
        finally:
            work.cancel()
            await asyncio.gather(work, return_exceptions=True)


def _outcome(work: asyncio.Future[Event]) -> Event:
    try:
        return work.result()
    except Exception as error:
        if not isinstance(error, LeadlineError):
            logging.getLogger("leadline.server").exception("A stream's work failed.")
        return Error(explain(error)[1])


def _frame(event: Event) -> ServerSentEvent:
    return ServerSentEvent(event.to_json(), event=str(event.__struct_config__.tag), sep="\n")
