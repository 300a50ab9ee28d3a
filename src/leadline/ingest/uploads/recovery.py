"""Putting right what a process left when it died in an upload. Whoever opens the home folder does this."""

import re
import shutil
from pathlib import Path

from leadline.core.errors import LeadlineError
from leadline.core.events import Listener, Warned
from leadline.ingest.services import Services
from leadline.ingest.uploads.folder import Folder, file_digest, uploads_root
from leadline.ingest.uploads.journal import Journal

COPYING_SECONDS = 60
"""Ample for version 0.1 to copy one request's files, which had already arrived, into their places."""


def recover(services: Services, listener: Listener) -> None:
    """A home that cannot be written to can still be read, so a failure is a warning, and the next to come tries too."""
    for left in list(uploads_root(services.settings).glob(".*")):
        try:
            if found := re.fullmatch(r"\.([0-9a-f]{12})\.[0-9a-f]{12}", left.name):
                Journal(services, found[1]).recover()
            elif re.fullmatch(r"\.[0-9a-f]{16}", left.name):
                _undo_unjournalled(services, left)
        except (LeadlineError, OSError) as error:
            listener(Warned(f"An upload that was cut short cannot be put right yet. {error}"))


def _undo_unjournalled(services: Services, spare: Path) -> None:
    """Version 0.1 put files in place before it indexed them, and kept those they replaced, unnamed, in `spare`.

    A file is not deleted merely for being unlisted, since it may be the last copy of one that another store lists. It
    must also have been written with `spare`.
    """
    from leadline.ingest.visit import SyncRecord

    ended = spare.stat().st_mtime
    replaced = {file_digest(file): file for file in spare.iterdir()}
    for collection in services.store.collections():
        folder = Folder(services.settings, collection.name)
        if not (recent := [name for name in folder.on_disk() if _written_by(folder.path / name, ended)]):
            continue
        with Journal(services, folder.path.name).held(), services.store.syncing(collection.name):
            known = services.store.sources(collection.name)
            if not (listed := folder.names_of(known)):  # The files are another store's.
                continue
            for name in recent:
                if name not in listed:
                    folder.delete(name)
                elif earlier := replaced.get(SyncRecord.of(known[listed[name]]).digest):
                    shutil.copy2(earlier, folder.path / name)
    shutil.rmtree(spare)


def _written_by(file: Path, ended: float) -> bool:
    return 0 <= ended - file.stat().st_mtime < COPYING_SECONDS
