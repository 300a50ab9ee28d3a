"""A write-ahead journal, which makes one transaction of a change to a collection's uploads and to its index.

New files wait in the journal's folder while they are read and embedded, and nothing else is touched. Writing the
`Commit` is the point of no return. Before it, the change is undone by deleting that folder. After it, any process can
finish the change without a model, since each step may be repeated.
"""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Self

import msgspec
import numpy as np
from filelock import FileLock, Timeout

from leadline.core.errors import StoreError, unwritable
from leadline.core.events import Listener, Warned, ignore
from leadline.core.records import Chunk, Collection, Document, Record
from leadline.index.base import Entry, Finished
from leadline.ingest.services import Services
from leadline.ingest.uploads.folder import Folder, shared_home, short_digest, uploads_root

WAITING = Warned("Waiting for another upload to this collection to finish.", "waiting")


class SavedEntry(Record, frozen=True):
    """An `Entry` in a form that JSON can hold."""

    document: Document
    chunks: tuple[Chunk, ...]
    vectors: bytes
    width: int
    fingerprint: str

    @classmethod
    def of(cls, entry: Entry) -> Self:
        vectors = np.asarray(entry.vectors, "<f4")
        return cls(entry.document, tuple(entry.chunks), vectors.tobytes(), vectors.shape[1], entry.fingerprint)

    def entry(self) -> Entry:
        vectors = np.frombuffer(self.vectors, "<f4").reshape(len(self.chunks), self.width)
        return Entry(self.document, self.chunks, vectors, self.fingerprint)


class Commit(Record, frozen=True):
    """`files` has each new file's name, sync record and documents to keep. A `removed` file goes if unlisted."""

    collection: str
    created: Collection | None = None
    description: str | None = None
    entries: tuple[SavedEntry, ...] = ()
    files: tuple[tuple[str, str, Sequence[str] | None], ...] = ()
    removed: tuple[str, ...] = ()


class Journal:
    """The one change that is under way in a folder of uploads. Each store that shares the home folder has its own."""

    def __init__(self, services: Services, folder_name: str) -> None:
        settings, self._store = services.settings, services.store
        self.path = uploads_root(settings) / f".{folder_name}.{short_digest(settings.store or 'sqlite')}"
        self.staged, self._commit = self.path / "files", self.path / "commit.json"
        self._settings = settings
        self._lock = FileLock(shared_home(settings) / "locks" / f"uploads-{folder_name}.lock", thread_local=False)

    @contextmanager
    def held(self, listener: Listener = ignore) -> Iterator[Self]:
        """Keep other threads and processes out. The store's own lock is taken after this one, never before."""
        try:
            try:
                locked = self._lock.acquire(blocking=False)
            except Timeout:
                listener(WAITING)
                locked = self._lock.acquire()
            with locked:
                self.settle()
                try:
                    yield self
                finally:
                    if not self._commit.exists():
                        self.settle()
        except OSError as error:
            raise unwritable(self.path.parent, error) from error

    def recover(self) -> None:
        """Finish or undo the change, unless its process is still alive."""
        with suppress(Timeout), self._lock.acquire(blocking=False):
            self.settle()

    def begin(self) -> None:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.path.mkdir(exist_ok=True)

    def write(self, commit: Commit) -> None:
        """Pass the point of no return."""
        self.begin()
        draft = self._commit.with_suffix(".new")
        draft.write_bytes(msgspec.json.encode(commit, enc_hook=str))
        draft.replace(self._commit)

    def commit(self, commit: Commit) -> None:
        """Make a change, under the store's lock. One that the store refuses outright is given up."""
        store, name = self._store, commit.collection
        sources = {each.document.source for each in commit.entries}
        before = [store.fingerprints(name, source) for source in sources]
        self.write(commit)
        try:
            self._apply(commit)
        except StoreError:
            if sources and before == [store.fingerprints(name, source) for source in sources]:
                self.abandon()
                if commit.created and self._collection(name):
                    store.drop_collection(name)
            raise

    def abandon(self) -> None:
        """Take back a commit of which nothing has been done."""
        self._commit.unlink(missing_ok=True)

    def _apply(self, commit: Commit) -> None:
        store, name = self._store, commit.collection
        found = self._collection(name)
        folder = Folder(self._settings, name, store.sources(name) if found else ())
        if target := found or commit.created:  # Otherwise it has been removed since.
            if not found or commit.description is not None:
                store.save_collection(target.replace(description=commit.description or ""))
            if commit.entries:
                store.write(name, [each.entry() for each in commit.entries])
            for file, record, keep in commit.files:
                if (self.staged / file).exists():
                    store.finish_sources(name, {folder.source(file): Finished(record, keep)})
                    (folder.path / file).parent.mkdir(parents=True, exist_ok=True)
                    (self.staged / file).replace(folder.path / file)
        for file in commit.removed:
            if not (found and store.fingerprints(name, folder.source(file))):
                folder.delete(file)
        self._commit.unlink()

    def settle(self) -> None:
        """Finish what was committed, and clear away the rest."""
        if self._commit.exists():
            try:
                commit = msgspec.json.decode(self._commit.read_bytes(), type=Commit)
            except msgspec.DecodeError as error:
                raise StoreError(f"The record of an unfinished upload is damaged. Delete {self.path}.") from error
            with self._store.syncing(commit.collection):
                self._apply(commit)
        shutil.rmtree(self.path, ignore_errors=True)

    def _collection(self, name: str) -> Collection | None:
        return next((each for each in self._store.collections() if each.name == name), None)
