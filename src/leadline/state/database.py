"""What the stores need of a database. Methods block, raise `StoreError`, and may be called from any thread."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

from sqlalchemy import Connection, Executable, Row, Table


class Database(Protocol):
    def prepare(self) -> None:
        """Create or upgrade the tables."""

    def read(self, query: Executable, **values: Any) -> Sequence[Row[Any]]:
        """A query's rows, given the values of its parameters."""

    def insert(self, table: Table, **row: Any) -> None:
        """Add one row, and keep other writers waiting for as short a time as can be."""

    def writing(self) -> AbstractContextManager[Connection]:
        """A transaction that commits if its block ends normally, and otherwise changes nothing."""

    def erasing(self) -> AbstractContextManager[Connection]:
        """A transaction whose deleted rows then leave the disk too, as far as the database lets a client see to it."""

    def flush(self) -> None:
        """Make what has been committed proof against a power cut."""

    def claim(self, name: str, seconds: float = 0) -> AbstractContextManager[bool]:
        """Whether the name could be had in time. It is then the caller's alone, until the block or its process ends."""

    def forget(self, name: str) -> None:
        """Tidy up after a name that will not be claimed again."""

    def close(self) -> None:
        """Close the connections. A later call opens new ones."""
