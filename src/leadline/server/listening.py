"""Putting the application on a port."""

import errno
import socket
from collections.abc import Callable
from typing import Any

import uvicorn

from leadline.core.errors import UsageError
from leadline.core.settings import Settings
from leadline.server.app import Application

IDLE_SECONDS = 75
"""Seconds for which an idle connection stays open. A proxy's own limit is usually less, so no request meets the end."""


def bind(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))  # IPv4 first
        bound = socket.create_server(address, family=family, backlog=2048)
    except (OSError, UnicodeError) as error:
        if isinstance(error, OSError) and error.errno == errno.EADDRINUSE:
            raise UsageError(f"Port {port} is in use. Choose another with --port.") from None
        raise UsageError(f"Cannot listen on {host}, port {port}: {getattr(error, 'strerror', error)}.") from None
    # asyncio turns Nagle's delay off only on sockets that say they are TCP.
    return socket.socket(bound.family, bound.type, socket.IPPROTO_TCP, bound.detach())


def url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = "localhost" if host in ("0.0.0.0", "::") else host
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def server(app: Application) -> uvicorn.Server:
    return uvicorn.Server(config(app, app.state.service.settings))


def config(app: Callable[..., Any], settings: Settings, **options: Any) -> uvicorn.Config:
    """It keeps no access log, which would hold the names of documents and signed links."""
    return uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,  # `server.proxies` goes by the address that connected, which no header may replace.
        http="h11",  # httptools, which uvicorn prefers if it is installed, takes headers of any size
        ws="none",
        timeout_keep_alive=IDLE_SECONDS,
        timeout_graceful_shutdown=settings.server.drain_seconds,
        **options,
    )
