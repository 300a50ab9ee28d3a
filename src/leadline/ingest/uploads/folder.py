"""Where a collection's uploads lie.

An upload's source is the path that it had when it came. It is still known once the home folder has moved.
"""

import hashlib
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from leadline.core.errors import SettingsError
from leadline.core.settings import Settings
from leadline.core.sources import source_of


def uploads_root(settings: Settings) -> Path:
    return Path(os.path.realpath(settings.home / "uploads"))


def places(source: str) -> list[str]:
    """Where under the uploads' root a source may lie: its path from each folder that is named as a collection's is."""
    return [] if "://" in source else re.findall(r"/(?=([0-9a-f]{12}/.+))", source.replace("\\", "/"))


def shared_home(settings: Settings) -> Path:
    """For the locks on uploads and the secret of their links. Replicas share no folder but that of the uploads."""
    return uploads_root(settings) / ".shared" if settings.state else settings.home


def short_digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]


def file_digest(file: Path) -> str:
    """As a sync notes it. Empty if the file cannot be read."""
    with suppress(OSError), file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()[:32]
    return ""


class Folder:
    """A file's name is its path from here, with forward slashes. `known` are the collection's sources."""

    def __init__(self, settings: Settings, collection: str, known: Iterable[str] = ()) -> None:
        self.path = uploads_root(settings) / short_digest(collection)
        self.prefix = source_of(self.path) + os.sep
        self._known = self.names_of(known)

    def source(self, name: str) -> str:
        return self._known.get(name) or self.prefix + name.replace("/", os.sep)

    def names_of(self, sources: Iterable[str]) -> dict[str, str]:
        """Those of the sources that lie here, by name."""
        own = f"{self.path.name}/"
        found = ((source, [each for each in places(source) if each.startswith(own)]) for source in sources)
        return {here[0].removeprefix(own): source for source, here in found if here}

    def check_is_shared(self) -> None:
        """If a replica replaced a file in a folder of its own, the others would go on giving out the old one."""
        if self._known and not any((self.path / name).is_file() for name in self._known):
            raise SettingsError(
                "This server does not have the files that were uploaded to the collection. Mount their folder at the "
                "same path on every replica, and make `uploads` in each home folder a link to it."
            )

    def on_disk(self) -> list[str]:
        return list(self.names_of(source_of(file) for file in self.path.rglob("*") if file.is_file()))

    def delete(self, name: str) -> None:
        """Delete a file, and the folders that this leaves empty."""
        (self.path / name).unlink(missing_ok=True)
        with suppress(OSError):
            for folder in Path(name).parents:
                (self.path / folder).rmdir()
