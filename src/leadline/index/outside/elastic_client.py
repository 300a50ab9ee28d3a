"""Reaching Elasticsearch or OpenSearch through its maker's client, and explaining what went wrong."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from typing import Any
from urllib.parse import urlsplit

from leadline.core.errors import SourceError, SourceTimeoutError
from leadline.core.extras import install, install_extra
from leadline.core.settings import Connection
from leadline.core.text.secrets import safe_message

_PRODUCTS = {"elasticsearch": ("Elasticsearch", "elasticsearch"), "opensearch": ("OpenSearch", "opensearchpy")}
_SOCKETS = 16


class Client:
    """The requests that Leadline makes of one index, all of which only read."""

    def __init__(self, name: str, connection: Connection, index: str) -> None:
        self._name, self._connection, self._index = name, connection, index
        self._product, module = _PRODUCTS[connection.kind]
        self._server = f"{self._product} at {connection.url}"
        try:
            self._library = import_module(module)
        except ImportError as error:
            cure = f"Run: {install_extra(connection.kind)}"
            raise SourceError(f"{self._product} needs a package that is not installed. {cure}") from error
        for logger in ("opensearch", "elastic_transport"):  # They log a traceback for what is reported here.
            logging.getLogger(logger).setLevel(logging.CRITICAL)
        self._secret = connection.secret()
        if connection.ca_file and not connection.ca_file.expanduser().is_file():
            raise SourceError(f"connections.{name}.ca_file is {connection.ca_file}, which does not exist.")
        try:
            self._client = self._elasticsearch() if connection.kind == "elasticsearch" else self._opensearch()
        except ValueError as error:
            raise SourceError(f"The connection {name!r} cannot be used: {self._safe(error)}") from error

    def describe(self) -> dict[str, Any]:
        """The mappings and settings of each index that the name stands for."""
        with self._explained():
            return dict(self._client.indices.get(index=self._index))

    def search(self, body: Mapping[str, Any]) -> dict[str, Any]:
        with self._explained():
            return dict(self._client.search(index=self._index, body=dict(body)))

    def search_many(self, bodies: list[dict[str, Any]]) -> list[dict[str, Any]]:
        with self._explained():
            lines = [line for body in bodies for line in ({}, body)]
            return list(self._client.msearch(index=self._index, body=lines)["responses"])

    def close(self) -> None:
        self._client.close()

    def _elasticsearch(self) -> Any:
        connection, options = self._connection, self._tls()
        if self._secret:
            options |= {"basic_auth": (connection.user, self._secret)} if connection.user else {"api_key": self._secret}
        return self._library.Elasticsearch(
            _with_port(connection.url),
            request_timeout=connection.timeout,
            max_retries=1,
            connections_per_node=_SOCKETS,
            **options,
        )

    def _opensearch(self) -> Any:
        connection, options = self._connection, self._tls()
        if connection.user:
            options["http_auth"] = (connection.user, self._secret)
        elif self._secret:
            options["headers"] = {"Authorization": f"Bearer {self._secret}"}
        return self._library.OpenSearch(
            _with_port(connection.url), timeout=connection.timeout, max_retries=1, pool_maxsize=_SOCKETS, **options
        )

    def _tls(self) -> dict[str, Any]:
        return {"ca_certs": str(file.expanduser())} if (file := self._connection.ca_file) else {}

    @contextmanager
    def _explained(self) -> Iterator[None]:
        errors = self._library.exceptions
        roots = (getattr(errors, name, None) for name in ("OpenSearchException", "ApiError", "TransportError"))
        try:
            yield
        except errors.ConnectionTimeout as error:
            raise SourceTimeoutError(f"{self._server} did not answer in time.") from error
        except errors.SSLError as error:
            cure = f"Check whether it speaks HTTPS, and name its certificate as connections.{self._name}.ca_file."
            raise SourceError(f"Cannot make a secure connection to {self._server}. {cure}") from error
        except errors.ConnectionError as error:
            raise SourceError(
                f"Cannot reach {self._server}. Check that it is running.", code="service_unreachable"
            ) from error
        except tuple(filter(None, roots)) as error:
            raise SourceError(self._refusal(error)) from error

    def _refusal(self, error: Exception) -> str:
        status, variable = getattr(error, "status_code", None), self._connection.secret_env
        body = getattr(error, "body", None) or (error.args[2] if len(error.args) > 2 else None)
        detail = self._safe(reason(body) or error)
        if type(error).__name__ == "UnsupportedProductError":
            return (
                f'The server at {self._connection.url} is not Elasticsearch. For OpenSearch, set kind = "opensearch".'
            )
        if status == 401:
            cure = (
                f"Check {variable}." if variable else f"Set connections.{self._name}.secret_env, and user if need be."
            )
            return f"{self._server} refused the credentials. {cure}"
        if status == 403:
            return f"{self._server} does not let this user read {self._index!r} and its mapping: {detail}"
        if status == 404 and "no such index" in detail:
            return f"{self._server} has no index {self._index!r}."
        if self._product == "Elasticsearch" and ("compatible-with" in detail or "Accept version" in detail):
            return (
                f'{self._server} refuses this client. If it is OpenSearch, set kind = "opensearch". '
                f"If it is version 8, run: {install('elasticsearch<9')}"
            )
        return f"{self._server} refused a request: {detail}"

    def _safe(self, said: object) -> str:
        return safe_message(str(said).replace(self._secret, "(hidden)") if self._secret else str(said))


def _with_port(url: str) -> str:
    """Without a port, one client refuses an http address and the other takes 9200."""
    parts = urlsplit(url)
    usual = 443 if parts.scheme == "https" else 80
    return url if parts.port else parts._replace(netloc=f"{parts.netloc}:{usual}").geturl()


def reason(reply: Any) -> str:
    """The innermost cause in an error reply, which is the one that says something."""
    error = reply.get("error", reply) if isinstance(reply, Mapping) else reply
    while isinstance(error, Mapping):
        shards = error.get("failed_shards") or [None]
        error = shards[0] or error.get("caused_by") or error.get("reason")
    return str(error or "")
