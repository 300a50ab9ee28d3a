"""Which collections there are, and which tables hold each. It lives on the server, so every machine sees the same."""

import re
import secrets
import threading
from collections.abc import Callable
from typing import Any

import msgspec

from leadline.core.errors import StoreError, too_new
from leadline.core.records import Collection, Record
from leadline.core.text.words import terms_version
from leadline.index.base import no_collection
from leadline.index.milvus.connection import UnreachableError
from leadline.index.milvus.key_value import LAYOUT, Item, KeyValueTable, digest
from leadline.index.milvus.tables import Server, Table

TABLE = "leadline_catalogue"
FORMAT = 4
"""Raise it with any change to the tables or to the values in them, and go on reading the earlier formats."""


class Manifest(Record, frozen=True, kw_only=True):
    """A collection's entry. Saving one with another `prefix` swaps all of its contents at once."""

    collection: Collection
    prefix: str
    """How the names of its two tables begin."""
    terms: str
    """The `terms_version` under which its chunks were indexed."""
    dimensions: int = 0
    """Zero until its first chunk, and it has no table of chunks until then."""
    length: int = 0
    """The terms in all its chunks."""
    placed: int = 0
    """How many chunks it has ever been given. Of two with equal scores, the earlier comes first."""
    generation: int = 0
    tags_members: bool = False
    """Whether all its chunks are tagged with each member of a list in their metadata. In format 1, none was."""
    tally: dict[str, int] | None = None
    """The size of each part of its tally, by name. Before format 3 it had none."""
    format: int
    unsettled: bool = False
    """A change is under way, or was cut short, so the counts may be off."""

    @classmethod
    def new(cls, collection: Collection) -> "Manifest":
        prefix = f"{_family(collection.name)}_{secrets.token_hex(4)}"
        empty = collection.replace(documents=0, chunks=0)
        return cls(collection=empty, prefix=prefix, terms=terms_version(), tally={}, format=FORMAT)

    @property
    def needs_counting(self) -> bool:
        return self.unsettled or self.tally is None

    def chunks(self, server: Server, exact: bool = False) -> Table:
        return Table(server, f"{self.prefix}_chunks", exact)

    def records(self, server: Server, exact: bool = False) -> KeyValueTable:
        """Its sync records, documents, texts and tally."""
        return KeyValueTable(Table(server, f"{self.prefix}_ledger", exact))


class Catalogue:
    """Reading it creates nothing, so a token that may only read will do."""

    def __init__(self, server: Server, exact: bool = False) -> None:
        self.server = server
        self._records = KeyValueTable(Table(server, TABLE, exact))
        self._unchecked = KeyValueTable(Table(server, TABLE, exact, ours=False))
        self._ready = False
        self._preparing = threading.Lock()

    def manifests(self) -> list[Manifest]:
        found = self._saved(lambda records: dict(records.find("shelf", dict)))
        return sorted(map(self._read, found.values()), key=lambda manifest: manifest.collection.name)

    def named(self, *names: str) -> list[Manifest]:
        """Those of these collections that exist, in this order."""
        keys = dict.fromkeys(map(digest, names))
        found = self._saved(lambda records: records.get("shelf", keys, dict)) if keys else {}
        return [self._read(found[key]) for key in keys if key in found]

    def required(self, name: str) -> Manifest:
        for manifest in self.named(name):
            return manifest
        raise no_collection(name, [manifest.collection.name for manifest in self.manifests()])

    def save(self, manifest: Manifest) -> None:
        key = digest(manifest.collection.name)
        self.create()
        self._records.put([Item("shelf", key, manifest, key)])

    def forget(self, name: str) -> None:
        self._records.table.delete(f'sort == "shelf" and source == "{digest(name)}"')

    def sweep(self, name: str) -> None:
        """Drop the tables that were made for a collection and that it does not use."""
        used = tuple(manifest.prefix for manifest in self.named(name))
        for table in self.server.call("list_collections"):
            ours = re.fullmatch(rf"{_family(name)}_[0-9a-f]{{8}}_(chunks|ledger)", table)
            if ours and not table.startswith(used):
                self.server.call("drop_collection", table)

    def create(self) -> None:
        if not self._exists():
            with self._preparing:
                self._records.table.create(LAYOUT)
                self._ready = True

    def _saved(self, read: Callable[[KeyValueTable], dict[str, Any]]) -> dict[str, Any]:
        """A table that gives a manifest is ours and is ready. Only one that gives none has to be examined."""
        if not self._ready:
            try:
                if found := read(self._unchecked):
                    self._ready = True
                    return found
            except UnreachableError:
                raise
            except StoreError:
                pass  # It may be missing, half made, released or another program's.
        return read(self._records) if self._exists() else {}

    def _exists(self) -> bool:
        if not self._ready and self.server.call("has_collection", TABLE):
            fields = {field["name"] for field in self.server.call("describe_collection", TABLE)["fields"]}
            if not fields >= LAYOUT.fields.keys():
                raise StoreError(
                    f"{TABLE} in Milvus at {self.server.address} is another program's. Name another database: "
                    "milvus://HOST:PORT/DATABASE."
                )
            with self._preparing:
                if not self._records.table.is_loaded():
                    self._records.table.create(LAYOUT)
                self._ready = True
        return self._ready

    def _read(self, saved: dict[str, Any]) -> Manifest:
        """The format is looked at first, since a newer one may have any shape."""
        if saved["format"] > FORMAT:
            raise StoreError(too_new(f"A collection in Milvus at {self.server.address}", saved["format"], FORMAT))
        return msgspec.convert(saved, Manifest)


def _family(name: str) -> str:
    """A name of any script as one that Milvus takes, and that its keeper can still recognise."""
    return "_".join(["leadline", *re.findall("[a-z0-9]+", name.lower()[:32]), digest(name)[:16]])
