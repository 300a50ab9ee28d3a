"""Reaching a Milvus server, and saying what went wrong in words that name the cure.

- `milvus://HOST:PORT` or `http://` has no encryption. The port is 19530 unless you give one.
- `milvus+tls://HOST:PORT` or `https://`, as Zilliz Cloud gives it, uses TLS. The port is 443 unless you give one.
- `/DATABASE` after the port names a database that exists. Each holds a library of its own.
- `?ca=FILE` trusts a certificate authority, and `server_name=NAME` is the name to expect on the certificate. Add
  `cert=FILE&key=FILE` for mutual TLS.
- `?timeout=SECONDS` bounds one request with its retries, and is 60 unless you give it.
"""

import logging
import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from leadline.core.errors import SettingsError, StoreError, did_you_mean
from leadline.core.extras import install_extra
from leadline.core.records import Record

_SECURE = {"milvus": False, "http": False, "milvus+tls": True, "https": True}
_FILES = ("ca", "cert", "key")
_OPTIONS = (*_FILES, "server_name", "timeout")
_FORM = "Write it as milvus://HOST:PORT, or milvus+tls://HOST:PORT for TLS, with /DATABASE after it if need be."
_CONNECT_SECONDS = 10
_importing = threading.Lock()


class UnreachableError(StoreError):
    """The server gave no answer, not even a refusal."""


class Address(Record, frozen=True, kw_only=True):
    """A server, and how to reach it. It holds no secret: `token_variable` names where the token is."""

    host: str
    port: int
    secure: bool = False
    database: str = ""
    token_variable: str = ""
    timeout: float = 60
    """Seconds for one request, with its retries."""
    ca: str = ""
    cert: str = ""
    key: str = ""
    server_name: str = ""

    @classmethod
    def parse(cls, url: str, token_variable: str = "") -> "Address":
        """`milvus://HOST:PORT/DATABASE?OPTION=VALUE`, or with `milvus+tls`, `http` or `https`."""
        if "@" in url.partition("?")[0]:
            raise SettingsError(f"A Milvus address cannot hold a password. Put it in {token_variable or 'a variable'}.")
        try:
            parts = urlsplit(url.strip())
            secure, port = _SECURE[parts.scheme], parts.port
        except (KeyError, ValueError):
            raise SettingsError(f"{url.partition('?')[0]!r} is not a Milvus address. {_FORM}") from None
        if not parts.hostname or not re.fullmatch(r"\w*", database := parts.path.strip("/"), re.ASCII):
            raise SettingsError(f"{url.partition('?')[0]!r} is not a Milvus address. {_FORM}")
        return cls(
            host=f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname,
            port=port or (443 if secure else 19530),
            secure=secure,
            database=database,
            token_variable=token_variable,
            **_options(parts.query, secure),
        )

    def __str__(self) -> str:
        return f"{self.host}:{self.port}" + (f"/{self.database}" if self.database else "")


def _options(query: str, secure: bool) -> dict[str, Any]:
    options: dict[str, Any] = dict(parse_qsl(query, keep_blank_values=True))
    for name, value in options.items():
        if name not in _OPTIONS:
            known = did_you_mean(name, _OPTIONS) or f" It takes {', '.join(_OPTIONS)}."
            raise SettingsError(f"A Milvus address has no option {name!r}.{known}")
        if name == "timeout":
            if not re.fullmatch(r"\d+(\.\d+)?", value) or not float(value):
                raise SettingsError(f"A Milvus address's timeout is a number of seconds, not {value!r}.")
            options[name] = float(value)
        elif not secure:
            raise SettingsError(f"The option {name!r} is for TLS. Begin the address with milvus+tls://.")
        elif name in _FILES and not Path(value).is_file():
            raise SettingsError(f"The {name} file of the Milvus address, {value!r}, does not exist.")
    if ("cert" in options or "key" in options) and not options.keys() >= set(_FILES):
        raise SettingsError("For mutual TLS, a Milvus address needs all of ca, cert and key.")
    return options


def pymilvus() -> Any:
    """The client library, kept from reading `.env` files into the environment and from printing tracebacks."""
    with _importing:
        switch = "PYTHON_DOTENV_DISABLED"
        ours = switch not in os.environ
        os.environ.setdefault(switch, "1")
        os.environ.setdefault("GRPC_VERBOSITY", "NONE")
        try:
            import pymilvus
        except ImportError as error:
            raise StoreError(f"Milvus needs a package that is not installed. Run: {install_extra('milvus')}") from error
        finally:
            if ours:
                del os.environ[switch]
    for name in ("pymilvus", "pymilvus.milvus_client"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    return pymilvus


def connect(address: Address) -> Any:
    """A `MilvusClient` of the caller's own, to be closed. Its requests have no timeout unless each is given one."""
    tls = {"server_name": address.server_name} if address.server_name else {}
    if address.cert:
        tls |= {"ca_pem_path": address.ca, "client_pem_path": address.cert, "client_key_path": address.key}
    elif address.ca:
        tls["server_pem_path"] = address.ca
    with explained(address):
        return pymilvus().MilvusClient(
            f"{'https' if address.secure else 'http'}://{address.host}:{address.port}",
            token=_token(address),
            db_name=address.database,
            timeout=min(address.timeout, _CONNECT_SECONDS),
            dedicated=True,
            # Else gRPC goes on failing for up to two minutes after a server is back, even on a new connection.
            grpc_options={"grpc.use_local_subchannel_pool": 1, "grpc.max_reconnect_backoff_ms": 1000},
            **tls,
        )


@contextmanager
def explained(address: Address) -> Iterator[None]:
    """Turn the client's errors into a `StoreError`."""
    failure = pymilvus().MilvusException
    import grpc

    try:
        yield
    except (failure, grpc.RpcError, grpc.FutureTimeoutError) as error:
        raise _failure(address, error) from error


def too_slow(address: Address) -> StoreError:
    cure = "Check that it is running, or allow it longer with ?timeout=SECONDS."
    return UnreachableError(f"Milvus at {address} did not answer in time. {cure}")


def _token(address: Address) -> str:
    return os.environ.get(address.token_variable, "").strip() if address.token_variable else ""


def _failure(address: Address, error: BaseException) -> StoreError:
    import grpc

    causes = [error]
    while (cause := causes[-1].__cause__ or causes[-1].__context__) and cause not in causes:
        causes.append(cause)
    calls = [cause for cause in causes if isinstance(cause, grpc.Call)]
    code = calls[0].code().name if calls else ""
    detail = " ".join(str(calls[0].details() if calls else getattr(error, "message", error)).split())[:300]
    if token := _token(address):
        detail = detail.replace(token, "***")
    where, variable = f"Milvus at {address}", address.token_variable or "the token"
    if code == "UNAUTHENTICATED":
        cure = f"Set {variable} to an API key or USER:PASSWORD."
        return StoreError(f"{where} {'refused the' if token else 'wants a'} token. {cure}")
    if code == "PERMISSION_DENIED":
        return StoreError(f"{where} does not allow this to the holder of {variable}: {detail}")
    if code == "UNAVAILABLE" or "Fail connecting" in detail:
        tls = "that its certificate is trusted (see ?ca=FILE)" if address.secure else "whether it wants milvus+tls://"
        return UnreachableError(f"Cannot reach {where}. Check that it is running, and {tls}.")
    if code == "DEADLINE_EXCEEDED" or isinstance(error, grpc.FutureTimeoutError):
        return too_slow(address)
    if address.database and re.search("database.*(not found|not exist)", detail, re.IGNORECASE):
        return StoreError(f"{where} has no database {address.database!r}. Create it in Milvus, or name another.")
    return StoreError(f"{where} refused a request: {detail}")
