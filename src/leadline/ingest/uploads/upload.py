"""One upload: its files are staged, read and embedded, and then all are committed at once, or none.

If an upload is stopped or fails, nothing changes. If the server dies, the next process to open the home folder finishes
the upload or clears it away. A file that cannot be read is not kept, and replaces nothing. One that is already there,
byte for byte, counts as unchanged.

Removing a document or a collection over HTTP deletes its uploaded files. `leadline remove` deletes no file at all.
"""

import threading
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import BinaryIO, Literal, cast

from leadline.core.errors import NotFoundError, StoppedError
from leadline.core.events import Listener, Warned, ignore
from leadline.core.records import Collection
from leadline.index.base import Entry, Finished, Writable
from leadline.ingest.progress import Progress, Stopped
from leadline.ingest.result import AddResult
from leadline.ingest.services import Services
from leadline.ingest.sync import check_collection, language_warning, target_of, turn
from leadline.ingest.uploads.folder import Folder
from leadline.ingest.uploads.journal import Commit, Journal, SavedEntry
from leadline.ingest.uploads.staging import Staging
from leadline.ingest.writing import Writer


@dataclass
class Upload:
    """`replace` says what a file does to a different one of its name. Without `create`, the collection must exist."""

    collection: str
    files: Sequence[tuple[str, BinaryIO]]
    description: str | None = None
    replace: bool | Literal["ask"] = False
    create: bool = True
    listener: Listener = ignore
    stop: threading.Event = field(default_factory=threading.Event)
    begun: bool = False
    """Whether it has stopped waiting for other changes. Until then it has written nothing."""

    def run(self, services: Services) -> AddResult:
        """It blocks. Raises `StoppedError` if `stop` is set before the commit."""
        check_collection(self.collection, self.description)
        folder = Folder(services.settings, self.collection)
        with (
            Journal(services, folder.path.name).held(self.listener) as journal,
            turn(services, self.collection, self.listener),
        ):
            self.begun = True
            try:
                return self._add(services, journal, Progress(self.listener, self.stop))
            except Stopped:
                raise StoppedError from None

    def _add(self, services: Services, journal: Journal, progress: Progress) -> AddResult:
        progress.advance()
        target, exists = target_of(services, self.collection, None, None, False)
        if not (exists or self.create):
            raise NotFoundError(f"There is no collection {self.collection!r}.", code="no_collection")
        known = services.store.sources(self.collection) if exists else {}
        store = _DeferredStore(services.store)
        deferring = cast(Services, SimpleNamespace(store=store, models=services.models, settings=services.settings))
        writer = Writer(deferring, target, exists, known, progress)
        folder = Folder(services.settings, self.collection, known)
        if services.settings.state:
            folder.check_is_shared()
        staging = Staging(folder, journal.staged, known, self.listener)

        journal.begin()
        for number, (name, data) in enumerate(self.files):
            progress.advance()
            staging.add(number, name, data, self.replace)
        with closing(staging.visits(services.settings, progress)) as visits:
            writer.write(visits, not target.embedder)
        progress.finish()
        progress.advance()  # The last moment at which it can be stopped.

        kept = folder.names_of(store.finished)
        files = tuple((name, *store.finished[source]) for name, source in kept.items())
        journal.commit(Commit(self.collection, store.created, self.description, tuple(store.entries), files))
        writer.failed += staging.failed
        writer.skipped += staging.skipped
        writer.warnings += staging.warnings(kept)
        if writer.foreign:
            writer.warnings.append(language_warning(writer.collection, list(writer.foreign)))
            self.listener(Warned(writer.warnings[-1], "reindex"))
        return writer.result()


class _DeferredStore:
    """What a `Writer` needs of a store. It reads from the real one, and holds the writes back for the commit."""

    def __init__(self, store: Writable) -> None:
        self.fingerprints, self.chunks, self.vectors = store.fingerprints, store.chunks, store.vectors
        self.created: Collection | None = None
        self.entries: list[SavedEntry] = []
        self.finished: dict[str, Finished] = {}

    def save_collection(self, collection: Collection) -> None:
        self.created = collection

    def write(self, collection: str, entries: Sequence[Entry]) -> None:
        self.entries += map(SavedEntry.of, entries)

    def backlog(self, collection: str) -> None:
        """An upload is committed whole, with its vectors."""

    def finish_sources(self, collection: str, sources: Mapping[str, Finished]) -> int:
        self.finished |= sources
        narrowed = ((source, keep) for source, (_, keep) in sources.items() if keep is not None)
        return sum(len(self.fingerprints(collection, source).keys() - keep) for source, keep in narrowed)
