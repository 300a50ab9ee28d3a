"""What every request passes through: access, the limits, the security headers, metrics and cancellation."""

import asyncio
import re
import time
from collections import Counter

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from leadline.core.errors import LeadlineError
from leadline.server.access import is_public
from leadline.server.failures import Refusal, reply_to
from leadline.server.service import Service
from leadline.state.records import OWNER, User

UPLOADS = "/v1/uploads"
WORK = re.compile(r"/v1/(search|ask|flows/check|uploads|runs/[^/]+/resume)|/mcp")
"""The requests that count towards `server.concurrency`. The rest stay open, so that a busy server can be watched."""
FORM_BYTES = 2**16
"""Room for the form around a file that is just within its limit."""
SILENT_SECONDS = 60
"""Seconds for which a request's body may pause. Otherwise a client that lost its link would hold its place for good."""
CLIENT_LEFT = 499

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types drawing"
)
HEADERS = {
    "Content-Security-Policy": POLICY,
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class RequestMiddleware:
    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app, self._service, self._settings, self._metrics = app, service, service.settings, service.metrics
        self._busy = Counter[str]()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        path, headers, began = scope["path"], Headers(scope=scope), time.perf_counter()
        exchange = _Exchange(receive, send, *self._body_limit(path))
        try:
            self._service.access.check(path, headers)
            if not is_public(path):
                scope["caller"] = await self._service.authenticator.client_for(headers, scope["client"][0])
            exchange.check_size(int(headers.get("content-length", 0)))
            if WORK.fullmatch(path):
                await self._work(scope, exchange, scope["caller"]._user)
            else:
                await self._app(scope, exchange.receive, exchange.send)
        except (Refusal, LeadlineError) as refusal:
            await reply_to(refusal)(scope, receive, exchange.send)
        except Exception as error:
            if not exchange.status:
                await reply_to(error)(scope, receive, exchange.send)
            raise
        finally:
            operation = getattr(scope.get("route"), "name", "other")
            self._metrics.request(operation, exchange.status or CLIENT_LEFT, time.perf_counter() - began)

    async def _work(self, scope: Scope, exchange: "_Exchange", user: User) -> None:
        if self._busy.total() >= (most := self._settings.server.concurrency):
            message = f"The server is busy with {most} requests (server.concurrency). Try again shortly."
            raise Refusal(429, "busy", message, {"Retry-After": "1"})
        if user != OWNER and self._busy[user.id] >= (most := self._settings.server.user_concurrency):
            message = f"You have {most} requests under way (server.user_concurrency). Wait for one of them."
            raise Refusal(429, "busy", message, {"Retry-After": "1"})
        self._busy[user.id] += 1
        self._metrics.busy.inc()
        work = asyncio.ensure_future(self._app(scope, exchange.receive, exchange.send))
        watch = asyncio.create_task(exchange.cancel_if_abandoned(work))
        try:
            await work
        except asyncio.CancelledError:
            if not exchange.abandoned:
                raise
        finally:
            watch.cancel()
            self._busy[user.id] -= 1
            self._metrics.busy.dec()

    def _body_limit(self, path: str) -> tuple[int, str]:
        if path == UPLOADS:
            size = self._settings.limits.file_mb
            return int(size * 2**20) + FORM_BYTES, f"An upload may hold {size:g} MB (limits.file_mb)."
        size = self._settings.server.body_mb
        return int(size * 2**20), f"A request may hold {size:g} MB (server.body_mb)."


class _Exchange:
    """One request and its reply, as the application sees them."""

    def __init__(self, receive: Receive, send: Send, most_bytes: int, limit: str) -> None:
        self.status = 0
        self.abandoned = False
        self._receive, self._send, self._most_bytes, self._limit = receive, send, most_bytes, limit
        self._received = 0
        self._read = asyncio.Event()
        self._answered = False

    def check_size(self, size: int) -> None:
        if size > self._most_bytes:
            raise Refusal(413, "too_large", self._limit)

    async def receive(self) -> Message:
        try:
            async with asyncio.timeout(None if self._read.is_set() else SILENT_SECONDS):
                message = await self._receive()
        except TimeoutError:
            cause = f"Nothing of the request's body came for {SILENT_SECONDS:g} seconds."
            raise Refusal(408, "request_timeout", cause, {"Connection": "close"}) from None
        self._received += len(message.get("body", b""))
        self.check_size(self._received)
        if not message.get("more_body"):
            self._read.set()
        return message

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self.status = message["status"]
            headers = MutableHeaders(scope=message)
            for name, value in HEADERS.items():
                headers.setdefault(name, value)
            # The page's files may be kept if they are checked again. What comes from documents may not be kept.
            headers.setdefault("Cache-Control", "no-cache" if "etag" in headers else "no-store")
        else:
            self._answered = not message.get("more_body")
        await self._send(message)

    async def cancel_if_abandoned(self, work: asyncio.Future[None]) -> None:
        """Once the body has been read, the only message that can follow is that the client has gone."""
        await self._read.wait()
        await self._receive()
        if not self._answered:
            self.abandoned = True
            work.cancel()
