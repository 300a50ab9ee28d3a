"""What a look at a source found, and the note that spares the next sync from reading it again."""

import hashlib
from collections.abc import Callable, Mapping
from typing import Any, Self

import msgspec

from leadline import parsers
from leadline.core.errors import EmptyError, ReadError, UnsupportedError
from leadline.core.records import Document, Record
from leadline.core.settings import Settings
from leadline.index.base import SourceState
from leadline.ingest import chunking


class Stamp(Record, frozen=True, kw_only=True, omit_defaults=True):
    """A source as it was last read, and what came of it."""

    recipe: str = ""
    """Everything besides its content that decided the outcome."""
    digest: str = ""
    chunker: int = 0
    """The version that cut its documents, if they were all read."""
    skipped: str = ""
    failed: str = ""
    warnings: tuple[str, ...] = ()

    status: str = ""
    """A file's size and times. While they stay the same, it is not opened."""
    linked: bool = False
    """Whether a file's path leads through a link."""

    etag: str = ""
    modified: str = ""
    links: tuple[str, ...] = ()
    """A page's links within its site, for a crawl to go on from it when it has not changed."""
    start: str = ""
    """The URL whose crawl found the page."""

    @classmethod
    def of(cls, state: SourceState | None) -> Self:
        try:
            return msgspec.json.decode(state.stamp if state and state.stamp else "{}", type=cls)
        except msgspec.DecodeError:
            return cls()


class Visit(Record, frozen=True):
    """`documents` replace the source's stored ones; if None, those stay. A `stamp` with no recipe is not saved."""

    source: str
    stamp: Stamp
    documents: tuple[Document, ...] | None = None


class Recipe:
    """The versions, metadata and limits of this sync, to compare with those of a stamp."""

    def __init__(self, settings: Settings, metadata: Mapping[str, Any]) -> None:
        limits = settings.limits
        self._always = _hash(chunking.VERSION, metadata)
        self._limits = _hash(limits.file_mb, limits.unpacked_mb, limits.read_seconds, limits.json_depth)

    def made(self, source: str, stamp: Stamp) -> bool:
        """Whether the same content would have the same outcome now."""
        return stamp.recipe == self._of(source, stamp)

    def attempt(self, source: str, read: Callable[[], parsers.Reading]) -> Visit:
        """Read a source, and note the outcome, good or bad."""
        try:
            reading = read()
        except EmptyError as error:  # What it used to say is stale.
            return self._visit(source, Stamp(skipped=str(error)), ())
        except UnsupportedError as error:
            return self._visit(source, Stamp(skipped=str(error)))
        except ReadError as error:
            return self._visit(source, Stamp(failed=str(error)))
        return self._visit(source, Stamp(chunker=chunking.VERSION, warnings=reading.warnings), reading.documents)

    def _visit(self, source: str, stamp: Stamp, documents: tuple[Document, ...] | None = None) -> Visit:
        return Visit(source, stamp.replace(recipe=self._of(source, stamp)), documents)

    def _of(self, source: str, stamp: Stamp) -> str:
        # Other limits can only change the outcome for a source that was not read in full.
        limits = self._limits if stamp.failed or stamp.skipped or stamp.warnings else ""
        return f"{parsers.version(source)}:{self._always}:{limits}"


def _hash(*values: Any) -> str:
    return hashlib.sha256(msgspec.json.encode(values, enc_hook=str, order="deterministic")).hexdigest()[:16]
