"""Chunk and embed: plain functions that touch no store, so that they can run in any process on any machine."""

import hashlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from leadline.core.errors import ModelError
from leadline.core.records import Chunk, Document, Hit
from leadline.index.base import Entry
from leadline.ingest import chunking
from leadline.ingest.chunking import Embeddable
from leadline.ingest.workers import cores
from leadline.models.base import Embedder

T = TypeVar("T")

BATCH = 32
"""Passages in one call of the embedder: about half a second of one core, which is all that an interruption loses."""

Vectors = Mapping[object, NDArray[np.float32]]
"""Vectors that need not be made again, by `likeness`."""

_Input = str | NDArray[np.float32]
_Batch = list[tuple[Document, list[Embeddable]]]
_Calls = list[tuple[Future[NDArray[np.float32]], int]]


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


def embed(
    documents: Iterable[Document],
    embedder: Embedder,
    advance: Callable[[int], None] = lambda characters: None,
    threads: int = 0,
    earlier: Callable[[Document], Vectors] = lambda document: {},
) -> Iterator[list[Entry]]:
    """An entry for each document, in order and in batches, made on `threads` or all cores. Few are held at once.

    `advance` hears how many more characters are done, also within a long document. It may raise to end the work.
    """
    threads = threads or cores()
    pool = ThreadPoolExecutor(threads, thread_name_prefix="leadline-embed")
    waiting: deque[tuple[_Batch, _Calls]] = deque()
    chunked = ((document, chunking.split(document, embedder)) for document in documents)
    try:
        for batch in batched(chunked, lambda pair: len(pair[1]) or 1, BATCH):
            inputs = [each for document, own in batch for each in _inputs(document, own, earlier(document))]
            sizes = [len(passage.chunk.text) for _, own in batch for passage in own]
            calls = [
                (pool.submit(_vectors, embedder, inputs[at : at + BATCH]), sum(sizes[at : at + BATCH]))
                for at in range(0, len(inputs), BATCH)
            ]
            waiting.append((batch, calls))
            while sum(len(calls) or 1 for _, calls in waiting) > 2 * threads:
                yield _entries(*waiting.popleft(), advance)
        while waiting:
            yield _entries(*waiting.popleft(), advance)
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


def _inputs(document: Document, passages: list[Embeddable], known: Vectors) -> list[_Input]:
    return [known.get(likeness(document.title, chunk), text) for chunk, text in passages]


def _vectors(embedder: Embedder, inputs: list[_Input]) -> NDArray[np.float32]:
    """A row for each text or ready vector, and zeros for an empty text."""
    rows = {at: given for at, given in enumerate(inputs) if not isinstance(given, str)}
    if texts := {at: given for at, given in enumerate(inputs) if isinstance(given, str) and given}:
        rows.update(zip(texts, embedder.embed_passages(list(texts.values())), strict=True))
    if len({len(row) for row in rows.values()}) > 1:
        raise ModelError(
            f"{embedder.name} no longer gives vectors like the collection's. Run `leadline reindex` on it.",
            code="reindex",
        )
    zeros = np.zeros_like(next(iter(rows.values())) if rows else embedder.embed_passages(["width"])[0])
    return np.stack([rows.get(at, zeros) for at in range(len(inputs))])


def _entries(batch: _Batch, calls: _Calls, advance: Callable[[int], None]) -> list[Entry]:
    rows = []
    for call, characters in calls:
        while not wait([call], 0.1).done:
            advance(0)
        rows.append(call.result())
        advance(characters)
    advance(sum(len(document.text) for document, _ in batch) - sum(characters for _, characters in calls))
    vectors = np.concatenate(rows) if rows else np.empty((0, 0), np.float32)
    entries = []
    for document, passages in batch:
        own, vectors = vectors[: len(passages)], vectors[len(passages) :]
        entries.append(Entry(document, [passage.chunk for passage in passages], own, fingerprint(document)))
    return entries
