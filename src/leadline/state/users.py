"""A server's users, their keys and their grants."""

import hashlib
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby

from sqlalchemy import Connection, Executable, bindparam, select

from leadline.core.errors import NotFoundError, UsageError, did_you_mean
from leadline.state.database import Database
from leadline.state.records import User
from leadline.state.schema import grants, users

_LONGEST_NAME = 200
_ALL = select(users, grants.c.collection, grants.c.writes).outerjoin(grants).order_by(users.c.name, grants.c.collection)
_BY = {column: _ALL.where(users.c[column] == bindparam("value")) for column in ("id", "name", "key_hash")}
_ANY = select(users.c.id).limit(1)


class UserStore:
    """Nothing is cached, so a change holds from the next request on, in every process."""

    def __init__(self, database: Database) -> None:
        self.database = database

    def all(self) -> list[User]:
        return self._read(_ALL)

    def any(self) -> bool:
        return bool(self.database.read(_ANY))

    def named(self, name: str) -> User | None:
        return self._one("name", name) if name.isprintable() else None

    def with_id(self, user_id: str) -> User | None:
        return self._one("id", user_id)

    def with_key(self, key: str) -> User | None:
        return self._one("key_hash", _hashed(key))

    def add(self, name: str, *, admin: bool = False, read: Iterable[str] = (), write: Iterable[str] = ()) -> str:
        """Returns the new user's key, which cannot be had again."""
        if not (name.isprintable() and name == name.strip() and 0 < len(name) <= _LONGEST_NAME):
            raise UsageError(f"A user's name is 1 to {_LONGEST_NAME} printable characters, with no space at its ends.")
        key, user_id = _new_key(), secrets.token_hex(8)
        with self._changing() as db:
            if db.scalar(select(users.c.id).where(users.c.name == name)):
                raise UsageError(f"There is already a user {name!r}. `leadline users rotate` gives them a new key.")
            db.execute(users.insert().values(id=user_id, name=name, admin=admin, key_hash=_hashed(key)))
            _grant(db, User(name, user_id, admin), read, write)
        return key

    def grant(self, name: str, *, read: Iterable[str] = (), write: Iterable[str] = ()) -> None:
        """Each takes the place of any earlier grant on its collection."""
        user = self._existing(name)
        with self._changing() as db:
            _grant(db, user, read, write)

    def revoke(self, name: str, collection: str) -> None:
        user = self._existing(name)
        if user.admin:
            raise UsageError(f"{name!r} is an admin, and can use every collection. Remove them, and add them again.")
        if collection not in user.read:
            raise NotFoundError(f"{name!r} has no grant on {collection!r}.{did_you_mean(collection, user.read)}")
        with self._changing() as db:
            db.execute(grants.delete().where(grants.c.user == user.id, grants.c.collection == collection))

    def rotate(self, name: str) -> str:
        """Returns a new key, and ends the old one."""
        user, key = self._existing(name), _new_key()
        with self._changing() as db:
            db.execute(users.update().where(users.c.id == user.id).values(key_hash=_hashed(key)))
        return key

    def remove(self, name: str) -> None:
        """Their runs and marks stay. A later user of the same name has another id, and does not inherit them."""
        user = self._existing(name)
        with self._changing() as db:
            db.execute(users.delete().where(users.c.id == user.id))

    @contextmanager
    def _changing(self) -> Iterator[Connection]:
        """A power cut must not bring back what was revoked."""
        with self.database.writing() as db:
            yield db
        self.database.flush()

    def _existing(self, name: str) -> User:
        if user := self.named(name):
            return user
        cure = did_you_mean(name, (each.name for each in self.all())) or " `leadline users list` lists them."
        raise NotFoundError(f"There is no user {name!r}.{cure}")

    def _one(self, column: str, value: str) -> User | None:
        return next(iter(self._read(_BY[column], value=value)), None)

    def _read(self, query: Executable, **values: str) -> list[User]:
        found = []
        for user, rows in groupby(self.database.read(query, **values), lambda row: User(row.name, row.id, row.admin)):
            granted = {row.collection: row.writes for row in rows if row.collection is not None}
            found.append(user.replace(read=tuple(granted), write=tuple(filter(granted.get, granted))))
        return found


def _grant(db: Connection, user: User, read: Iterable[str], write: Iterable[str]) -> None:
    for collection, writes in (dict.fromkeys(read, False) | dict.fromkeys(write, True)).items():
        if user.admin:
            raise UsageError("An admin can use every collection, and takes no grants.")
        if not collection.strip() or collection.encode(errors="replace").decode() != collection:
            raise UsageError(f"{collection!r} cannot be a collection's name.")
        db.execute(grants.delete().where(grants.c.user == user.id, grants.c.collection == collection))
        db.execute(grants.insert().values(user=user.id, collection=collection, writes=writes))


def _new_key() -> str:
    return f"ll_{secrets.token_urlsafe(32)}"


def _hashed(key: str) -> str:
    """A key is 256 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(key.encode()).hexdigest()
