"""Vectors that a collection has already paid for: a file's that was moved or copied, and most of an edited one's."""

from collections.abc import Mapping
from functools import cached_property

from leadline.core.records import Document, Scope
from leadline.index.base import Fetchable, SourceState
from leadline.ingest import chunking
from leadline.ingest.stage import Vectors, likeness
from leadline.ingest.visit import SyncRecord


class Reuse:
    """For one sync. Only what this version of the chunker cut is used again, since another embedded other text."""

    def __init__(self, store: Fetchable, collection: str, known: Mapping[str, SourceState]) -> None:
        self._store, self._scope, self._known = store, Scope((collection,)), known
        self._forerunners: dict[str, str] = {}

    def note(self, source: str, record: SyncRecord) -> None:
        """A source has been read, and some of its documents are to be embedded."""
        if twin := self._by_digest.get(record.digest):
            self._forerunners[source] = twin
        elif SyncRecord.of(self._known.get(source)).chunker == chunking.VERSION:
            self._forerunners[source] = source

    def vectors(self, document: Document) -> Vectors:
        """Those of the document that this one follows, if there is one."""
        if not (source := self._forerunners.get(document.source)):
            return {}
        # A document that has no id of its own is named after its source.
        name = document.id.replace(document.source, source, 1)
        hits = self._store.chunks(source, self._scope, name)
        vectors = self._store.vectors([hit.id for hit in hits], self._scope) if hits else {}
        return {likeness(hit.title, hit): vectors[hit.id] for hit in hits if hit.id in vectors}

    @cached_property
    def _by_digest(self) -> dict[str, str]:
        records = ((source, SyncRecord.of(state)) for source, state in self._known.items())
        return {
            record.digest: source for source, record in records if record.digest and record.chunker == chunking.VERSION
        }
