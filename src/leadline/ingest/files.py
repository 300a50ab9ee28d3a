"""Local sources: which files there are, which have changed, and which have gone.

- A file whose size and time are unchanged is not opened. One that was saved with the same bytes is only hashed.
- An edited file has its changed documents replaced, each in one transaction. Only the chunks that differ are embedded.
- A file that was moved or copied keeps its vectors. A renamed folder takes the old one's place when more than half of
  its files are found again.
- A file that was deleted or emptied loses its documents.
- A file that can no longer be read is reported as failed, and its earlier text stays. The failure is remembered until
  the file, the parser or a limit changes, or until you name the file itself.
- A folder that is missing or wholly empty keeps its documents without `--prune`, since a drive may be away. So does a
  drive that is mounted below it, and a file that `--include` now leaves out.
- A subfolder that cannot be listed keeps its documents, even with `--prune`.
- A file that an older parser or chunker read is read again.
"""

import os
import stat
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import cache, partial
from pathlib import Path

from leadline.core.errors import did_you_mean
from leadline.core.settings import Settings
from leadline.core.sources import folders_above, source_of, within
from leadline.index.base import SourceState
from leadline.ingest.cluster import Cluster
from leadline.ingest.manifest import Manifest
from leadline.ingest.progress import Progress
from leadline.ingest.result import Problem
from leadline.ingest.visit import IngestConfig, SyncRecord, Visit, file_digest
from leadline.ingest.walk import File, Listing, status_of, walk
from leadline.ingest.workers import Workers, cores
from leadline.parsers import Reading, read

CLOCK_TICK_NS = 2 * 10**9
"""The coarsest clock of a file system (FAT's). A file this new can change again without its times changing."""

BYTES_AHEAD = 64 * 2**20
"""No further file is started while this much is being read, or is waiting to be embedded."""

BYTES_PER_WORKER = 200_000
"""A few small files are read sooner than a second worker starts. Each file counts as a twentieth of this at least."""

_Pending = deque[tuple[str, File, SyncRecord]]


class Files:
    """The files under some paths, set against what a collection knows of them."""

    def __init__(
        self,
        paths: Iterable[Path],
        known: Mapping[str, SourceState],
        settings: Settings,
        manifest: Manifest,
        prune: bool,
    ) -> None:
        self.found: dict[str, File] = {}
        self.missing: list[Problem] = []
        self.skipped: list[Problem] = []
        self.failed: list[Problem] = []
        self.warnings: list[str] = []
        self.gone: set[str] = set()
        self.unchanged = 0
        """The documents of the files that get no visit."""
        self._new: list[str] = []
        self._known = known
        self._settings = settings
        self._manifest = manifest
        self._prune = prune
        for path in paths:
            self._look_at(path)
        self.gone = {source for source in self.gone if source not in self.found}
        self._keep_one_name()

    def _keep_one_name(self) -> None:
        """A file that links give several names has its own if that was added, or else the first."""
        if not (new := {source: _real(self.found[source].path) for source in self._new}):
            return
        staying = self._known.keys() - self.gone
        names = {_real(source): source for source in staying if SyncRecord.of(self._known[source]).linked}
        for source, real in sorted(new.items(), key=lambda pair: pair[0] != pair[1]):
            name = real if real in staying else names.setdefault(real, source)
            if name != source and source == real:  # Or the file would leave the collection along with the link.
                self.found.pop(name, None)
                self.gone.add(name)
                names[real] = source
            elif name != source:
                file = self.found.pop(source)
                self.found.setdefault(name, file.replace(path=name))

    def _look_at(self, path: Path) -> None:
        root = source_of(path)
        try:
            status = path.stat()
        except (FileNotFoundError, NotADirectoryError):
            stored = self._stored_under(root)
            if stored and self._prune:
                self.gone.update(stored)
            else:
                advice = " Its documents stay; --prune removes them." if stored else _nearest(path)
                self.missing.append(Problem(root, f"There is no such file or folder.{advice}"))
            return
        except OSError as error:
            self.failed.append(Problem(root, f"Cannot open it: {error.strerror}."))
            return
        if stat.S_ISDIR(status.st_mode):
            self._compare(root, walk(path, self._manifest.globs(root), self._settings.home))
        elif stat.S_ISREG(status.st_mode):
            self._note([File(str(path), status_of(status), status.st_size, status.st_mtime_ns, named=True)])
        else:
            self.skipped.append(Problem(root, "It is a pipe or a device. Save its text to a file, and add that."))

    def _note(self, files: Iterable[File]) -> None:
        for file in files:
            source = source_of(file.path)
            if self.found.setdefault(source, file) is file and source not in self._known:
                self._new.append(source)
            if file.named:
                self.found[source] = file

    def _stored_under(self, root: str) -> list[str]:
        return [source for source in self._known if within(source, root)]

    def _compare(self, root: str, listing: Listing) -> None:
        self._note(listing.files)
        self.skipped += listing.broken_links
        self.failed += listing.unreadable
        # What the walk did not look into may well be there.
        spared = {problem.source for problem in listing.unreadable}
        if not self._prune:
            spared |= listing.hidden | listing.filtered
        all_are_found = len(self.found) - len(self._new) == len(self._known)
        absent = [
            source
            for source in (() if all_are_found else self._known)
            if source not in self.found and within(source, root) and spared.isdisjoint((source, *folders_above(source)))
        ]
        away = self._away(root, listing, absent)
        self.gone.update(source for source in absent if self._prune or source not in away)
        for place in sorted({place for source, place in away.items() if self._known[source].documents}):
            outcome = "were removed" if self._prune else "stay; --prune removes them"
            self.warnings.append(f"{place} is empty or missing, as if a drive were away. Its documents {outcome}.")
        self._manifest.note_folders(root, listing.inodes, set() if self._prune else set(away.values()))
        if not (listing.files or listing.filtered or listing.unreadable or absent):
            self.warnings.append(f"{root} holds no files.")
        if listing.filtered and not listing.files:
            self.warnings.append(f"--include and --exclude leave no file in {root}.")

    def _away(self, root: str, listing: Listing, absent: list[str]) -> dict[str, str]:
        """Those of the absent sources that seem to be on a drive that is away, each with the place that it has left.

        A folder whose files were deleted is still the same folder. The one that a drive leaves behind is another.
        """
        if not absent:
            return {}
        present = [*(source_of(file.path) for file in listing.files), *listing.filtered]
        empty = listing.inodes.keys() - {folder for source in present for folder in folders_above(source)}
        earlier = self._manifest.inodes
        places = {
            *(problem.source for problem in listing.broken_links),
            *(drive for drive in self._manifest.drives if within(drive, root) and not os.path.ismount(drive)),
            *(each for each in empty if each == root or Path(each).is_symlink()),
            *(each for each in empty if listing.inodes[each] != earlier.get(each)),
        }
        return {source: each for source in absent for each in (source, *folders_above(source)) if each in places}

    def visits(
        self, config: IngestConfig, progress: Progress, cluster: Cluster | None = None
    ) -> Generator[Visit, None, None]:
        """The files of which there is something to say: first those that need not be opened, then those that do."""
        pending: _Pending = deque()
        version, options = cache(config.version), self._manifest.options
        for source, file in self.found.items():
            record = SyncRecord.of(state := self._known.get(source))
            # A folder's files share a version, but for one that was given flags of its own.
            alike = "" if not options else source if source in options else os.path.dirname(source)  # noqa: PTH120
            if state and record.status == file.status and record.version == version(alike):
                self.unchanged += state.documents
                continue
            if record.report:
                self.found[source] = file = file.replace(named=True)
            if not config.is_current(source, record) or (file.named and record.is_retried_by_name):
                pending.append((source, file, SyncRecord()))
            elif record.status == file.status:
                yield Visit(source, record)
            else:
                pending.append((source, file, record))

        for source, file, _ in pending:
            progress.expect(source, file.size)
        if cluster:
            yield from self._read_on(cluster, pending, config, progress)
        else:
            yield from self._read_here(pending, config, progress)

    def _read_here(self, pending: _Pending, config: IngestConfig, progress: Progress) -> Generator[Visit, None, None]:
        work = sum(max(file.size, BYTES_PER_WORKER // 20) for _, file, _ in pending)
        threads = min(cores(), work // BYTES_PER_WORKER + 1)
        running: dict[Future[Visit], int] = {}
        with (
            ThreadPoolExecutor(threads, "leadline-read") as pool,
            Workers(self._settings.limits.read_seconds) as workers,
        ):
            while pending or running:
                while pending and len(running) < 2 * threads and sum(running.values()) < BYTES_AHEAD:
                    source, file, record = pending.popleft()
                    reader = partial(workers.call, read, on_scan=partial(progress.scanned, source))
                    running[pool.submit(self._visit, source, file, record, config, reader)] = file.size
                done, _ = wait(running, 0.1, FIRST_COMPLETED)
                progress.advance()
                while done:
                    del running[future := done.pop()]
                    yield future.result()

    def _visit(
        self, source: str, file: File, last: SyncRecord, config: IngestConfig, reader: Callable[..., Reading]
    ) -> Visit:
        now = time.time_ns()
        return _settled(source, file, last, now) or _attempt(
            source, file, config, lambda: reader(Path(file.path), self._settings), now
        )

    def _read_on(
        self, cluster: Cluster, pending: _Pending, config: IngestConfig, progress: Progress
    ) -> Generator[Visit, None, None]:
        changed, now = {}, time.time_ns()
        for source, file, last in pending:
            progress.advance()
            if visit := _settled(source, file, last, now):
                yield visit
            else:
                changed[source] = Path(file.path)
        for source, outcome in cluster.read(changed, progress.advance):
            yield _attempt(source, self.found[source], config, outcome, now)


def _settled(source: str, file: File, last: SyncRecord, now: int) -> Visit | None:
    """The visit of a file that need not be read, since its content is the same, or that cannot be opened."""
    try:
        if last.digest and last.digest == file_digest(Path(file.path)):
            return Visit(source, last.replace(status=_trusted_status(file, now)))
        # A file that is locked or forbidden may be open to the next sync, so that must not be remembered.
        with Path(file.path).open("rb") as opened:
            opened.read(1)
    except OSError as error:
        return _unopened(source, error)
    return None


def _attempt(source: str, file: File, config: IngestConfig, outcome: Callable[[], Reading], now: int) -> Visit:
    """`now` is a time before the file was read."""
    path, status = Path(file.path), file.status
    visit = config.attempt(source, outcome, file.named)
    visit = visit.replace(record=visit.record.replace(linked=_real(file.path) != source))
    # Only what was read is hashed, which spares a folder's photos and videos.
    if visit.record.failed or visit.record.skipped:
        return visit.replace(record=visit.record.replace(status=status))
    try:
        digest = file_digest(path)
        if status_of(path.stat()) != status:
            return visit  # It changed meanwhile, so the next sync reads it again.
    except OSError as error:
        return _unopened(source, error)
    return visit.replace(record=visit.record.replace(status=_trusted_status(file, now), digest=digest))


def _real(path: str) -> str:
    return source_of(os.path.realpath(path))


def _unopened(source: str, error: OSError) -> Visit:
    return Visit(source, SyncRecord(failed=f"Cannot open it: {error.strerror}."))


def _trusted_status(file: File, now: int) -> str:
    return file.status if abs(now - file.modified_ns) > CLOCK_TICK_NS else ""


def _nearest(path: Path) -> str:
    try:
        return did_you_mean(source_of(path.name), (source_of(other.name) for other in path.parent.iterdir()))
    except OSError:
        return ""
