"""The tables, their version, and the steps from each version to the next."""

from collections.abc import Callable

from sqlalchemy import (
    Boolean,
    Column,
    Connection,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    inspect,
    select,
)

from leadline.core.errors import StoreError, too_new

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
)

run_parts = Table(
    "run_parts",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("run", ForeignKey(runs.c.id, ondelete="CASCADE"), nullable=False, index=True),
    Column("kind", String, nullable=False),
    Column("data", LargeBinary, nullable=False),
)

marks = Table(
    "marks",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("question", String, nullable=False),
    Column("hit", String, nullable=False),
    Column("answer", String, nullable=False),
    Column("right", Boolean, nullable=False),
    Column("collection", String, nullable=False),
    Column("source", String, nullable=False),
    Column("document_id", String, nullable=False),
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
