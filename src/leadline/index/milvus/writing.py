"""Changes to one collection, in an order that a crash may cut anywhere, since Milvus has no transactions.

Nothing old is deleted before what replaces it is in place. A source's sync record and a document's fingerprint are
blanked first and written last, so the next sync does again whatever was not finished.
"""

from collections.abc import Iterable, Iterator, Sequence

import msgspec

from leadline.core.errors import StoreError
from leadline.core.records import Record
from leadline.core.text.words import terms_version
from leadline.index.base import Entry, wrong_size
from leadline.index.listing import without_text
from leadline.index.milvus import rows, tally
from leadline.index.milvus.catalogue import Manifest
from leadline.index.milvus.filters import literal
from leadline.index.milvus.key_value import Item, digest
from leadline.index.milvus.tables import Row, Server, pages

REQUEST_BYTES = 24 * 2**20
"""Bytes in one request. A document whose rows fit changes for all readers at one instant. Milvus takes 64 MB."""
_COUNTED_AT_ONCE = 10_000
_COUNTED = ("id", "document", "length", *tally.FIELDS)


class Synced(Record, frozen=True):
    source: str
    record: str = msgspec.field(name="stamp")

    def item(self) -> Item:
        return Item("stamp", digest(self.source), self, digest(self.source))


class Filed(Record, frozen=True):
    """A document's entry. `version` is the key of its text."""

    source: str
    id: str
    fingerprint: str
    version: str
    place: int
    chunks: int | None = None
    """How many it has. That is not known while it is being changed, nor was it before format 4."""

    @property
    def key(self) -> str:
        return digest(self.source, self.id)

    def item(self, finished: bool = True) -> Item:
        entry = self if finished else self.replace(fingerprint="", chunks=None)
        return Item("document", self.key, entry, *self.owners)

    @property
    def owners(self) -> tuple[str, str]:
        return digest(self.source), self.key


class Change:
    """Writes to a manifest's tables, and keeps `manifest` in step for the caller to save."""

    def __init__(self, server: Server, manifest: Manifest) -> None:
        self.manifest = manifest
        self.records = manifest.records(server, exact=True)
        self._chunks = manifest.chunks(server, exact=True)

    def make_room(self, entries: Sequence[Entry]) -> None:
        """Check that these entries can join the others. The first vectors decide the size of all."""
        if not self.manifest.collection.chunks:
            self.manifest = self.manifest.replace(terms=terms_version(), tags_members=True)
        elif self.manifest.terms != terms_version():
            raise StoreError(
                f"The words of the collection {self.manifest.collection.name!r} were indexed by other rules "
                f"({self.manifest.terms}; here: {terms_version()}). Install those versions, or run `leadline reindex`.",
                code="reindex",
            )
        for dimensions in {entry.vectors.shape[1] for entry in entries if entry.chunks}:
            if self.manifest.dimensions not in (0, dimensions):
                raise wrong_size(self.manifest.collection.name, self.manifest.dimensions, dimensions)
            if not self.manifest.dimensions:
                self._chunks.server.call("drop_collection", self._chunks.name)  # left empty by a crash, if it is there
                self._chunks.create(rows.layout(dimensions))
                self.manifest = self.manifest.replace(dimensions=dimensions)

    def clear_records(self, sources: Iterable[str]) -> None:
        self.records.put(Synced(source, "").item() for source in sources)

    def put(self, entries: Sequence[Entry]) -> None:
        """Add documents, each in place of the one with its source and id."""
        latest = {(entry.document.source, entry.document.id): entry for entry in entries}
        filed, texts, chunks, place = [], [], {}, self.manifest.placed
        for entry in latest.values():
            own, text, version = rows.of(self.manifest.collection.name, entry, place)
            distinct = len({row["id"] for row in own})
            new = Filed(entry.document.source, entry.document.id, entry.fingerprint, version, place, distinct)
            filed.append(new)
            texts.append(Item("text", version, text, *new.owners))
            texts.append(Item("listed", new.key, without_text(text.document), *new.owners))
            chunks[new.key] = own
            place += len(own) or 1
        old = self.records.get("document", chunks, Filed)
        before = self._chunks_of(list(old))
        added = [row for own in chunks.values() for row in own]
        kept = {row["id"] for row in added}
        stale = [row for row in before if row["id"] not in kept]
        for row in stale:
            chunks[row["document"]].append(rows.tombstone(row, self.manifest.dimensions))

        # No text is stored without an entry by which to find it, and no old entry leads to a text that is missing.
        firsts = [new.item(finished=False) for new in filed if new.key not in old]
        self.records.put([*firsts, *texts, *(new.item(finished=False) for new in filed if new.key in old)])
        for request in _requests(chunks.values()):
            self._chunks.upsert(request)
        self._delete(stale)
        for page in pages(new for new in filed if new.key in old):
            current = " or ".join(f'id like "text-{new.version}%"' for new in page)
            self.records.table.delete(f'sort == "text" and {_of([new.key for new in page])} and not ({current})')
        self.records.put(new.item() for new in filed)
        self.manifest = self.manifest.replace(placed=place)
        self._count(len(filed) - len(old), added, before)

    def remove(self, documents: Sequence[Filed]) -> None:
        for page in pages(documents):
            keys = [document.key for document in page]
            self.records.put(document.item(finished=False) for document in page)
            self._delete(before := self._chunks_of(keys))
            self.records.table.delete(_of(keys))
            self._count(-len(page), [], before)

    def settle(self) -> None:
        """Count everything again, and delete the tombstones of a change that was cut short."""
        self.records.keep_only("tally", ())
        empty = self.manifest.collection.replace(documents=self.records.count("document"), chunks=0)
        self.manifest = self.manifest.replace(collection=empty, length=0, tally={})
        if self.manifest.dimensions:
            self._chunks.delete(f'kind == "{rows.GONE}"')
            for page in pages(self._chunks.every(rows.of_kinds(()), _COUNTED), _COUNTED_AT_ONCE):
                self._count(0, page, [])

    def merge_tally(self) -> None:
        if sizes := self.manifest.tally:
            self.manifest = self.manifest.replace(tally=tally.added(self.records, sizes, merge_all=True))

    def _chunks_of(self, documents: Sequence[str]) -> list[Row]:
        which = map(_of, pages(documents)) if self.manifest.dimensions else ()
        return [row for where in which for row in self._chunks.every(where, _COUNTED)]

    def _delete(self, chunks: Sequence[Row]) -> None:
        for page in pages(chunks, 2000):
            self._chunks.delete(f"id in {literal([row['id'] for row in page])}")

    def _count(self, documents: int, added: Sequence[Row], removed: Sequence[Row]) -> None:
        was = self.manifest.collection
        now = was.replace(documents=was.documents + documents, chunks=was.chunks + len(added) - len(removed))
        length = sum(row["length"] for row in added) - sum(row["length"] for row in removed)
        if (sizes := self.manifest.tally) is not None:
            sizes = tally.added(self.records, sizes, tally.Part.of(added), tally.Part.of(removed, -1))
        self.manifest = self.manifest.replace(collection=now, length=self.manifest.length + length, tally=sizes)


def _of(documents: Sequence[str]) -> str:
    return f"document in {literal(documents)}"


def _requests(documents: Iterable[list[Row]]) -> Iterator[list[Row]]:
    """The rows in order, cut between documents unless one is too large for a request."""
    request: list[Row] = []
    room = REQUEST_BYTES
    for own in documents:
        sizes = list(map(rows.size, own))
        for needed, row, size in zip([sum(sizes), *sizes[1:]], own, sizes, strict=False):
            if needed > room and request:
                yield request
                request, room = [], REQUEST_BYTES
            request.append(row)
            room -= size
    yield request
