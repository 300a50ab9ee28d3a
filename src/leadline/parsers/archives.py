"""ZIP and tar archives, with a document for each file in them, and single files that are compressed.

Each file in a ZIP or tar archive is a document. Its source is the archive, and its path there is the metadata `member`.
Hidden files are passed over, and a file that cannot be read is named in a warning. An archive with a password is not
read. A single compressed file, such as `guide.rst.gz`, is read as the file within.
"""

import bz2
import gzip
import io
import lzma
import tarfile
import time
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import PurePosixPath
from typing import IO, Any

from leadline.core.decoding import decode
from leadline.core.errors import EmptyError, ReadError, UnsupportedError
from leadline.core.sources import is_clutter
from leadline.parsers import formats
from leadline.parsers.draft import Draft, File
from leadline.parsers.titles import from_name

_COMPRESSED: dict[bytes, Callable[[IO[bytes]], Any]] = {b"\x1f\x8b": gzip.open, b"BZ": bz2.open, b"\xfd7": lzma.open}
_DAMAGE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    OSError,
    ValueError,
    RuntimeError,
)
_DAMAGED = "It is a damaged or incomplete archive. Download or pack it again."
_ENCRYPTED, _NAMED_IN_UTF8 = 0x1, 0x800
_MOST_NAMED = 5
_TIME_SHARE = 0.7
"""The share of `limits.read_seconds` after which no further file is begun, so that those read so far are kept."""

_Member = tuple[str, Callable[[], Any]]
"""A file's path in its archive, and how to open it."""


def read(file: File) -> Iterator[Draft]:
    stream, unpack = io.BytesIO(file.data), _COMPRESSED.get(file.data[:2])
    try:
        if file.data.startswith(b"PK"):
            with zipfile.ZipFile(stream) as package:
                yield from _each(_zipped(package), file)
        elif unpack and not file.name.name.lower().endswith((".tgz", f".tar{file.name.suffix.lower()}")):
            yield from _single(partial(unpack, stream), file)
        else:
            with tarfile.open(fileobj=stream) as tape:
                yield from _each(_taped(tape), file)
    except _DAMAGE as error:
        raise ReadError(_DAMAGED, code="damaged") from error


def _zipped(package: zipfile.ZipFile) -> Iterator[_Member]:
    entries = [entry for entry in package.infolist() if not entry.is_dir()]
    if any(entry.flag_bits & _ENCRYPTED for entry in entries):
        raise ReadError("It is locked with a password. Unpack it, and add the folder.", code="locked")
    # Windows writes names in its own code page. Together they are enough text to tell which.
    legacy = [entry.filename for entry in entries if not entry.flag_bits & _NAMED_IN_UTF8]
    names = dict(zip(legacy, decode("\n".join(legacy).encode("cp437", "replace")).split("\n"), strict=False))
    for entry in entries:
        yield names.get(entry.filename, entry.filename).replace("\\", "/"), partial(package.open, entry)


def _taped(tape: tarfile.TarFile) -> Iterator[_Member]:
    for entry in tape:
        if entry.isfile():
            yield decode(entry.name.encode(errors="surrogateescape")), partial(tape.extractfile, entry)


def _single(opened: Callable[[], Any], file: File) -> Iterator[Draft]:
    inner = _unpacked(file.name.stem, opened, file)
    yield from _drafts(inner, file.source)
    file.warnings += inner.warnings
    file.codes |= inner.codes


def _each(members: Iterator[_Member], file: File) -> Iterator[Draft]:
    """A file that cannot be read costs only itself, unless it brings the whole archive past its limit."""
    passed_over = []
    deadline = time.monotonic() + file.limits.read_seconds * _TIME_SHARE
    for name, opened in members:
        path = PurePosixPath(name)
        if any(map(is_clutter, path.parts)):
            continue
        if time.monotonic() > deadline:
            file.warnings.append(f"Time ran out before {path} and the files after it. Raise limits.read_seconds.")
            break
        try:
            inner = _unpacked(str(path), opened, file)
            drafts = list(_drafts(inner, f"{file.source}#{path}"))
        except EmptyError:
            continue
        except UnsupportedError:
            passed_over.append(str(path))
            continue
        except (ReadError, *_DAMAGE) as error:
            file.check_unpacked()
            file.warnings.append(f"{path}: {error if isinstance(error, ReadError) else 'It is damaged.'}")
            continue
        file.warnings += (f"{path}: {warning}" for warning in inner.warnings)
        for draft in drafts:
            draft.metadata["member"] = "/".join(filter(None, (str(path), str(draft.metadata.get("member", "")))))
        yield from drafts
    if passed_over:
        more = len(passed_over) - _MOST_NAMED
        listed = ", ".join(passed_over[:_MOST_NAMED]) + f" and {more} more" * (more > 0)
        file.warnings.append(f"These files in it are not documents that can be read: {listed}.")


def _unpacked(name: str, opened: Callable[[], Any], file: File) -> File:
    """An archive may lie about sizes, so no more is unpacked than the limit allows."""
    with opened() as stream:
        head = stream.read(formats.HEAD_BYTES)
        formats.choose(File(head, name, file.limits))
        data = head + stream.read(int(file.limits.file_mb * 2**20) + 1)
    inner = file.inner(data, name)
    if len(data) > (limit := file.limits.file_mb) * 2**20:
        raise ReadError(f"It unpacks to more than {limit:g} MB. Raise limits.file_mb.", code="too_large")
    return inner


def _drafts(inner: File, name: str) -> Iterator[Draft]:
    """The ids are made to start with `name`, since the records of two files may have the same."""
    for draft in formats.drafts(inner):
        draft.id = f"{name}#{draft.id.removeprefix(f'{inner.source}#')}" if draft.id else name
        draft.title = from_name(inner) if draft.title is None else draft.title
        yield draft
