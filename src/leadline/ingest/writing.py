"""Bringing a collection into line with what was read, and counting what that changed."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import chain

from leadline.core.records import Collection, Document
from leadline.index.base import Entry, Finished, SourceState
from leadline.ingest import backlog, stage
from leadline.ingest.cluster import Cluster
from leadline.ingest.languages import Foreign, foreign_languages
from leadline.ingest.progress import Progress
from leadline.ingest.result import AddResult, Problem
from leadline.ingest.reuse import Reuse
from leadline.ingest.services import Services
from leadline.ingest.spool import spooled
from leadline.ingest.stage import fingerprint
from leadline.ingest.upkeep import rebuild
from leadline.ingest.visit import SyncRecord, Visit
from leadline.ingest.words import derived_ahead
from leadline.models.base import ENGLISH_EMBEDDER, MULTILINGUAL_EMBEDDER, Embedder


@dataclass
class _Change:
    """A source that was read. Its record is saved after its last document, so an interrupted sync reads it again."""

    source: str
    record: SyncRecord
    keep: list[str] | None = None
    documents: list[Document] = field(default_factory=list)
    replaces: set[str] = field(default_factory=set)
    foreign: Foreign = field(default_factory=Foreign)
    written: int = 0


class Writer:
    """Writes to one collection, whose sync lock the caller holds. If it is new, its first document creates it."""

    def __init__(
        self,
        services: Services,
        collection: Collection,
        exists: bool,
        known: Mapping[str, SourceState],
        progress: Progress,
    ) -> None:
        self.collection = collection
        self.exists = exists
        self.skipped: list[Problem] = []
        self.failed: list[Problem] = []
        self.warnings: list[str] = []
        self.foreign: dict[str, None] = {}
        """The sources, in order, that have text which the embedder cannot read."""
        self._services = services
        self._known = known
        self._progress = progress
        self._reuse = Reuse(services.store, collection.name, known)
        self._counts: Counter[str] = Counter()
        self._open: deque[_Change] = deque()

    def write(
        self,
        visits: Iterable[Visit],
        choose_embedder: bool,
        cluster: Cluster | None = None,
        starting: Callable[[], None] = lambda: None,
    ) -> None:
        """Store what has changed. The embedder is loaded only if something has.

        `starting` is called before the first document is stored, when the collection exists. If there is much to embed,
        that is left to `catch_up`.
        """
        changes: Iterator[_Change] = filter(None, map(self._compare, visits))
        with ExitStack() as stack:
            if choose_embedder:
                surveyed = stack.enter_context(spooled(self._choose_embedder(changes), self._services.settings.home))
                changes = chain(surveyed, changes)
            documents = self._documents(changes)
            if (first := next(documents, None)) is None:
                return
            embedder = self._services.models.embedder(self.collection.embedder)
            if not self.exists:
                self._services.store.save_collection(self.collection)
                self.exists = True
            starting()
            for entries in self._entries(chain([first], documents), embedder, cluster):
                self._store(entries, embedder)

    def catch_up(self) -> None:
        """Make the vectors that this sync, or an earlier one that was cut short, has left for later."""
        store, name = self._services.store, self.collection.name
        count = sum(each.unembedded for each in store.collections() if each.name == name)
        if count and (waiting := store.backlog(name)):
            backlog.catch_up(waiting, count, self._services.models.embedder(self.collection.embedder), self._progress)

    def remove(self, sources: Iterable[str]) -> None:
        if stored := [source for source in sources if source in self._known]:
            self._counts["removed"] += self._services.store.remove_sources(self.collection.name, stored)

    def result(self, remembered: tuple[str, ...] = (), unchanged: int = 0) -> AddResult:
        """`unchanged` counts the documents of the sources that got no visit."""
        counts = self._counts + Counter(unchanged=unchanged)
        skipped, failed = (tuple(sorted(set(problems), key=_source)) for problems in (self.skipped, self.failed))
        return AddResult(**counts, skipped=skipped, failed=failed, warnings=tuple(self.warnings), remembered=remembered)

    def _compare(self, visit: Visit) -> _Change | None:
        source, record = visit.source, visit.record
        state = self._known.get(source, SourceState("", 0))
        self.warnings += (text if source in text else f"{source}: {text}" for text in record.warnings)
        reason = record.failed or record.skipped
        if reason and state.documents and visit.documents is None:
            self.failed.append(Problem(source, f"{reason} Its earlier text stays in the collection."))
        elif reason:
            (self.failed if record.failed else self.skipped).append(Problem(source, reason))
        elif visit.documents is None:
            self._counts["unchanged"] += state.documents

        if visit.documents is None:
            self._progress.was_read(source)
            return _Change(source, record) if record.version and record.to_json() != state.record else None
        stored = self._services.store.fingerprints(self.collection.name, source) if state.documents else {}
        documents = {document.id: document for document in visit.documents}
        changed = [new for new in documents.values() if new.id not in stored or stored[new.id] != fingerprint(new)]
        self._counts["unchanged"] += len(documents) - len(changed)
        self._progress.was_read(source, changed)
        if changed:
            self._reuse.note(source, record)
        foreign = foreign_languages(visit.documents) if changed else Foreign()
        keep = list(documents) if stored.keys() - documents else None  # None spares the store a look for stale ones.
        return _Change(source, record, keep, changed, set(stored), foreign)

    def _choose_embedder(self, changes: Iterator[_Change]) -> Iterator[_Change]:
        """Read on until the choice is certain, so that it depends neither on order nor on interruptions."""
        for change in changes:
            yield change
            if change.foreign.decisive:
                self.collection = self.collection.replace(embedder=MULTILINGUAL_EMBEDDER)
                if self.exists:
                    rebuild(self._services, self.collection.name, MULTILINGUAL_EMBEDDER, self._progress)
                return
        self.collection = self.collection.replace(embedder=ENGLISH_EMBEDDER)

    def _documents(self, changes: Iterable[_Change]) -> Iterator[Document]:
        for change in changes:
            self._open.append(change)
            self._finish_sources()
            yield from change.documents

    def _entries(
        self, documents: Iterable[Document], embedder: Embedder, cluster: Cluster | None
    ) -> Iterator[list[Entry]]:
        if cluster:
            return cluster.embed(documents, embedder, self._progress.advance)
        chunked = stage.chunked(documents, embedder, self._reuse.vectors)
        if self._services.store.backlog(self.collection.name):
            batches = backlog.entries(chunked, embedder, self._progress)
            return derived_ahead(batches, backlog.COMMIT_CHUNKS, self._progress)
        return stage.with_vectors(chunked, embedder, self._progress.advance)

    def _store(self, entries: list[Entry], embedder: Embedder) -> None:
        self._services.store.write(self.collection.name, entries)
        self._progress.documents += len(entries)
        unfinished = (change for change in self._open for _ in range(change.written, len(change.documents)))
        for entry, change in zip(entries, unfinished, strict=False):
            change.written += 1
            self._counts["updated" if entry.document.id in change.replaces else "added"] += 1
            self._progress.source = change.source
            if not all(map(embedder.reads, change.foreign.languages)):
                self.foreign[change.source] = None
        self._finish_sources()

    def _finish_sources(self) -> None:
        finished: dict[str, Finished] = {}
        while self.exists and self._open and self._open[0].written == len(self._open[0].documents):
            change = self._open.popleft()
            finished[change.source] = Finished(change.record.to_json(), change.keep)
        if finished:
            self._counts["removed"] += self._services.store.finish_sources(self.collection.name, finished)
            self._progress.advance()


def _source(problem: Problem) -> str:
    return problem.source
