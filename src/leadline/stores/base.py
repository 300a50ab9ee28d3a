"""What every store offers. Methods block, and may be called from any thread."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from leadline.records import Chunk, Collection, Document, Hit, Record, Scope


class Entry(Record, frozen=True):
    """A document ready to be stored. `vectors` has a unit row for each chunk; `fingerprint` is the sync's to compare."""

    document: Document
    chunks: Sequence[Chunk]
    vectors: NDArray[np.float32]
    fingerprint: str


class SourceState(Record, frozen=True):
    """What the store knows of a source. `stamp` is the sync's own note, and empty until the source is finished."""

    stamp: str
    documents: int


class Store(Protocol):
    # The catalogue

    def collections(self) -> list[Collection]:
        """All collections, by name, with their counts."""

    def save_collection(self, collection: Collection) -> None:
        """Create a collection, or change its description. Counts are ignored."""

    def drop_collection(self, name: str) -> None:
        """Remove a collection and all in it."""

    # Writing: each call is one transaction

    def syncing(self, collection: str) -> AbstractContextManager[None]:
        """Wait until no other thread or process syncs this collection, and keep them out. Readers go on."""

    def sources(self, collection: str) -> dict[str, SourceState]:
        """Every source that has documents or a stamp."""

    def fingerprints(self, collection: str, source: str) -> dict[str, str]:
        """The fingerprint of each of a source's documents, by id."""

    def write(self, collection: str, entries: Sequence[Entry]) -> None:
        """Add documents, each replacing the one with its source and id, and clear their sources' stamps."""

    def finish_source(self, collection: str, source: str, stamp: str, keep: Iterable[str] | None = None) -> int:
        """Record a source's stamp and remove its documents that are not in `keep`, if given. Returns how many."""

    def remove_sources(self, collection: str, sources: Iterable[str]) -> int:
        """Forget these sources. Returns how many documents went."""

    def documents(self, collection: str) -> Iterator[tuple[Document, str]]:
        """Every stored document, whole, with its fingerprint, in bounded memory."""

    def rebuild(self, collection: Collection, entries: Iterable[Entry]) -> None:
        """Replace all of a collection's chunks, and its embedder, or change nothing. Stamps are kept."""

    # Searching

    def keyword(self, query: str, scope: Scope, k: int) -> list[Hit]:
        """The best `k` chunks by BM25, for any text at all."""

    def dense(self, vector: NDArray[np.float32], scope: Scope, k: int) -> list[Hit]:
        """The nearest `k` chunks by cosine. The scope's collections must share the vector's embedder."""

    def frequencies(self, terms: Iterable[str], scope: Scope) -> tuple[dict[str, int], int]:
        """How many of the scope's chunks hold each term (from `text.words.terms`), and how many chunks it has."""

    def passages(self, ids: Iterable[str], scope: Scope) -> list[Hit]:
        """The chunks with these hit ids that the scope allows, in that order."""

    def chunks(self, source: str, scope: Scope, document_id: str | None = None) -> list[Hit]:
        """The chunks of a source, or of one of its documents, that the scope allows, in reading order."""

    def text(self, hit: Hit) -> str | None:
        """The whole text of a hit's document, or None if the store no longer has that passage."""

    def close(self) -> None: ...
