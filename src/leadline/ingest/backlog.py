"""A large `add` stores its chunks first and their vectors afterwards, so that it can soon be searched by keyword."""

import time
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from typing import TypeVar

import numpy as np

from leadline.index.base import Backlog, Entry
from leadline.ingest import stage
from leadline.ingest.progress import Progress
from leadline.ingest.stage import Chunked
from leadline.models.base import Embedder

T = TypeVar("T")

LARGE = 500
"""An `add` with fewer chunks to embed takes some seconds, and stores each document together with its vectors."""

COMMIT_CHUNKS = 2000
COMMIT_SECONDS = 2.0
"""Each commit has searches refresh what they hold in memory. An interruption loses about this much work."""

_WORDS_SHARE = 10
"""Storing a text takes about one part in this many of the time that embedding it does."""


def entries(documents: Iterable[Chunked], embedder: Embedder, progress: Progress) -> Iterator[list[Entry]]:
    """Batches to store. Once the `add` proves to be large, they lack the vectors that are still to be made."""
    blank, needed = cache(partial(stage.blank, embedder)), 0
    for batch in _commits(documents, Chunked.size, progress):
        needed += sum(len(each.unembedded()) for each in batch)
        if needed < LARGE:
            yield from stage.with_vectors(batch, embedder, progress.advance)
        else:
            yield [each.entry(stage.stacked(each.inputs, blank(), embedder), each.unembedded()) for each in batch]
            progress.advance(sum(len(each.document.text) for each in batch) // _WORDS_SHARE)


def catch_up(backlog: Backlog, count: int, embedder: Embedder, progress: Progress) -> None:
    """Give the `count` chunks that wait their vectors. No file is read."""
    progress.expect_vectors(count, backlog.characters())
    batches = stage.batched(backlog, lambda _: 1, stage.BATCH)
    embedded = stage.vectors(((batch, [each.text for each in batch]) for batch in batches), embedder, progress.advance)
    for done in _commits(embedded, lambda pair: len(pair[0]), progress):
        chunks = [chunk for batch, _ in done for chunk in batch]
        backlog.fill([chunk.key for chunk in chunks], np.concatenate([vectors for _, vectors in done]))
        progress.unembedded -= len(chunks)
        progress.source = chunks[-1].source


def _commits(items: Iterable[T], chunks: Callable[[T], int], progress: Progress) -> Iterator[list[T]]:
    """The items in batches that each end as soon as they are large enough or have taken long enough."""
    batch, size, due = [], 0, time.monotonic() + COMMIT_SECONDS
    for item in items:
        progress.advance()
        batch.append(item)
        if (size := size + chunks(item)) >= COMMIT_CHUNKS or time.monotonic() >= due:
            yield batch
            batch, size, due = [], 0, time.monotonic() + COMMIT_SECONDS
    if batch:
        yield batch
