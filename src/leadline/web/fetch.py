"""Fetching pages within limits on size, time and concurrency, and on where a request may be led."""

import asyncio
import ssl
import time
import urllib.request
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from functools import cache, partial
from importlib.metadata import version
from ipaddress import ip_address
from typing import Self

import httpx

from leadline.core.errors import FetchError, UnsupportedError
from leadline.core.records import Record
from leadline.core.settings import Settings
from leadline.web.addresses import Resolver, is_public, system_resolver
from leadline.web.urls import canonical

AGENT = "Leadline"
MAX_REDIRECTS = 10
"""Redirects that one request follows."""
RETRY_SECONDS = (0.5, 2.0)
"""The waits before asking a busy server again, unless it names its own."""

_BUSY = (429, 502, 503, 504)
_MEDIA = ("video/", "audio/", "font/")

BeforeRequest = Callable[[str], Awaitable[Mapping[str, str]]]
"""Sees each URL, also those that redirects lead to, before it is requested. It gives headers to send, or raises."""


class StatusError(FetchError):
    """The server answered with an error."""

    def __init__(self, status: int) -> None:
        super().__init__(f"The server answered {status} {httpx.codes.get_reason_phrase(status)}".strip() + ".")
        self.status = status


class PrivateAddressError(FetchError):
    """A URL that the user did not choose leads to a private network."""


class Fetched(Record, frozen=True, kw_only=True):
    """A server's answer. `url` is where any redirects ended, and `media_type` is the whole Content-Type header."""

    url: str
    data: bytes
    media_type: str
    etag: str
    modified: str
    robots: tuple[str, ...]
    """The X-Robots-Tag headers."""
    unchanged: bool
    """Whether the server answered a conditional request with 304, and so sent no data."""


@dataclass
class _Host:
    addresses: list[str]
    """Empty if only a proxy can resolve the name."""
    client: httpx.AsyncClient
    proxied: bool


class Fetcher:
    """Fetches URLs for one crawl or one search.

    A name is resolved once, and requests go to the addresses that were checked, so a second answer from DNS cannot
    lead them elsewhere. A redirect from a public address to a private one is always refused. With `public_only`, for
    URLs that the user did not choose, every private address is.
    """

    def __init__(
        self,
        settings: Settings,
        *,
        public_only: bool = False,
        resolver: Resolver = system_resolver,
        transport: httpx.AsyncBaseTransport | None = None,
    ) -> None:
        self._settings = settings
        self._public_only = public_only
        self._resolver = resolver
        self._transport = transport
        self._slots = asyncio.Semaphore(settings.web.concurrency)
        self._hosts: dict[tuple[str, str], _Host] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for host in self._hosts.values():
            await host.client.aclose()

    async def get(self, url: str, before: BeforeRequest | None = None) -> Fetched:
        """Fetch a URL. Raises FetchError, or UnsupportedError for sound and video, which are not downloaded."""
        url, public_only = canonical(url), self._public_only
        limit = left = self._settings.web.timeout
        clock = asyncio.get_running_loop().time
        for _ in range(MAX_REDIRECTS + 1):
            headers = await before(url) if before else {}
            async with self._slots:
                deadline = clock() + left
                try:
                    async with asyncio.timeout_at(deadline):
                        host = await self._host(httpx.URL(url), public_only)
                        answer = await self._ask(host, url, headers, deadline)
                except TimeoutError:
                    raise FetchError(
                        f"It took more than {limit:g} seconds. Raise web.timeout to wait longer."
                    ) from None
                except (httpx.HTTPError, httpx.InvalidURL, ssl.SSLError) as error:
                    raise FetchError(f"Cannot fetch it: {str(error).rstrip('.') or type(error).__name__}.") from error
                left = deadline - clock()
            if isinstance(answer, Fetched):
                return answer
            public_only = public_only or not host.addresses or any(map(is_public, host.addresses))
            url = answer
        raise FetchError(f"It redirects more than {MAX_REDIRECTS} times.")

    async def check(self, url: str) -> None:
        """Raise FetchError if a URL's host cannot be found or may not be fetched. Nothing is requested."""
        await self._host(httpx.URL(canonical(url)), self._public_only)

    async def _host(self, url: httpx.URL, public_only: bool) -> _Host:
        name = url.raw_host.decode("ascii")
        if (host := self._hosts.get((url.scheme, name))) is None:
            proxy = None if self._transport else proxy_for(url.scheme, name)
            try:
                addresses = await self._resolve(name)
            except (OSError, UnicodeError) as error:
                if not proxy or self._public_only:
                    raise FetchError(f"Cannot find the host {url.host}. Check the URL and the network.") from error
                addresses = []
            if any(ip_address(address).is_loopback for address in addresses):
                proxy = None
            # A client for each name: connections are pooled by address, and a certificate is checked for one name.
            host = self._hosts.setdefault((url.scheme, name), _Host(addresses, self._client(proxy), bool(proxy)))
        if public_only and not all(map(is_public, host.addresses)):
            raise PrivateAddressError(f"It leads to {url.host}, which is on a private network, so it is not fetched.")
        return host

    async def _resolve(self, name: str) -> list[str]:
        try:
            return [str(ip_address(name))]
        except ValueError:
            if addresses := list(await self._resolver(name)):
                return addresses
            raise OSError("no address") from None

    def _client(self, proxy: str | None) -> httpx.AsyncClient:
        headers = {"User-Agent": f"{AGENT}/{version('leadline')}", "Accept-Encoding": "gzip, deflate"}
        try:
            return httpx.AsyncClient(
                headers=headers, timeout=None, verify=tls(), proxy=proxy, transport=self._transport, trust_env=False
            )
        except (ImportError, ValueError) as error:
            raise FetchError("Cannot use the proxy. An http one works, and a SOCKS one needs httpx[socks].") from error

    async def _ask(self, host: _Host, url: str, headers: Mapping[str, str], deadline: float) -> Fetched | str:
        """The page, or the URL that it redirects to."""
        send = partial(self._send, host, httpx.URL(url), headers)
        async with aclosing(await until_served(send, RETRY_SECONDS, deadline)) as response:
            if response.has_redirect_location:
                try:
                    return canonical(response.headers["location"], url)
                except FetchError as error:
                    raise FetchError(f"Its redirect cannot be followed. {error}") from error
            if response.is_success or (response.status_code == 304 and headers):
                return await self._download(response, url)
        raise StatusError(response.status_code)

    async def _send(self, host: _Host, url: httpx.URL, headers: Mapping[str, str]) -> httpx.Response:
        client = host.client
        if host.proxied:
            return await client.send(client.build_request("GET", url, headers=headers), stream=True)
        headers = {**headers, "Host": url.netloc.decode("ascii")}
        addresses: Sequence[str] = tuple(host.addresses)
        for address in addresses:
            last = address == addresses[-1]
            request = client.build_request(
                "GET",
                url.copy_with(host=address),
                headers=headers,
                extensions={"sni_hostname": url.raw_host.decode("ascii")},
                # Where IPv6 is broken, a connection to it hangs.
                timeout=httpx.Timeout(None, connect=None if last else self._settings.web.timeout / 6),
            )
            try:
                response = await client.send(request, stream=True)
            except (httpx.ConnectError, httpx.ConnectTimeout):
                if last:
                    raise
            else:
                host.addresses.sort(key=address.__ne__)
                break
        return response

    async def _download(self, response: httpx.Response, url: str) -> Fetched:
        headers = response.headers
        media_type = headers.get("content-type", "")
        if media_type.lower().startswith(_MEDIA):
            raise UnsupportedError(f"It is {media_type.partition(';')[0]}, which holds no text.")
        if "," in headers.get("content-encoding", ""):
            raise FetchError("It is compressed more than once, so its size cannot be bounded.")
        megabytes = self._settings.limits.file_mb
        too_large = FetchError(f"It is larger than {megabytes:g} MB. Raise limits.file_mb to allow it.")
        length = headers.get("content-length", "")
        if length.isdecimal() and int(length) > megabytes * 2**20:
            raise too_large
        data = bytearray()
        async for part in response.aiter_bytes():
            data += part
            if len(data) > megabytes * 2**20:
                raise too_large
        # A header that is not ASCII could not be sent back.
        etag, modified = (v if (v := headers.get(key, "")).isascii() else "" for key in ("etag", "last-modified"))
        return Fetched(
            url=url,
            data=bytes(data),
            media_type=media_type,
            etag=etag,
            modified=modified,
            robots=tuple(headers.get_list("x-robots-tag")),
            unchanged=response.status_code == 304,
        )


async def until_served(
    send: Callable[[], Awaitable[httpx.Response]], waits: Sequence[float], deadline: float
) -> httpx.Response:
    """Ask a busy server again after each of the waits, or its own, unless that would pass the loop's `deadline`."""
    for usual in waits:
        response = await send()
        wait = retry_after(response, usual)
        if response.status_code not in _BUSY or asyncio.get_running_loop().time() + wait >= deadline:
            return response
        await response.aclose()
        await asyncio.sleep(wait)
    return await send()


def retry_after(response: httpx.Response, default: float) -> float:
    """The seconds that a busy server asks for, as a number or as a date."""
    asked = response.headers.get("retry-after", "")
    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(asked):
            return max(mktime_tz(date) - time.time(), 0)
    return float(asked) if asked.isdecimal() else default


@cache
def tls() -> ssl.SSLContext:
    """The usual certificates, which are slow to load."""
    return httpx.create_ssl_context()


def proxy_for(scheme: str, host: str) -> str | None:
    """The proxy that the environment or the system names for a host."""
    proxies = urllib.request.getproxies()
    proxy = proxies.get(scheme) or proxies.get("all")
    if not proxy or urllib.request.proxy_bypass(host):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"
