"""Where the server can be reached from, and the Host and Origin checks that keep other sites' pages out.

With `LEADLINE_API_KEY` set, or with users, `/v1`, `/mcp` and `/metrics` need the header `Authorization: Bearer KEY`. On
loopback, or when `server.hosts` is set, the `Host` must be loopback or be listed there, which stops DNS rebinding. A
browser's call must come from the server's own page, and no CORS headers are sent. No request can name a file to read, a
URL to fetch or a model to call, or turn on `--web`.
"""

import ipaddress
import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from starlette.datastructures import Headers

from leadline.core.errors import UsageError
from leadline.server.failures import Refusal

KEY_VARIABLE = "LEADLINE_API_KEY"
PROBES = ("/healthz", "/readyz")
_PUBLIC = re.compile(r"/(openapi\.json|page/.*|files/.*)?")
"""The page holds no documents, and a file's link carries its own signature."""


@dataclass(frozen=True)
class Access:
    """`address` is what the server listens on, and `hosts` the names that it has besides those of loopback."""

    address: str = "127.0.0.1"
    key: str = field(default="", repr=False)
    hosts: frozenset[str] = frozenset()
    has_users: bool = False

    @classmethod
    def of(cls, address: str, key: str, hosts: str, has_users: bool = False) -> "Access":
        key = key.strip()
        if not (key.isascii() and key.isprintable()):
            raise UsageError(f"{KEY_VARIABLE} must be printable ASCII, since it is sent in a header.")
        cure = f"Set {KEY_VARIABLE} first, or add a user with `leadline users add`."
        if not (key or has_users or is_loopback(address)):
            raise UsageError(f"On {address!r}, other machines could read your documents. {cure}")
        names = frozenset(_hostname(name.strip()) for name in hosts.split(",")) - {""}
        if not (key or has_users or all(map(is_loopback, names))):
            raise UsageError(f"With server.hosts, other machines could read your documents. {cure}")
        return cls(address, key, names, has_users)

    def check(self, path: str, headers: Headers) -> None:
        """Raises `Refusal`."""
        if path in PROBES:
            return
        host, origin = headers.get("host", ""), headers.get("origin")
        name = _hostname(host)
        # A site can point a name of its own at 127.0.0.1. A public server's names are unknown unless they are listed.
        if (self.hosts or is_loopback(self.address)) and not (is_loopback(name) or name in self.hosts):
            raise Refusal(403, "wrong_host", f"This server does not answer to {host!r}. List it in server.hosts.")
        if is_public(path):
            return
        if origin is None:
            foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site")
        else:
            foreign = origin.partition("://")[2].lower() != host.lower() and _hostname(origin) not in self.hosts
        if foreign:
            raise Refusal(403, "wrong_origin", "Pages of other sites may not call this server.")


def is_public(path: str) -> bool:
    return path in PROBES or bool(_PUBLIC.fullmatch(path))


def is_loopback(name: str) -> bool:
    try:
        return name.lower() == "localhost" or ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False


def _hostname(authority: str) -> str:
    try:
        return urlsplit(authority if "://" in authority else f"//{authority}").hostname or ""
    except ValueError:
        return ""
