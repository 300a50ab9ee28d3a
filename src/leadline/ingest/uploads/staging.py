"""An upload's files before its commit: each is given a name, copied aside, and read as if it were in its place."""

import hashlib
import os
import shutil
from collections.abc import Container, Generator, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple

from leadline import parsers
from leadline.core.errors import ReadError, UnsupportedError, disk_is_full
from leadline.core.events import Event, Listener, Warned
from leadline.core.settings import Settings
from leadline.index.base import SourceState
from leadline.ingest.progress import Progress
from leadline.ingest.result import Problem
from leadline.ingest.uploads.folder import Folder, file_digest
from leadline.ingest.uploads.names import Names, safe_name
from leadline.ingest.visit import IngestConfig, SyncRecord, Visit
from leadline.ingest.workers import Workers


class Namesake(Event, frozen=True):
    """The file at this index was left out, since it may be a new version of one of the `stored` files."""

    index: int
    name: str
    stored: list[str]


class Duplicate(Event, frozen=True):
    """The file at this index is already there, byte for byte, under the other name `stored`."""

    index: int
    stored: str


class _Staged(NamedTuple):
    wanted: str
    digest: str


class Staging:
    def __init__(self, folder: Folder, aside: Path, known: Mapping[str, SourceState], listener: Listener) -> None:
        self.failed: list[Problem] = []
        self.skipped: list[Problem] = []
        self._folder, self._aside, self._known, self._listener = folder, aside, known, listener
        self._listed = folder.names_of(known)
        self._stored = {*self._listed, *folder.on_disk()}
        self._names = Names(self._stored)
        self._staged: dict[str, _Staged] = {}

    def add(self, index: int, given: str, data: BinaryIO, replace: bool | Literal["ask"]) -> None:
        wanted = given if given in self._stored else safe_name(given)
        digest = hashlib.file_digest(data, "sha256").hexdigest()[:32]  # type: ignore[call-overload]
        namesakes = self._names.namesakes(wanted)
        # Only someone who is asked can say that a file in another folder is the same document.
        near = [each for each in namesakes if replace == "ask" or each.rpartition("/")[0] == wanted.rpartition("/")[0]]
        same = [each for each in near if each not in self._staged and self._holds(each, digest)]
        if wanted in self._stored and wanted not in self._staged and (replace is True or wanted in same):
            name = wanted
        elif same:
            self._listener(Duplicate(index, name := same[0]))
        elif replace == "ask" and (listed := [each for each in namesakes if each in self._listed]):
            self._listener(Namesake(index, wanted, listed))
            self.skipped.append(Problem(self._folder.source(wanted), "Another file has its name.", "namesake"))
            return
        else:
            name = self._names.free(wanted)
        try:
            (self._aside / name).parent.mkdir(parents=True, exist_ok=True)
            data.seek(0)
            with (self._aside / name).open("wb") as file:
                shutil.copyfileobj(data, file)
        except OSError as error:
            code = "disk_full" if disk_is_full(error) else ""
            self.failed.append(Problem(self._folder.source(wanted), f"Cannot keep it: {error.strerror}.", code))
        else:
            self._names.take(name)
            self._staged[name] = _Staged(wanted, digest)

    def visits(self, settings: Settings, progress: Progress) -> Generator[Visit, None, None]:
        """The files that can be read. The others are noted, and so replace nothing."""
        config = IngestConfig(settings)
        for name in self._staged:
            progress.expect(self._folder.source(name), (self._aside / name).stat().st_size)
        with ThreadPoolExecutor(1, "leadline-read") as pool, Workers(settings.limits.read_seconds) as workers:
            for name, (wanted, digest) in self._staged.items():
                source = self._folder.source(name)
                on_scan = partial(progress.scanned, source)
                reading = pool.submit(workers.call, _read, self._aside / name, source, settings, on_scan=on_scan)
                while not wait([reading], 0.1).done:
                    progress.advance()
                if isinstance(error := reading.exception(), ReadError):
                    problems = self.skipped if isinstance(error, UnsupportedError) else self.failed
                    problems.append(Problem(self._folder.source(wanted), str(error), error.code))
                    progress.was_read(source)
                else:
                    for text, code in reading.result().codes.items():
                        self._listener(Warned(f"{source}: {text}", code))
                    visit = config.attempt(source, reading.result)
                    yield visit.replace(record=visit.record.replace(digest=digest))

    def warnings(self, kept: Container[str]) -> list[str]:
        """Tell of the new files that now stand beside a namesake. One in the user's own folder is never replaced."""
        outside = {os.path.basename(each): each for each in self._known.keys() - self._listed.values()}  # noqa: PTH119
        told = []
        for name, (wanted, _) in self._staged.items():
            if name not in kept or name in self._stored:
                continue
            if name != wanted:
                told.append(Warned(f"{wanted} was kept as {name}, since another file has its name.", "kept_both"))
            elif other := outside.get(name):
                told.append(Warned(f"{name} was added beside {other}. Remove that if it is outdated.", "kept_both"))
        for warning in told:
            self._listener(warning)
        return [warning.message for warning in told]

    def _holds(self, name: str, digest: str) -> bool:
        noted = SyncRecord.of(self._known.get(self._folder.source(name))).digest
        return digest == (noted or file_digest(self._folder.path / name))


def _read(file: Path, source: str, settings: Settings) -> parsers.Reading:
    return parsers.read_bytes(parsers.load(file, settings), source, settings)
