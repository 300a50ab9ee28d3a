"""What a Ray worker runs: the local path's own functions, on one core."""

import pickle
from collections.abc import Mapping, Sequence
from functools import cache
from importlib import metadata
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leadline import parsers
from leadline.core.errors import LeadlineError, ReadError
from leadline.core.records import Document
from leadline.core.settings import Settings
from leadline.index.base import Entry
from leadline.ingest import chunking, stage
from leadline.ingest.workers import Workers
from leadline.models.base import Embedder
from leadline.parsers import Reading


def recipe() -> str:
    """What must be the same on every node for the index to be that of a local `add`."""
    return f"Leadline {metadata.version('leadline')}, parsers {parsers.VERSION}, chunks {chunking.VERSION}"


def call(row: Mapping[str, bytes], recipe: str) -> dict[str, bytes]:
    """Records travel pickled, since Ray Data's tables would not keep their types."""
    try:
        _check(recipe)
        work, parcel = pickle.loads(row["call"])
        return {"result": pickle.dumps(work(parcel))}
    except LeadlineError as error:
        return {"result": pickle.dumps(error)}


def read(settings: Settings, files: Sequence[tuple[str, bytes | ReadError]]) -> list[tuple[str, Reading | ReadError]]:
    """In a process apart, so that a parser that crashes or hangs costs one file, and not the task for ever."""
    outcomes: list[tuple[str, Reading | ReadError]] = []
    with Workers(settings.limits.read_seconds) as workers:
        for source, content in files:
            try:
                if isinstance(content, ReadError):
                    raise content
                outcomes.append((source, workers.call(parsers.read_bytes, content, source, settings)))
            except ReadError as error:
                outcomes.append((source, error))
    return outcomes


def embed(embedder: str, documents: Sequence[Document]) -> list[Entry]:
    return [entry for entries in stage.embed(documents, _embedder(embedder), threads=1) for entry in entries]


def _check(wanted: str) -> None:
    if (own := recipe()) != wanted:
        raise LeadlineError(f"It has {own}, and this machine {wanted}. Install the same packages on every node.")


class _OnOneCore:
    """Ray gives each core a worker of its own, and a lone text is embedded on the caller's thread."""

    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder

    def __getattr__(self, name: str) -> Any:
        return getattr(self._embedder, name)

    def embed_passages(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return np.concatenate([self._embedder.embed_passages([text]) for text in texts])


@cache
def _embedder(name: str) -> Embedder:
    from leadline.models.local import LocalEmbedder

    return _OnOneCore(LocalEmbedder(name))
