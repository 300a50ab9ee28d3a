"""A consistent copy of a home folder that is in use, as a ZIP file, and the way back. The functions block."""

import os
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import msgspec

from leadline.app.client import AsyncLeadline
from leadline.core.errors import NotFoundError, StoreError, UsageError, too_new
from leadline.core.home import belongs_to_library, make_private
from leadline.core.records import Record
from leadline.flow.services import Services
from leadline.ingest.uploads.folder import Folder
from leadline.ingest.uploads.journal import Journal

FORMAT = 1
_MANIFEST = "backup.json"
_FILES = ("leadline.toml", "attached.json", "flows", "runs")


class _Manifest(Record, frozen=True):
    format: int


def back_up(client: AsyncLeadline, file: Path) -> list[str]:
    """Returns what it leaves out. Searches go on meanwhile, and uploads wait until the library is copied."""
    settings, home = client.settings, client.settings.home
    if os.path.lexists(file):
        raise UsageError(f"{file} exists already. Name a new file.")
    if not _contents(home):
        raise NotFoundError(f"There is no library in {home}.")
    if any(file.resolve().is_relative_to(home / name) for name in (*_FILES, "uploads")):
        raise UsageError(f"{file} would be part of its own contents. Put it outside the home folder.")
    with closing(client._services) as services, TemporaryDirectory(dir=file.parent, prefix=".backup-") as folder:
        scratch = Path(folder)
        (draft := scratch / "draft.zip").touch(0o600)
        with ZipFile(draft, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
            archive.writestr(_MANIFEST, _Manifest(FORMAT).to_json())
            with _library_at_rest(services, scratch):
                for uploads in (home / "uploads").glob("[!.]*"):
                    _pack(archive, uploads, home)
            _snapshot(home / "state.db", scratch)
            for database in scratch.glob("*.db"):
                _pack(archive, database, scratch)
            for name in _FILES:
                _pack(archive, home / name, home)
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(file)
    elsewhere = {"library": settings.store != "sqlite" and settings.store, "runs and the users": settings.state}
    return [f"Not in the backup: the {what}, at {url}. Use its own tools." for what, url in elsewhere.items() if url]


def restore(file: Path, home: Path) -> None:
    """The whole backup is checked before any of it is put in place."""
    if taken := _contents(home):
        raise UsageError(f"{home} already has {', '.join(taken)}. Stop the server, and move the folder away first.")
    make_private(home)
    try:
        with ZipFile(file) as archive, TemporaryDirectory(dir=home, prefix=".restore-") as scratch:
            manifest = msgspec.json.decode(archive.read(_MANIFEST), type=_Manifest)
            if manifest.format > FORMAT:
                raise StoreError(too_new(file, manifest.format, FORMAT))
            archive.extractall(scratch, [name for name in archive.namelist() if belongs_to_library(name.split("/")[0])])
            for entry in list(Path(scratch).iterdir()):
                entry.rename(home / entry.name)
    except (BadZipFile, EOFError, KeyError, ValueError, zlib.error) as error:
        raise UsageError(f"{file} is damaged, or is no backup of Leadline's: {error}. Nothing was restored.") from None
    make_private(home)


def _contents(home: Path) -> list[str]:
    return sorted(each.name for each in home.glob("*") if each.name != "locks" and belongs_to_library(each.name))


@contextmanager
def _library_at_rest(services: Services, scratch: Path) -> Iterator[None]:
    """Copy the library, and hold uploads off until the block ends, so that each listed document has its own file."""
    while True:
        with ExitStack() as held:
            names = sorted(each.name for each in services.store.collections())
            for name in names:
                held.enter_context(Journal(services, Folder(services.settings, name).path.name).held())
            _snapshot(services.settings.home / "library.db", scratch)
            if all(each.name in names for each in services.store.collections()):  # A new one's upload was not held.
                yield
                return


def _snapshot(database: Path, scratch: Path) -> None:
    if not database.exists():
        return
    try:
        with closing(sqlite3.connect(database)) as live, closing(sqlite3.connect(scratch / database.name)) as copy:
            live.backup(copy)
    except sqlite3.Error as error:
        raise StoreError(f"Cannot copy {database} to {scratch.parent}: {error}.") from error


def _pack(archive: ZipFile, path: Path, root: Path) -> None:
    for file in filter(Path.is_file, (path, *path.rglob("*"))):
        archive.write(file, file.relative_to(root))
