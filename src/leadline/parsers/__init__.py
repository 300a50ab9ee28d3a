"""Files to documents. Errors and warnings leave it to the caller to name the file.

In a document's text, a newline ends a paragraph, a list item, a heading or a table row, and nothing else. Wrapped lines
are rejoined, also across columns and pages. A list item keeps its marker, and inline code stands between backticks. A
raised number is written as one (10³), so that it does not join the figure before it. Ligatures and look-alike Chinese
radicals become ordinary characters.

Struck-through text is left out, so that it is never an answer. A comment follows its paragraph as `Comment by Ann: …`,
a page's header or footer is given once, and a form's boxes are ☑ and ☐.
"""

import os
from pathlib import Path

from msgspec import field

from leadline.core.errors import EmptyError, ReadError, UnsupportedError
from leadline.core.records import Document, Record
from leadline.core.settings import Settings
from leadline.core.sources import source_of
from leadline.parsers import formats
from leadline.parsers.draft import File
from leadline.parsers.private_keys import KEY_FILE, KEY_LEFT_OUT, without_private_keys
from leadline.parsers.reports import marked_if_report

VERSION = "11"
"""Raise it when the same file would give another document, so that `add` reads files again."""


class Reading(Record, frozen=True):
    """The documents of one file, and what could not be read of it. `codes` has the code of each common warning."""

    documents: tuple[Document, ...]
    warnings: tuple[str, ...] = ()
    codes: dict[str, str] = field(default_factory=dict)


def read(path: str | os.PathLike[str], settings: Settings) -> Reading:
    """Read a file. Raises `UnsupportedError` if it is no document, and `ReadError` if it is one that cannot be read."""
    file = Path(path).absolute()
    return read_bytes(load(file, settings), source_of(file), settings)


def load(file: Path, settings: Settings) -> bytes:
    """A file's bytes, unless its start or its size shows that it will not be read."""
    try:
        if file.exists() and not file.is_file():
            raise UnsupportedError("It is a folder." if file.is_dir() else "It is not a regular file.")
        with file.open("rb") as stream:
            # Asked first, so that a film is passed over unread, and not refused for its size.
            formats.choose(File(stream.read(formats.HEAD_BYTES), str(file), settings.limits))
            _check_size(os.fstat(stream.fileno()).st_size, settings)
            stream.seek(0)
            return stream.read()
    except OSError as error:
        raise ReadError(f"It cannot be opened: {error.strerror or error}.") from error


def read_bytes(data: bytes, source: str, settings: Settings, media_type: str | None = None) -> Reading:
    """Read what came from `source`, a path or a URL. `media_type` is a Content-Type header, with any charset."""
    from leadline.parsers.assembly import assemble  # Its patterns are slow to compile, and many syncs read nothing.

    _check_size(len(data), settings)
    file = File(data, source, settings.limits, media_type or "")
    documents = [assemble(draft, file) for draft in formats.drafts(file)]
    if not (filled := tuple(document for document in documents if document.text)):
        message, code = " ".join(["It holds no text.", *file.warnings]), next(iter(file.codes.values()), "empty")
        raise (UnsupportedError if file.warnings else EmptyError)(message, code=code)
    if not (safe := tuple(filter(None, map(without_private_keys, filled)))):
        raise EmptyError(KEY_FILE, code="private_key")
    if safe != filled:
        file.warn(KEY_LEFT_OUT, "private_key")
    return Reading(tuple(marked_if_report(document, data) for document in safe), tuple(file.warnings), file.codes)


def _check_size(size: int, settings: Settings) -> None:
    if (megabytes := size / 2**20) > (limit := settings.limits.file_mb):
        raise ReadError(
            f"It is {megabytes:.4g} MB, past the limit of {limit:g} MB. Split it, or raise limits.file_mb.",
            code="too_large",
        )
