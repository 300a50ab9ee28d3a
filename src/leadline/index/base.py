"""What every store offers, in parts by who needs them. Methods block, and may be called from any thread."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from leadline.core.errors import NotFoundError, StoreError, did_you_mean
from leadline.core.records import Chunk, Collection, Document, Hit, Kind, Record, Scope
from leadline.index import lexical
from leadline.index.listing import Listing, Selection

Warn = Callable[[str], None]
"""Hears what a search had to leave out, such as an attached index that is down. It may be called from any thread."""


def unheard(warning: str) -> None:
    """For a caller that does without what cannot be reached."""


class Entry(Record, frozen=True):
    """A document ready to be stored. `fingerprint` is the sync's to compare.

    `vectors` has a row for each chunk: of unit length, or all zero for references and boilerplate.
    """

    document: Document
    chunks: Sequence[Chunk]
    vectors: NDArray[np.float32]
    fingerprint: str
    unembedded: Mapping[int, str] = {}
    """For a store with a `Backlog`: by its place, the text to embed for each chunk whose row is not its vector yet."""
    derived: Sequence[lexical.Indexed] = ()
    """Its `words`, if they have been derived ahead."""

    def words(self) -> Iterable[lexical.Indexed]:
        """What each chunk is found by."""
        return self.derived or lexical.indexed(self.document.source, self.document.id, self.document.title, self.chunks)


class Waiting(NamedTuple):
    """A chunk that has no vector yet, and the text to embed for it."""

    key: int
    source: str
    text: str


class Backlog(Protocol):
    """A collection's chunks that have no vector yet. Every search but `dense` finds them."""

    def characters(self) -> int:
        """How much text there is to embed."""

    def __iter__(self) -> Iterator[Waiting]:
        """In the order in which they were written, in bounded memory."""

    def fill(self, keys: Sequence[int], vectors: NDArray[np.float32]) -> None:
        """Give these chunks their vectors, in one transaction. One that no longer waits is passed over."""


class SourceState(Record, frozen=True, gc=False):
    """What the store knows of a source. `record` is the sync's, as JSON, and empty until the source is finished."""

    record: str
    documents: int


class Finished(NamedTuple):
    """A source's new sync record. If `keep` is given, its documents with other ids are removed."""

    record: str
    keep: Sequence[str] | None = None


class Found(Record, frozen=True):
    """Some of the chunks that a name leads to, and how many there are in all."""

    hits: Sequence[Hit]
    total: int


class Counted(NamedTuple):
    """How often a chunk holds each of some terms, and how many terms it has in all."""

    counts: Mapping[str, int]
    length: int


def passage_id(collection: str, document: Document, chunk: Chunk) -> str:
    """A chunk's hit id. It is the same in every store and after every sync, for as long as the passage is."""
    return _digest(collection, document.source, document.id, chunk.start, chunk.text)


def is_as_stored(hit: Hit) -> bool:
    """Whether it is a chunk of the library, which no node has widened or rewritten."""
    return hit.id == _digest(hit.collection, hit.source, hit.document_id, hit.start, hit.text)


def _digest(*identity: object) -> str:
    return hashlib.blake2b(repr(identity).encode(), digest_size=10).hexdigest()


def no_collection(name: str, known: Iterable[str]) -> NotFoundError:
    return NotFoundError(f"There is no collection {name!r}.{did_you_mean(name, known)}", code="no_collection")


def wrong_size(collection: str, held: int, given: int) -> StoreError:
    return StoreError(
        f"The collection {collection!r} holds vectors of {held} numbers, and its embedder now gives {given}. "
        "Run `leadline reindex` on it.",
        code="reindex",
    )


class Browsable(Protocol):
    """Collections and whole documents, for the client's lists."""

    def collections(self) -> list[Collection]:
        """All collections, by name, with their counts."""

    def listing(self, collection: str, selection: Selection) -> Listing:
        """A page of a collection's documents, without their text."""

    def document(self, collection: str, source: str, document_id: str) -> Document | None:
        """One document, whole."""

    def documents(self, collection: str) -> Iterator[tuple[Document, str]]:
        """Every stored document, whole, with its fingerprint, in bounded memory."""


class Fetchable(Protocol):
    """Chunks that the caller can name, for citations and for reusing vectors."""

    def passages(self, ids: Iterable[str], scope: Scope) -> list[Hit]:
        """The chunks with these hit ids that the scope allows, in that order."""

    def chunks(self, source: str, scope: Scope, document_id: str | None = None) -> list[Hit]:
        """The chunks of a source, or of one of its documents, that the scope allows, in reading order."""

    def vectors(self, ids: Sequence[str], scope: Scope) -> dict[str, NDArray[np.float32]]:
        """The vector of each of these chunks that has one."""

    def text(self, hit: Hit) -> str | None:
        """The whole text of a hit's document, or None if the store no longer has that passage."""


class Searchable(Fetchable, Protocol):
    """For retrieval. Nothing outside the scope comes back, nor any chunk of a kind in `without`."""

    def keyword(
        self, query: str, scope: Scope, k: int, without: Sequence[Kind] = (), warn: Warn = unheard
    ) -> list[Hit]:
        """The best `k` chunks by BM25 over the terms of `lexical`, for any text at all."""

    def dense(
        self, vector: NDArray[np.float32], scope: Scope, k: int, without: Sequence[Kind] = (), warn: Warn = unheard
    ) -> list[Hit]:
        """The nearest `k` chunks by cosine. The scope's collections must share the vector's embedder."""

    def about(self, keys: Iterable[str], scope: Scope, k: int, without: Sequence[Kind] = ()) -> dict[str, Found]:
        """The first `k` chunks that have each key as a subject (see `lexical`). Unknown keys are left out."""

    def mentioning(
        self, names: Iterable[str], query: str, scope: Scope, k: int, without: Sequence[Kind] = ()
    ) -> dict[str, Found]:
        """Of the chunks that hold all of a name's terms, the best `k` by BM25 for the name and the query together.

        The total of a common name may be that of its rarest term.
        """

    def keyword_scores(self, query: str, ids: Sequence[str], scope: Scope) -> dict[str, float]:
        """The score that `keyword` would give each of these chunks."""

    def term_counts(self, terms: Iterable[str], ids: Sequence[str], scope: Scope) -> dict[str, Counted]:
        """What each of these chunks has of these terms. A row of an attached index is left out."""

    def frequencies(self, terms: Iterable[str], scope: Scope) -> tuple[dict[str, int], int]:
        """How many of the scope's chunks hold each term (from `text.words.terms`), and how many chunks it has."""


class Writable(Browsable, Fetchable, Protocol):
    """For ingestion. Each call is one transaction."""

    def syncing(self, collection: str) -> AbstractContextManager[None]:
        """Wait until no other thread or process syncs this collection, and keep them out. Readers go on."""

    def save_collection(self, collection: Collection) -> None:
        """Create a collection, or change its description (and its embedder, while it is empty). Counts are ignored."""

    def drop_collection(self, name: str) -> None:
        """Remove a collection and all in it."""

    def sources(self, collection: str) -> dict[str, SourceState]:
        """Every source that has documents or a sync record."""

    def fingerprints(self, collection: str, source: str) -> dict[str, str]:
        """The fingerprint of each of a source's documents, by id."""

    def write(self, collection: str, entries: Sequence[Entry]) -> None:
        """Add documents, each replacing the one with its source and id, and clear their sources' sync records."""

    def backlog(self, collection: str) -> Backlog | None:
        """None, if the store cannot hold a chunk without its vector."""

    def finish_sources(self, collection: str, sources: Mapping[str, Finished]) -> int:
        """Save these sources' sync records. Returns how many documents went."""

    def remove_sources(self, collection: str, sources: Iterable[str]) -> int:
        """Forget these sources. Returns how many documents went."""

    def rebuild(self, collection: Collection, entries: Iterable[Entry]) -> None:
        """Replace all of a collection's chunks, and its embedder, or change nothing. Sync records are kept."""


class Store(Searchable, Writable, Protocol):
    def close(self) -> None: ...
