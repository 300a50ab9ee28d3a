"""Who may talk to the server: the key, and the Host and Origin checks that keep other sites' pages out."""

import hmac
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

    @classmethod
    def of(cls, address: str, key: str, hosts: str) -> "Access":
        key = key.strip()
        if not (key.isascii() and key.isprintable()):
            raise UsageError(f"{KEY_VARIABLE} must be printable ASCII, since it is sent in a header.")
        if not (key or is_loopback(address)):
            raise UsageError(f"On {address!r}, other machines could read your documents. Set {KEY_VARIABLE} first.")
        names = frozenset(_hostname(name.strip()) for name in hosts.split(",")) - {""}
        if not key and not all(map(is_loopback, names)):
            raise UsageError(f"With server.hosts, other machines could read your documents. Set {KEY_VARIABLE} first.")
        return cls(address, key, names)

    def check(self, path: str, headers: Headers) -> None:
        """Raises `Refusal`."""
        if path in PROBES:
            return
        host, origin = headers.get("host", ""), headers.get("origin")
        name = _hostname(host)
        # A site can point a name of its own at 127.0.0.1. A public server's names are unknown unless they are listed.
        if (self.hosts or is_loopback(self.address)) and not (is_loopback(name) or name in self.hosts):
            raise Refusal(403, "wrong_host", f"This server does not answer to {host!r}. List it in server.hosts.")
        if _PUBLIC.fullmatch(path):
            return
        if origin is None:
            foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site")
        else:
            foreign = origin.partition("://")[2].lower() != host.lower() and _hostname(origin) not in self.hosts
        if foreign:
            raise Refusal(403, "wrong_origin", "Pages of other sites may not call this server.")
        scheme, _, given = headers.get("authorization", "").partition(" ")
        right = scheme.lower() == "bearer" and hmac.compare_digest(given.strip().encode(), self.key.encode())
        if self.key and not right:
            message = f"Send the server's {KEY_VARIABLE} in the header `Authorization: Bearer KEY`."
            raise Refusal(401, "unauthorized", message, {"WWW-Authenticate": "Bearer"})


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
