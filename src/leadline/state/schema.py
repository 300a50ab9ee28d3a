"""The tables, their version, and the steps from each version to the next."""

from collections.abc import Callable
from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Connection,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    TypeDecorator,
    inspect,
    select,
)

from leadline.core.errors import StoreError, too_new


class AnyText(TypeDecorator[str]):
    """What a user typed. It is kept as bytes, since PostgreSQL's text cannot hold a NUL."""

    impl = LargeBinary
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Any) -> bytes | None:
        return None if value is None else value.encode()

    def process_result_value(self, value: bytes | None, dialect: Any) -> str | None:
        return None if value is None else value.decode()


Serial = BigInteger().with_variant(Integer, "sqlite")  # SQLite numbers only an INTEGER key, which has 64 bits there.

metadata = MetaData()

properties = Table(
    "properties",
    metadata,
    Column("name", String, primary_key=True),
    Column("value", Integer, nullable=False),
)

runs = Table(
    "runs",
    metadata,
    Column("id", String, primary_key=True),
    Column("conversation", String, nullable=False, index=True),
    Column("record", LargeBinary, nullable=False),
    Column("owner", String, nullable=False),
    Index("runs_by_owner", "owner", "id"),
)

run_parts = Table(
    "run_parts",
    metadata,
    Column("number", Serial, primary_key=True),
    Column("run", ForeignKey(runs.c.id, ondelete="CASCADE"), nullable=False, index=True),
    Column("kind", String, nullable=False),
    Column("data", LargeBinary, nullable=False),
)

marks = Table(
    "marks",
    metadata,
    Column("number", Serial, primary_key=True),
    Column("owner", String, nullable=False, index=True),
    Column("question", AnyText, nullable=False),
    Column("hit", AnyText, nullable=False),
    Column("answer", AnyText, nullable=False),
    Column("right", Boolean, nullable=False),
    Column("collection", AnyText, nullable=False),
    Column("source", AnyText, nullable=False),
    Column("document_id", AnyText, nullable=False),
)

users = Table(
    "users",
    metadata,
    Column("id", String, primary_key=True),
    Column("name", String, nullable=False, unique=True),
    Column("admin", Boolean, nullable=False),
    Column("key_hash", String, nullable=False, unique=True),
)

grants = Table(
    "grants",
    metadata,
    Column("user", ForeignKey(users.c.id, ondelete="CASCADE"), primary_key=True),
    Column("collection", AnyText, primary_key=True),
    Column("writes", Boolean, nullable=False),
)

audit = Table(
    "audit",
    metadata,
    Column("number", Serial, primary_key=True),
    Column("time", String, nullable=False),
    Column("user", AnyText, nullable=False),
    Column("action", String, nullable=False),
    Column("details", JSON, nullable=False),
)

stops = Table(
    "stops",
    metadata,
    Column("name", AnyText, nullable=False),
    Column("time", Double, nullable=False),
)

MIGRATIONS: list[Callable[[Connection], None]] = []
"""Step N, from 1, takes the tables from version N to N + 1. Once a version is released, append a step to change it."""


def is_current(db: Connection) -> bool:
    return _version(db) == len(MIGRATIONS) + 1


def upgrade(db: Connection) -> None:
    """Create the tables or bring them up to date, within the caller's transaction."""
    if found := _version(db):
        for step in MIGRATIONS[found - 1 :]:
            step(db)
    else:
        metadata.create_all(db)
    db.execute(properties.delete().where(properties.c.name == "version"))
    db.execute(properties.insert().values(name="version", value=len(MIGRATIONS) + 1))


def _version(db: Connection) -> int:
    """0 for an empty database. One that is too new is refused."""
    if not inspect(db).has_table(properties.name):
        return 0
    found: int = db.execute(select(properties.c.value).where(properties.c.name == "version")).scalar_one()
    if found > len(MIGRATIONS) + 1:
        raise StoreError(too_new("The database of saved runs", found, len(MIGRATIONS) + 1))
    return found
