"""The state in PostgreSQL, for servers on several machines. A claim is an advisory lock.

The tables are made on first use. A process takes up to 15 connections. Connect directly, or through a pooler in session
mode, since a run is held by an advisory lock. After PostgreSQL restarts, a run that was under way may be listed as
`interrupted` until it ends. A removed run's bytes stay on disk until PostgreSQL reuses the room.

With `postgresql+tls://`, TLS is required and the certificate is checked. `SSL_CERT_FILE` names your own authority.
"""

import os
import ssl
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from typing import Any

from sqlalchemy import Connection, Executable, Row, Table, create_engine, func, make_url, select
from sqlalchemy.exc import SQLAlchemyError

from leadline.core.errors import StoreError
from leadline.core.extras import install_extra
from leadline.state import schema

PASSWORD_VARIABLE = "LEADLINE_STATE_PASSWORD"
_SILENT_SECONDS = 30
_RETRY_SECONDS = 0.05
_KEEP_ALIVE = "SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3"
"""So that the claims of a machine that has vanished end within a minute."""


class PostgresDatabase:
    """A `Database`. All of a process's claims share one connection, since a server allows few."""

    def __init__(self, url: str) -> None:
        if not find_spec("pg8000"):
            raise StoreError(f"Keeping the state in PostgreSQL needs its driver. Run: {install_extra('postgresql')}")
        self._url, given = url, make_url(url)
        self._engine = create_engine(
            given.set(drivername="postgresql+pg8000", password=os.environ.get(PASSWORD_VARIABLE)),
            connect_args={
                "timeout": _SILENT_SECONDS,
                "ssl_context": ssl.create_default_context() if given.drivername.endswith("+tls") else None,
            },
            client_encoding="utf8",
            pool_pre_ping=True,
        )
        self._ready = False
        self._claimed: set[str] = set()
        self._session: Connection | None = None
        self._claiming = threading.Lock()

    def prepare(self) -> None:
        if not self._ready:
            with self._explaining(), self._engine.begin() as db:
                db.execute(select(func.pg_advisory_xact_lock(_number("state"))))
                if not schema.is_current(db):
                    schema.upgrade(db)
            self._ready = True

    def read(self, query: Executable, **values: Any) -> Sequence[Row[Any]]:
        with self.writing() as db:
            return db.execute(query, values).all()

    def insert(self, table: Table, **row: Any) -> None:
        with self.writing() as db:
            db.execute(table.insert(), row)

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        self.prepare()
        with self._explaining(), self._engine.begin() as db:
            yield db

    erasing = writing

    def flush(self) -> None:
        """Every commit has waited for the disk."""

    @contextmanager
    def claim(self, name: str, seconds: float = 0) -> Iterator[bool]:
        deadline = time.monotonic() + seconds
        while not (claimed := self._take(name)) and time.monotonic() < deadline:
            time.sleep(_RETRY_SECONDS)
        try:
            yield claimed
        finally:
            if claimed:
                self._release(name)

    def forget(self, name: str) -> None:
        """A lock leaves nothing behind."""

    def close(self) -> None:
        with self._claiming:
            self._end_session()
        self._engine.dispose()
        self._ready = False

    def _take(self, name: str) -> bool:
        with self._claiming:
            # A session is granted a lock that it already has.
            if name in self._claimed or not self._in_session(select(func.pg_try_advisory_lock(_number(name)))):
                return False
            self._claimed.add(name)
            return True

    def _release(self, name: str) -> None:
        with self._claiming, suppress(StoreError):  # A session that was lost has let go by itself.
            self._claimed.remove(name)
            self._in_session(select(func.pg_advisory_unlock(_number(name))))

    def _in_session(self, query: Executable) -> Any:
        """After a restart of the server, a new session takes the claims of the one that was lost."""
        if self._session:
            with suppress(SQLAlchemyError, OSError):
                return self._session.scalar(query)
            self._end_session()
        with self._explaining():
            self._session = self._engine.connect().execution_options(isolation_level="AUTOCOMMIT")
            self._session.exec_driver_sql(_KEEP_ALIVE)
            for name in self._claimed:
                self._session.execute(select(func.pg_try_advisory_lock(_number(name))))
            return self._session.scalar(query)

    def _end_session(self) -> None:
        if session := self._session:
            self._session = None
            session.invalidate()  # In the pool it would keep its locks.
            session.close()

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (SQLAlchemyError, OSError) as error:  # Its own message quotes the statement's values, which are private.
            cause = next(iter(getattr(error, "orig", error).args[-1:]), "")
            cure = f"Check that it runs, that the database exists, and the password in {PASSWORD_VARIABLE}."
            said = str(cause.get("M") if isinstance(cause, dict) else cause).rstrip(".")
            raise StoreError(f"Cannot use {self._url}: {said}. {cure}") from None


def _number(name: str) -> Any:
    return func.hashtextextended(f"leadline {name}", 0)
