"""Which outside indexes stand in the library as collections. They are listed in one file of the home folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
from filelock import FileLock

from leadline.core.errors import StoreError, too_new, unwritable
from leadline.core.records import Collection, Record
from leadline.index.outside.layout import Fields

FILE_NAME = "attached.json"
FORMAT = 1
"""Raise it with any change to the file, and go on reading the earlier formats."""


class Attachment(Record, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """`rows` is the index's size when it was attached. `exact` asks for no approximate search."""

    name: str
    description: str = ""
    connection: str
    index: str
    fields: Fields
    embedder: str
    exact: bool = False
    rows: int = 0

    @property
    def collection(self) -> Collection:
        return Collection(
            name=self.name,
            description=self.description,
            documents=self.rows,
            chunks=self.rows,
            embedder=self.embedder,
            attached=f"{self.connection}/{self.index}",
        )


class _Versioned(Record, frozen=True):
    format: int


class _Saved(_Versioned, frozen=True):
    attachments: list[Attachment]


class Attachments:
    """Any number of threads and processes may use the file at once."""

    def __init__(self, home: Path) -> None:
        self._file = home / FILE_NAME

    def all(self) -> dict[str, Attachment]:
        try:
            saved = self._file.read_bytes()
            if (found := msgspec.json.decode(saved, type=_Versioned).format) > FORMAT:
                raise StoreError(too_new(self._file, found, FORMAT))
            return {each.name: each for each in msgspec.json.decode(saved, type=_Saved).attachments}
        except (FileNotFoundError, NotADirectoryError):
            return {}
        except OSError as error:
            raise StoreError(f"Cannot read {self._file}: {error.strerror}.") from error
        except msgspec.DecodeError as error:
            raise StoreError(f"{self._file} is damaged: {error}. Delete it, and attach the indexes again.") from error

    @contextmanager
    def changing(self) -> Iterator[dict[str, Attachment]]:
        """The attachments by name, which are saved as they are left."""
        draft = self._file.with_suffix(".new")
        try:
            with FileLock(self._file.parent / "locks" / "attached.lock"):
                attachments = self.all()
                yield attachments
                draft.touch(0o600)
                draft.write_bytes(msgspec.json.format(msgspec.json.encode(_Saved(FORMAT, list(attachments.values())))))
                draft.replace(self._file)
        except OSError as error:
            raise unwritable(self._file, error) from error
