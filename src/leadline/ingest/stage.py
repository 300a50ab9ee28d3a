"""Chunk and embed: plain functions that touch no store, so that they can run in any process on any machine."""

import hashlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from leadline.ingest import chunking
from leadline.ingest.chunking import Passage
from leadline.ingest.workers import cores
from leadline.models.base import Embedder
from leadline.records import Document
from leadline.stores.base import Entry

BATCH = 32
"""Passages in one call of the embedder: about half a second of one core, which is all that an interruption loses."""

_Batch = list[tuple[Document, list[Passage]]]
_Calls = list[tuple[Future[NDArray[np.float32]], int]]


def labelled(documents: Iterable[Document], metadata: Mapping[str, Any]) -> list[Document]:
    """The documents with the caller's metadata, which beats their own."""
    return [document.replace(metadata={**document.metadata, **metadata}) for document in documents]


def fingerprint(document: Document) -> str:
    """Equal for two documents only if they would be stored alike."""
    encoded = msgspec.json.encode((chunking.VERSION, document), enc_hook=str, order="deterministic")
    return hashlib.sha256(encoded).hexdigest()[:32]


def embed(
    documents: Iterable[Document],
    embedder: Embedder,
    advance: Callable[[int], None] = lambda characters: None,
    threads: int = 0,
) -> Iterator[list[Entry]]:
    """An entry for each document, in order and in batches, made on `threads` or all cores. Few are held at once.

    `advance` hears how many more characters are done, also within a long document. It may raise to end the work.
    """
    threads = threads or cores()
    pool = ThreadPoolExecutor(threads, thread_name_prefix="leadline-embed")
    waiting: deque[tuple[_Batch, _Calls]] = deque()
    try:
        for batch in _batches(documents, embedder):
            passages = [passage for _, own in batch for passage in own]
            calls = [
                (pool.submit(_vectors, embedder, [p.text for p in part]), sum(len(p.chunk.text) for p in part))
                for part in (passages[at : at + BATCH] for at in range(0, len(passages), BATCH))
            ]
            waiting.append((batch, calls))
            while sum(len(calls) or 1 for _, calls in waiting) > 2 * threads:
                yield _entries(*waiting.popleft(), advance)
        while waiting:
            yield _entries(*waiting.popleft(), advance)
    finally:
        pool.shutdown(cancel_futures=True)


def _batches(documents: Iterable[Document], embedder: Embedder) -> Iterator[_Batch]:
    batch: _Batch = []
    size = 0
    for document in documents:
        passages = chunking.split(document, embedder)
        batch.append((document, passages))
        size += len(passages) or 1
        if size >= BATCH:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _vectors(embedder: Embedder, texts: list[str]) -> NDArray[np.float32]:
    """A row for each text, and zeros for an empty one. If all are empty, one is embedded only to learn the width."""
    wanted = [at for at, text in enumerate(texts) if text]
    rows = embedder.embed_passages([texts[at] for at in wanted] or ["width"])
    vectors = np.zeros((len(texts), rows.shape[1]), np.float32)
    vectors[wanted] = rows[: len(wanted)]
    return vectors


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
