"""Deriving the words of a large `add` on another core. It takes about as long as chunking and storing together."""

from collections.abc import Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import NamedTuple

from leadline.core.errors import LeadlineError
from leadline.core.records import Chunk
from leadline.index import lexical
from leadline.index.base import Entry
from leadline.ingest.progress import Progress
from leadline.ingest.workers import Workers

_SECONDS = 600
_Labelled = tuple[str, str, str, Sequence[Chunk]]
_Words = list[list[lexical.Indexed]]


class _Batch(NamedTuple):
    entries: list[Entry]
    words: Future[_Words] | None


def derived_ahead(batches: Iterable[list[Entry]], full: int, progress: Progress) -> Generator[list[Entry], None, None]:
    """The same batches. One of `full` chunks is held back until the next can be worked on while it is being stored.

    A smaller one is a sign that documents come slowly, and is not kept waiting.
    """
    held: list[_Batch] = []
    with ThreadPoolExecutor(1, "leadline-words") as pool, Workers(_SECONDS) as workers:
        for entries in batches:
            labelled = [(each.document.source, each.document.id, each.document.title, each.chunks) for each in entries]
            held.append(_Batch(entries, pool.submit(workers.call, _derive, labelled) if held else None))
            kept_back = 1 if sum(len(each.chunks) for each in entries) >= full else 0
            while len(held) > kept_back:
                yield _with_words(held.pop(0), progress)
        for batch in held:
            yield _with_words(batch, progress)


def _derive(documents: Iterable[_Labelled]) -> _Words:
    return [list(lexical.indexed(*each)) for each in documents]


def _with_words(batch: _Batch, progress: Progress) -> list[Entry]:
    """If the worker has failed, the store derives them as it does for any other entry."""
    if batch.words is None:
        return batch.entries
    while not wait([batch.words], 0.1).done:
        progress.advance()
    if isinstance(batch.words.exception(), LeadlineError):
        return batch.entries
    return [entry.replace(derived=own) for entry, own in zip(batch.entries, batch.words.result(), strict=True)]
