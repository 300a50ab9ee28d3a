"""The `Store` interface over a Milvus server.

`leadline_catalogue` lists the collections. Each has a Milvus collection whose name ends in `_chunks`, for its vectors,
terms and passages, and one that ends in `_ledger`, for its documents' text, its counts and the sync's notes. Nothing
else on the server is changed.

A removed document leaves Milvus's disks at its next compaction. Another machine's changes can take a moment to show.
`add`, a page of documents, `within`, a range and `!=` each read the list of a collection's documents, so split tens of
millions of documents into several collections. `where` sees 2,500 of a document's metadata keys and list members, and
keyword search the first 64 KB of a chunk's terms.

Machines that write need the same versions of `rjieba` and `PyStemmer`, and after an upgrade of either, `add` asks for a
`reindex`. `reindex` fills new tables and then switches to them, so it needs room for both.
"""

import re
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from leadline.core.errors import StoreError
from leadline.core.records import Collection, Document, Hit, Kind, Scope
from leadline.index.base import Entry, Finished, SourceState
from leadline.index.listing import Listing, Selection
from leadline.index.memo import in_search, once
from leadline.index.milvus.cache import Cache, CachedReader
from leadline.index.milvus.catalogue import FORMAT, Catalogue, Manifest
from leadline.index.milvus.connection import Address
from leadline.index.milvus.counts import Counts
from leadline.index.milvus.directory import Directory
from leadline.index.milvus.filters import literal
from leadline.index.milvus.kept import Kept
from leadline.index.milvus.key_value import LAYOUT, digest
from leadline.index.milvus.lease import Lease
from leadline.index.milvus.partial import PartlyCachedReader
from leadline.index.milvus.reader import OvertakenError, Reader
from leadline.index.milvus.tables import Server, pages
from leadline.index.milvus.tally import has_removed_words
from leadline.index.milvus.view import View
from leadline.index.milvus.writing import Change, Filed, Synced
from leadline.index.views import ViewedStore

T = TypeVar("T")

_SORTED_AT_ONCE = 4000
_OVERTAKEN = re.compile("collection|requery", re.IGNORECASE)
"""Milvus's words for a table, which a writer may drop, and for its own second read of the rows that a search found."""


class MilvusStore(ViewedStore[View]):
    """Any number of machines may search it at once. Whoever changes a collection holds `syncing` for it.

    `locks` is a folder on this machine, and nothing of the library is kept there.
    """

    def __init__(self, address: Address, locks: Path) -> None:
        self._server = Server(address)
        self._catalogue = Catalogue(self._server)
        self._locks = locks
        self._leases: dict[str, Lease] = {}
        self._changing: dict[str, threading.RLock] = {}
        self._counts = Counts(self._server)
        self._cache = Cache(self._server)
        self._kept = Kept()
        self._directories: dict[str, Directory] = {}

    # The catalogue

    def collections(self) -> list[Collection]:
        manifests = self._at_outset().values() if in_search() else self._catalogue.manifests()
        return [manifest.collection for manifest in manifests]

    def save_collection(self, collection: Collection) -> None:
        with self._turn(collection.name):
            self._catalogue.create()
            [manifest] = self._catalogue.named(collection.name) or [self._new(collection)]
            was = manifest.collection
            embedder = was.embedder if was.chunks or manifest.unsettled else collection.embedder
            now = collection.replace(documents=was.documents, chunks=was.chunks, embedder=embedder)
            dimensions = manifest.dimensions if embedder == was.embedder else 0
            self._catalogue.save(manifest.replace(collection=now, dimensions=dimensions))

    def drop_collection(self, name: str) -> None:
        with self._turn(name):
            self._catalogue.required(name)
            self._catalogue.forget(name)
            self._catalogue.sweep(name)

    def listing(self, collection: str, selection: Selection) -> Listing:
        """Milvus cannot sort, so the source and id of every document are read."""
        directory = self._directory(self._catalogue.required(collection))
        if not selection.contains:
            return Listing(directory.listed(selection.page(directory.filed)), len(directory.filed))
        matching = list(filter(selection.matches, directory.documents))
        return Listing(selection.page(matching), len(matching))

    def document(self, collection: str, source: str, document_id: str) -> Document | None:
        manifest = self._catalogue.required(collection)
        filed = manifest.records(self._server, exact=True).get("document", [digest(source, document_id)], Filed)
        return next((document for document, _ in self._directory(manifest).whole(filed.values())), None)

    # Writing

    @contextmanager
    def syncing(self, collection: str) -> Iterator[None]:
        with Lease(self._catalogue, collection, self._locks) as self._leases[collection]:
            try:
                self._catalogue.sweep(collection)
                before = self._catalogue.named(collection)
                if any(manifest.needs_counting for manifest in before):
                    with self._change(collection):
                        pass
                yield
                after = self._catalogue.named(collection)
                if any(has_removed_words(manifest.tally) for manifest in after):
                    with self._change(collection) as change:
                        change.merge_tally()
                if self._server.is_lite and after != before:
                    self._seal(after)
            finally:
                del self._leases[collection]

    def sources(self, collection: str) -> dict[str, SourceState]:
        for manifest in self._catalogue.named(collection):
            records = manifest.records(self._server, exact=True)
            counts = Counter(filed.source for _, filed in records.find("document", Filed))
            synced = {each.source: each.record for _, each in records.find("stamp", Synced)}
            return {source: SourceState(synced.get(source, ""), counts[source]) for source in {*synced, *counts}}
        return {}

    def fingerprints(self, collection: str, source: str) -> dict[str, str]:
        manifests = self._catalogue.named(collection)
        return {filed.id: filed.fingerprint for manifest in manifests for filed in self._filed(manifest, source)}

    def write(self, collection: str, entries: Sequence[Entry]) -> None:
        with self._change(collection, entries) as change:
            change.clear_records({entry.document.source for entry in entries})
            change.put(entries)

    def backlog(self, collection: str) -> None:
        """A row of Milvus cannot be without its vector."""

    def finish_sources(self, collection: str, sources: Mapping[str, Finished]) -> int:
        with self._turn(collection):
            manifest = self._catalogue.required(collection)
            kept = {source: set(keep) for source, (_, keep) in sources.items() if keep is not None}
            held = (filed for page in pages(kept) for filed in self._filed(manifest, *page))
            if gone := [filed for filed in held if filed.id not in kept[filed.source]]:
                with self._change(collection) as change:
                    change.clear_records({filed.source for filed in gone})
                    change.remove(gone)
            records = (Synced(source, record).item() for source, (record, _) in sources.items())
            manifest.records(self._server, exact=True).put(records)
            return len(gone)

    def remove_sources(self, collection: str, sources: Iterable[str]) -> int:
        removed = 0
        for page in pages(set(sources)):
            with self._change(collection) as change:
                change.clear_records(page)
                change.remove(gone := self._filed(change.manifest, *page))
                change.records.table.delete(f"source in {literal(list(map(digest, page)))}")
                removed += len(gone)
        return removed

    def documents(self, collection: str) -> Iterator[tuple[Document, str]]:
        manifest = self._catalogue.required(collection)
        records = manifest.records(self._server, exact=True)
        # A caller may want only the first few of millions, so the order of writing is kept only within a run.
        runs = pages((filed for _, filed in records.find("document", Filed)), _SORTED_AT_ONCE)
        in_order = (filed for run in runs for filed in sorted(run, key=lambda filed: filed.place))
        for document, filed in self._directory(manifest).whole(in_order):
            yield document, filed.fingerprint

    def rebuild(self, collection: Collection, entries: Iterable[Entry]) -> None:
        with self._turn(collection.name):
            old = self._catalogue.required(collection.name).records(self._server, exact=True)
            try:
                change = Change(self._server, self._new(collection))
                for page in pages(entries):
                    change.make_room(page)
                    change.put(page)
                change.records.put(synced.item() for _, synced in old.find("stamp", Synced))
                with self._turn(collection.name):
                    self._catalogue.save(change.manifest)
            finally:
                # Whichever tables lost. If this fails, the next sync drops them.
                with suppress(StoreError), self._turn(collection.name):
                    self._catalogue.sweep(collection.name)

    # Searching

    def vectors(self, ids: Sequence[str], scope: Scope) -> dict[str, NDArray[np.float32]]:
        return self._look(lambda view: view.vectors(ids), scope.replace(phrases=()))

    def chunks(self, source: str, scope: Scope, document_id: str | None = None) -> list[Hit]:
        return self._look(lambda view: view.chunks(source, document_id), scope.replace(phrases=()))

    def text(self, hit: Hit) -> str | None:
        return self._look(lambda view: view.text(hit.id), Scope((hit.collection,)))

    def close(self) -> None:
        self._server.close()
        self._cache.update([])
        self._kept.update([])

    def _look(self, read: Callable[[View], T], scope: Scope, without: Sequence[Kind] = ()) -> T:
        """A read that a writer overtakes is done again, for as long as the collections go on changing.

        A writer saves the manifest before each change and after it. So if the manifests stand still through two reads,
        what is amiss will not mend by waiting.
        """
        manifests, unchanged = self._searched(scope), 0
        while True:
            strict = unchanged < 2
            try:
                readers = [self._reader(each, scope, without, strict) for each in manifests if each.dimensions]
                return read(View(readers, self._server.pool))
            except StoreError as error:
                if not strict or not (isinstance(error, OvertakenError) or _OVERTAKEN.search(str(error))):
                    raise
            before, manifests = manifests, self._catalogue.named(*scope.collections)
            unchanged = unchanged + 1 if manifests == before else 0

    def _searched(self, scope: Scope) -> list[Manifest]:
        if not in_search():
            return self._catalogue.named(*scope.collections)
        known = self._at_outset()
        return [known[name] for name in dict.fromkeys(scope.collections) if name in known]

    def _at_outset(self) -> dict[str, Manifest]:
        """A search reads the catalogue once, and so learns of all that was written before it began."""

        def read() -> dict[str, Manifest]:
            self._cache.update(manifests := self._catalogue.manifests())
            self._kept.update(manifests)
            return {manifest.collection.name: manifest for manifest in manifests}

        return once(self._catalogue, read)

    def _reader(self, manifest: Manifest, scope: Scope, without: Sequence[Kind], strict: bool) -> Reader:
        arguments = self._server, self._counts, self._directory(manifest), scope, without, strict
        if contents := self._cache.get(manifest):
            return CachedReader(contents, *arguments)
        if in_search() and self._cache.is_too_large(manifest):
            return PartlyCachedReader(self._kept, *arguments)
        return Reader(*arguments)

    def _directory(self, manifest: Manifest) -> Directory:
        """It is kept for as long as the collection stands still."""
        known = self._directories.get(manifest.collection.name)
        if not known or known.manifest != manifest or manifest.unsettled:
            known = self._directories[manifest.collection.name] = Directory(self._server, manifest)
        return known

    def _new(self, collection: Collection) -> Manifest:
        manifest = Manifest.new(collection)
        manifest.records(self._server).table.create(LAYOUT)
        return manifest

    def _filed(self, manifest: Manifest, *sources: str) -> list[Filed]:
        """The documents of these sources."""
        found = manifest.records(self._server, exact=True).find("document", Filed, *map(digest, sources))
        return [filed for _, filed in found]

    def _seal(self, manifests: Sequence[Manifest]) -> None:
        """Milvus seals and indexes new rows by itself. Milvus Lite would go through them one by one in every search."""
        for manifest in manifests:
            self._server.call("flush", manifest.records(self._server).table.name)
            if manifest.dimensions:
                self._server.call("flush", manifest.chunks(self._server).name)

    @contextmanager
    def _turn(self, collection: str) -> Iterator[None]:
        with self._changing.setdefault(collection, threading.RLock()):
            if lease := self._leases.get(collection):
                lease.confirm()
            yield

    @contextmanager
    def _change(self, collection: str, entries: Sequence[Entry] = ()) -> Iterator[Change]:
        """The manifest is marked as unsettled until the block has ended well."""
        with self._turn(collection):
            change = Change(self._server, self._catalogue.required(collection).replace(format=FORMAT))
            if change.manifest.needs_counting:
                change.settle()
            if entries:
                change.make_room(entries)
            self._catalogue.save(change.manifest.replace(unsettled=True))
            yield change
            with self._turn(collection):
                self._catalogue.save(
                    change.manifest.replace(unsettled=False, generation=change.manifest.generation + 1)
                )
