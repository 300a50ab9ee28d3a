"""Where a collection's uploads lie."""

import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from leadline.core.settings import Settings
from leadline.core.sources import source_of


def uploads_root(settings: Settings) -> Path:
    return Path(os.path.realpath(settings.home / "uploads"))


def short_digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]


def file_digest(file: Path) -> str:
    """As a sync notes it. Empty if the file cannot be read."""
    with suppress(OSError), file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()[:32]
    return ""


class Folder:
    """A file's name is its path from here, with forward slashes."""

    def __init__(self, settings: Settings, collection: str) -> None:
        self.path = uploads_root(settings) / short_digest(collection)
        self.prefix = source_of(self.path) + os.sep

    def source(self, name: str) -> str:
        return self.prefix + name.replace("/", os.sep)

    def names_of(self, sources: Iterable[str]) -> dict[str, str]:
        """Those of the sources that lie here, by name."""
        here = (source for source in sources if source.startswith(self.prefix))
        return {source.removeprefix(self.prefix).replace(os.sep, "/"): source for source in here}

    def on_disk(self) -> list[str]:
        return list(self.names_of(source_of(file) for file in self.path.rglob("*") if file.is_file()))

    def delete(self, name: str) -> None:
        """Delete a file, and the folders that this leaves empty."""
        (self.path / name).unlink(missing_ok=True)
        with suppress(OSError):
            for folder in Path(name).parents:
                (self.path / folder).rmdir()
