"""Chunk and embed: plain functions that touch no store, so that they can run in any process on any machine."""

import hashlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from itertools import accumulate
from typing import Any, NamedTuple, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from leadline.core.errors import ModelError
from leadline.core.records import Chunk, Document, Hit
from leadline.index.base import Entry
from leadline.ingest import chunking
from leadline.ingest.workers import cores
from leadline.models.base import Embedder

T = TypeVar("T")

BATCH = 32
"""Passages in one call of the embedder: about half a second of one core."""

Vectors = Mapping[object, NDArray[np.float32]]
"""Vectors that need not be made again, by `likeness`."""

Advance = Callable[[int], None]
"""Hears how many more characters are done, also within a long document. It may raise to end the work."""

_Input = str | NDArray[np.float32]
"""A chunk's text to embed, or its vector if that is ready. An empty text gets zeros."""
_Calls = list[tuple[Future[NDArray[np.float32]], int]]


class Chunked(NamedTuple):
    """A document with its chunks, and an input for each."""

    document: Document
    chunks: list[Chunk]
    inputs: list[_Input]

    def size(self) -> int:
        """In chunks. A document that has none takes room too."""
        return len(self.chunks) or 1

    def unembedded(self) -> dict[int, str]:
        return _texts(self.inputs)

    def entry(self, vectors: NDArray[np.float32], unembedded: Mapping[int, str] | None = None) -> Entry:
        return Entry(self.document, self.chunks, vectors, fingerprint(self.document), unembedded or {})


def labelled(documents: Iterable[Document], metadata: Mapping[str, Any]) -> list[Document]:
    """The documents with the caller's metadata, which beats their own."""
    return [document.replace(metadata={**document.metadata, **metadata}) for document in documents]


def fingerprint(document: Document) -> str:
    """Equal for two documents only if they would be stored alike."""
    encoded = msgspec.json.encode((chunking.VERSION, document), enc_hook=str, order="deterministic")
    return hashlib.sha256(encoded).hexdigest()[:32]


def likeness(title: str, chunk: Chunk | Hit) -> object:
    """All that one version of the chunker embeds of a chunk."""
    return title, chunk.headings, chunk.context, chunk.kind, chunk.text


def chunked(
    documents: Iterable[Document], embedder: Embedder, earlier: Callable[[Document], Vectors] = lambda document: {}
) -> Iterator[Chunked]:
    """Each document with its chunks, which take the vectors that `earlier` has for them."""
    for document in documents:
        passages, known = chunking.split(document, embedder), earlier(document)
        inputs = [known.get(likeness(document.title, chunk), text) for chunk, text in passages]
        yield Chunked(document, [chunk for chunk, _ in passages], inputs)


def embed(
    documents: Iterable[Document], embedder: Embedder, advance: Advance = lambda characters: None, threads: int = 0
) -> Iterator[list[Entry]]:
    """An entry for each document, in order and in batches, made on `threads` or all cores. Few are held at once."""
    return with_vectors(chunked(documents, embedder), embedder, advance, threads)


def with_vectors(
    documents: Iterable[Chunked], embedder: Embedder, advance: Advance, threads: int = 0
) -> Iterator[list[Entry]]:
    """`embed`, for documents that have their chunks."""
    batches = batched(documents, Chunked.size, BATCH)
    work = ((batch, [given for each in batch for given in each.inputs]) for batch in batches)
    for batch, rows in vectors(work, embedder, advance, threads):
        # What the embedder did not read, such as a chunk whose vector was ready, is done as well.
        advance(max(0, sum(len(each.document.text) - _characters(each.inputs) for each in batch)))
        ends = accumulate(len(each.chunks) for each in batch)
        yield [each.entry(rows[end - len(each.chunks) : end]) for each, end in zip(batch, ends, strict=True)]


def vectors(
    work: Iterable[tuple[T, Sequence[_Input]]], embedder: Embedder, advance: Advance, threads: int = 0
) -> Iterator[tuple[T, NDArray[np.float32]]]:
    """Each item of work in order, with a row for each of its inputs. The next few are embedded meanwhile."""
    threads = threads or cores()
    pool = ThreadPoolExecutor(threads, thread_name_prefix="leadline-embed")
    waiting: deque[tuple[T, _Calls]] = deque()
    try:
        for item, inputs in work:
            parts = (inputs[at : at + BATCH] for at in range(0, len(inputs), BATCH))
            waiting.append((item, [(pool.submit(_embedded, part, embedder), _characters(part)) for part in parts]))
            while sum(len(calls) or 1 for _, calls in waiting) > 2 * threads:
                yield _awaited(*waiting.popleft(), advance)
        while waiting:
            yield _awaited(*waiting.popleft(), advance)
    finally:
        pool.shutdown(cancel_futures=True)


def batched(items: Iterable[T], size: Callable[[T], int], enough: int) -> Iterator[list[T]]:
    """The items in order, in batches that each end as soon as their sizes add up to `enough`."""
    batch, total = [], 0
    for item in items:
        batch.append(item)
        if (total := total + size(item)) >= enough:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


def blank(embedder: Embedder) -> NDArray[np.float32]:
    """Zeros, as many as the embedder gives numbers."""
    return np.zeros(embedder.embed_passages(["width"]).shape[1], np.float32)


def stacked(inputs: Sequence[_Input], zeros: NDArray[np.float32], embedder: Embedder) -> NDArray[np.float32]:
    """A row for each input: its vector, or zeros for a text."""
    rows = [zeros if isinstance(given, str) else given for given in inputs]
    if any(len(row) != len(zeros) for row in rows):
        raise ModelError(
            f"{embedder.name} no longer gives vectors like the collection's. Run `leadline reindex` on it.",
            code="reindex",
        )
    return np.array(rows, np.float32).reshape(len(rows), len(zeros))


def _texts(inputs: Sequence[_Input]) -> dict[int, str]:
    return {at: given for at, given in enumerate(inputs) if isinstance(given, str) and given}


def _characters(inputs: Sequence[_Input]) -> int:
    return sum(map(len, _texts(inputs).values()))


def _embedded(inputs: Sequence[_Input], embedder: Embedder) -> NDArray[np.float32]:
    rows = list(inputs)
    if texts := _texts(inputs):
        for at, vector in zip(texts, embedder.embed_passages(list(texts.values())), strict=True):
            rows[at] = vector
    known = next((row for row in rows if not isinstance(row, str)), None)
    return stacked(rows, blank(embedder) if known is None else np.zeros_like(known), embedder)


def _awaited(item: T, calls: _Calls, advance: Advance) -> tuple[T, NDArray[np.float32]]:
    rows = []
    for call, characters in calls:
        while not wait([call], 0.1).done:
            advance(0)
        rows.append(call.result())
        advance(characters)
    return item, np.concatenate(rows) if rows else np.empty((0, 0), np.float32)
