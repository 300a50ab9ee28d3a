"""The store as one user has it. What they may not read does not exist in it, whatever scope a caller passes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager

import numpy as np
from numpy.typing import NDArray

from leadline.core.errors import ForbiddenError
from leadline.core.records import Collection, Document, Hit, Kind, Scope
from leadline.core.sources import WEB
from leadline.index.base import (
    Backlog,
    Counted,
    Entry,
    Finished,
    Found,
    SourceState,
    Store,
    Warn,
    no_collection,
    unheard,
)
from leadline.index.listing import Listing, Selection


class GrantedStore:
    """A `Store`. Nothing is passed on by default, so a method that stores gain is closed until it is written here."""

    def __init__(self, whole: Store, read: Iterable[str], write: Iterable[str]) -> None:
        self._whole, self._read, self._write = whole, frozenset(read), frozenset(write)

    def collections(self) -> list[Collection]:
        return [each for each in self._whole.collections() if each.name in self._read]

    def listing(self, collection: str, selection: Selection) -> Listing:
        return self._whole.listing(self._readable(collection), selection)

    def document(self, collection: str, source: str, document_id: str) -> Document | None:
        return self._whole.document(self._readable(collection), source, document_id)

    def documents(self, collection: str) -> Iterator[tuple[Document, str]]:
        return self._whole.documents(self._readable(collection))

    def sources(self, collection: str) -> dict[str, SourceState]:
        return self._whole.sources(self._readable(collection))

    def fingerprints(self, collection: str, source: str) -> dict[str, str]:
        return self._whole.fingerprints(self._readable(collection), source)

    def text(self, hit: Hit) -> str | None:
        return self._whole.text(hit) if hit.collection in self._read or hit.collection == WEB else None

    # Searching

    def passages(self, ids: Iterable[str], scope: Scope) -> list[Hit]:
        return self._whole.passages(ids, self._narrowed(scope))

    def chunks(self, source: str, scope: Scope, document_id: str | None = None) -> list[Hit]:
        return self._whole.chunks(source, self._narrowed(scope), document_id)

    def vectors(self, ids: Sequence[str], scope: Scope) -> dict[str, NDArray[np.float32]]:
        return self._whole.vectors(ids, self._narrowed(scope))

    def keyword(
        self, query: str, scope: Scope, k: int, without: Sequence[Kind] = (), warn: Warn = unheard
    ) -> list[Hit]:
        return self._whole.keyword(query, self._narrowed(scope), k, without, warn)

    def dense(
        self, vector: NDArray[np.float32], scope: Scope, k: int, without: Sequence[Kind] = (), warn: Warn = unheard
    ) -> list[Hit]:
        return self._whole.dense(vector, self._narrowed(scope), k, without, warn)

    def about(self, keys: Iterable[str], scope: Scope, k: int, without: Sequence[Kind] = ()) -> dict[str, Found]:
        return self._whole.about(keys, self._narrowed(scope), k, without)

    def mentioning(
        self, names: Iterable[str], query: str, scope: Scope, k: int, without: Sequence[Kind] = ()
    ) -> dict[str, Found]:
        return self._whole.mentioning(names, query, self._narrowed(scope), k, without)

    def keyword_scores(self, query: str, ids: Sequence[str], scope: Scope) -> dict[str, float]:
        return self._whole.keyword_scores(query, ids, self._narrowed(scope))

    def term_counts(self, terms: Iterable[str], ids: Sequence[str], scope: Scope) -> dict[str, Counted]:
        return self._whole.term_counts(terms, ids, self._narrowed(scope))

    def frequencies(self, terms: Iterable[str], scope: Scope) -> tuple[dict[str, int], int]:
        return self._whole.frequencies(terms, self._narrowed(scope))

    # Writing

    def syncing(self, collection: str) -> AbstractContextManager[None]:
        return self._whole.syncing(self.writable(collection))

    def save_collection(self, collection: Collection) -> None:
        self.writable(collection.name)
        self._whole.save_collection(collection)

    def drop_collection(self, name: str) -> None:
        self._whole.drop_collection(self.writable(name))

    def write(self, collection: str, entries: Sequence[Entry]) -> None:
        self._whole.write(self.writable(collection), entries)

    def backlog(self, collection: str) -> Backlog | None:
        return self._whole.backlog(self.writable(collection))

    def finish_sources(self, collection: str, sources: Mapping[str, Finished]) -> int:
        return self._whole.finish_sources(self.writable(collection), sources)

    def remove_sources(self, collection: str, sources: Iterable[str]) -> int:
        return self._whole.remove_sources(self.writable(collection), sources)

    def rebuild(self, collection: Collection, entries: Iterable[Entry]) -> None:
        self.writable(collection.name)
        self._whole.rebuild(collection, entries)

    def close(self) -> None:
        """The store is not one user's to close."""

    def writable(self, collection: str) -> str:
        """The name, if the user may change that collection."""
        if self._readable(collection) not in self._write:
            raise ForbiddenError(f"You may read the collection {collection!r}, but not change it.")
        return collection

    def _readable(self, collection: str) -> str:
        if collection not in self._read:
            raise no_collection(collection, self._read)
        return collection

    def _narrowed(self, scope: Scope) -> Scope:
        return scope.replace(collections=tuple(name for name in scope.collections if name in self._read))
