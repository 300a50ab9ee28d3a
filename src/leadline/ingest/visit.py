"""What a look at a source found, and the record that spares the next sync from reading it again."""

import hashlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import msgspec

from leadline import parsers
from leadline.core.errors import EmptyError, ReadError, UnsupportedError
from leadline.core.records import Document, Record
from leadline.core.settings import Settings
from leadline.core.sources import is_url
from leadline.index.base import SourceState
from leadline.ingest import chunking
from leadline.ingest.stage import labelled
from leadline.parsers.reports import is_report

OWN_REPORT = "A report by Leadline is not evidence. To index it all the same, add it by name."


class SyncRecord(Record, frozen=True, kw_only=True, omit_defaults=True):
    """A source as it was last read, and what came of it."""

    version: str = msgspec.field(default="", name="recipe")
    """Everything besides its content that decided the outcome."""
    digest: str = ""
    chunker: int = 0
    """The version that cut its documents, if they were all read."""
    skipped: str = ""
    failed: str = ""
    warnings: tuple[str, ...] = ()
    report: bool = False
    """Whether it holds a report by Leadline that was added by name, and so stays when its folder is added."""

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
    def of(cls, state: SourceState | None) -> "SyncRecord":
        try:
            return _decode_record(state.record) if state else cls()
        except msgspec.DecodeError:
            return cls()

    @property
    def is_retried_by_name(self) -> bool:
        return bool(self.failed) or OWN_REPORT in (self.skipped, *self.warnings)


_decode_record = msgspec.json.Decoder(SyncRecord).decode


class Visit(Record, frozen=True):
    """`documents` replace the source's stored ones; if None, those stay. A `record` with no version is not saved."""

    source: str
    record: SyncRecord
    documents: tuple[Document, ...] | None = None


class IngestConfig:
    """The versions, metadata and limits of this sync, to compare with those of a record."""

    def __init__(
        self, settings: Settings, metadata: Callable[[str], Mapping[str, Any] | None] = lambda _: None
    ) -> None:
        limits = settings.limits
        self._metadata = metadata
        self._limits = short_hash(limits.file_mb, limits.unpacked_mb, limits.read_seconds, limits.json_depth)

    def is_current(self, source: str, record: SyncRecord) -> bool:
        """Whether the same content would have the same outcome now."""
        return record.version == self._of(source, record)

    def version(self, source: str) -> str:
        """That of a source which is read in full, with no warning."""
        return self._of(source, SyncRecord())

    def attempt(self, source: str, read: Callable[[], parsers.Reading], named: bool = True) -> Visit:
        """Read a source, and note the outcome, good or bad. One that is not `named` was found in a folder or site."""
        try:
            reading = read()
        except EmptyError as error:  # What it used to say is stale.
            return self._visit(source, SyncRecord(skipped=str(error)), ())
        except UnsupportedError as error:
            return self._visit(source, SyncRecord(skipped=str(error)))
        except ReadError as error:
            return self._visit(source, SyncRecord(failed=str(error)))
        if not (documents := [each for each in reading.documents if named or not is_report(each)]):
            return self._visit(source, SyncRecord(skipped=OWN_REPORT), ())
        warnings = reading.warnings + (OWN_REPORT,) * (len(documents) < len(reading.documents))
        record = SyncRecord(chunker=chunking.VERSION, warnings=warnings, report=any(map(is_report, documents)))
        return self._visit(source, record, tuple(labelled(documents, self._metadata(source) or {})))

    def _visit(self, source: str, record: SyncRecord, documents: tuple[Document, ...] | None = None) -> Visit:
        return Visit(source, record.replace(version=self._of(source, record)), documents)

    def _of(self, source: str, record: SyncRecord) -> str:
        # Other limits can only change the outcome for a source that was not read in full.
        limits = self._limits if record.failed or record.skipped or record.warnings else ""
        return f"{parsers.VERSION}:{short_hash(chunking.VERSION, self._metadata(source) or {})}:{limits}"


def outdated(known: Mapping[str, SourceState]) -> list[str]:
    """The files and pages whose documents came from another version of their parser."""
    return [
        source
        for source, state in sorted(known.items())
        if state.documents
        and (is_url(source) or Path(source).is_absolute())
        and not SyncRecord.of(state).version.startswith(f"{parsers.VERSION}:")
    ]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def short_hash(*values: Any) -> str:
    return hashlib.sha256(msgspec.json.encode(values, enc_hook=str, order="deterministic")).hexdigest()[:16]
