"""Asking a search engine which pages to read: SearXNG, Tavily or Brave."""

import asyncio
import html
import re
import ssl
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import httpx

from leadline.core.errors import FetchError, SourceError, timed_out
from leadline.core.records import Record
from leadline.core.settings import Connection
from leadline.core.text.language import language
from leadline.core.text.secrets import safe_message
from leadline.web.fetch import AGENT, proxy_for, tls, until_served
from leadline.web.urls import canonical

ENGINES = ("searxng", "tavily", "brave")
RETRY_SECONDS = (1.0, 2.0)
"""The waits before asking a busy engine again. Brave's smallest plan takes one request a second."""

_NAMES = {"searxng": "SearXNG", "tavily": "Tavily", "brave": "Brave Search"}
_URLS = {"tavily": "https://api.tavily.com", "brave": "https://api.search.brave.com"}
# Brave's limits on a query. A longer one would be no better for the others.
_QUERY_CHARS = 400
"""Characters of a query that are sent to a search engine."""
_QUERY_WORDS = 50
"""Words of a query that are sent to a search engine."""
_SEARX_SYNTAX = re.compile(r"(?<!\S)[!?:<]+")
"""A word that begins with one of these picks an engine, a language or a timeout, or redirects to another site."""
_MARKUP = re.compile(r"</?(?:strong|b|em|span)\b[^<>]*>")
_SURROGATE = re.compile("[\ud800-\udfff]")


class Result(Record, frozen=True):
    url: str
    title: str
    snippet: str


class Answer(Record, frozen=True):
    """The results, best first, and what the engine says that they lack."""

    results: list[Result]
    warning: str = ""


async def search(name: str, connection: Connection, query: str, count: int) -> Answer:
    """Raises `SourceError`, or `SettingsError` if there is no key."""
    engine, deadline = _Engine(name, connection), asyncio.get_running_loop().time() + connection.timeout
    try:
        async with asyncio.timeout_at(deadline):
            return await engine.search(" ".join(query.split()[:_QUERY_WORDS])[:_QUERY_CHARS], count, deadline)
    except TimeoutError:
        raise timed_out(name, connection.timeout) from None


class _Engine:
    def __init__(self, name: str, connection: Connection) -> None:
        self._name, self._connection, self._secret = name, connection, connection.secret()
        self._url = (connection.url or _URLS[connection.kind]).rstrip("/")
        self._server = f"{_NAMES[connection.kind]} at {self._url}"

    async def search(self, query: str, count: int, deadline: float) -> Answer:
        try:
            async with self._client() as client:
                request = self._request(client, query, count)
                response = await until_served(lambda: client.send(request), RETRY_SECONDS, deadline)
        except (httpx.HTTPError, httpx.InvalidURL, OSError, ImportError) as error:
            raise SourceError(
                f"Cannot reach {self._server}: {self._safe(error) or type(error).__name__}.", code="service_unreachable"
            ) from error
        if not response.is_success:
            raise SourceError(self._refusal(response))
        try:
            return self._answer(response.json(), count)
        except (ValueError, TypeError, AttributeError, LookupError, RecursionError) as error:
            raise SourceError(f"{self._server} did not answer with results. Check the connection's url.") from error

    def _client(self) -> httpx.AsyncClient:
        connection, url = self._connection, httpx.URL(self._url)
        local = url.host in ("localhost", "::1") or url.host.startswith("127.")
        return httpx.AsyncClient(
            headers={"User-Agent": AGENT, "Accept": "application/json"},
            auth=(connection.user, self._secret) if connection.user else None,
            verify=ssl.create_default_context(cafile=connection.ca_file.expanduser()) if connection.ca_file else tls(),
            proxy=None if local else proxy_for(url.scheme, url.host),
            trust_env=False,
            timeout=None,
        )

    def _request(self, client: httpx.AsyncClient, query: str, count: int) -> httpx.Request:
        kind, secret = self._connection.kind, self._secret
        bearer = {"Authorization": f"Bearer {secret}"} if secret and not self._connection.user else {}
        if kind == "tavily":
            body = {"query": query, "max_results": count}
            return client.build_request("POST", f"{self._url}/search", json=body, headers=bearer)
        if kind == "brave":
            options = {"q": query, "count": str(count), "result_filter": "web", "text_decorations": "false"}
            options |= {"search_lang": "zh-hans"} if language(query) == "zh" else {}
            key = {"X-Subscription-Token": secret}
            return client.build_request("GET", f"{self._url}/res/v1/web/search", params=options, headers=key)
        # A form keeps the query out of access logs.
        form = {"q": _SEARX_SYNTAX.sub("", query), "format": "json"}
        return client.build_request("POST", f"{self._url.removesuffix('/search')}/search", data=form, headers=bearer)

    def _answer(self, reply: Mapping[str, Any], count: int) -> Answer:
        if self._connection.kind == "brave":  # It leaves `web` out when it has found nothing.
            items, snippet = (reply.get("web") or {}).get("results", ()), "description"
        else:
            items, snippet = reply["results"], "content"
        results: dict[str, Result] = {}
        for item in items:
            with suppress(FetchError):
                url = canonical(str(item.get("url")))
                results.setdefault(url, Result(url, _plain(item.get("title")), _plain(item.get(snippet))))
        silent = ", ".join(f"{engine} ({why})" for engine, why, *_ in reply.get("unresponsive_engines", ()))
        warning = silent and f"Some engines of {self._server} did not answer: {self._safe(silent)}."
        if warning and not results:
            raise SourceError(warning)
        return Answer(list(results.values())[:count], warning)

    def _refusal(self, response: httpx.Response) -> str:
        status, kind = response.status_code, self._connection.kind
        said = f"{self._server} answered {status} {response.reason_phrase}".strip()
        if kind == "searxng" and status in (403, 429):
            return f"{said}. Its settings.yml must list json under search.formats, and its limiter must let you in."
        if status == 401 or "SUBSCRIPTION_TOKEN_INVALID" in response.text:
            return f"{self._server} refused the key of the connection {self._name!r}."
        detail = ""
        with suppress(ValueError, AttributeError, RecursionError):
            inner = response.json().get("detail") or response.json().get("error")
            detail = inner if isinstance(inner, str) else inner.get("error") or inner.get("detail")
        return f"{said}: {self._safe(detail)}." if detail else f"{said}."

    def _safe(self, said: object) -> str:
        return safe_message(str(said).replace(self._secret, "(hidden)") if self._secret else str(said)).rstrip(".")


def _plain(text: object) -> str:
    bare = html.unescape(_MARKUP.sub("", text)) if isinstance(text, str) else ""
    return " ".join(_SURROGATE.sub("\ufffd", bare).split())
