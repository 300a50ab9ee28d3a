"""What a format's parser is given, and what it hands back."""

import re
from collections.abc import Sequence
from pathlib import PurePath, PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

import msgspec

from leadline.core.decoding import decode
from leadline.core.errors import ReadError
from leadline.core.records import Kind
from leadline.core.settings import Limits

_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w.:-]+)""", re.IGNORECASE)
_DEEPEST = 10
"""Levels of files packed within files."""


class _Total(msgspec.Struct):
    size: int = 0


class File(msgspec.Struct):
    """The bytes to read. A parser adds to `warnings` what it had to leave out."""

    data: bytes
    source: str
    limits: Limits
    media_type: str = ""
    warnings: list[str] = msgspec.field(default_factory=list)
    codes: dict[str, str] = msgspec.field(default_factory=dict)
    depth: int = 0
    """How many archives and messages it lies within."""
    unpacked: _Total = msgspec.field(default_factory=_Total)
    """All that has come out of the outermost file, which shares the count with those within it."""

    def inner(self, data: bytes, name: str, media_type: str = "") -> "File":
        """A file that came out of this one. Raises `ReadError` if that goes past a limit."""
        if self.depth >= _DEEPEST:
            raise ReadError(f"It is packed or forwarded more than {_DEEPEST} times over.")
        self.unpacked.size += len(data)
        self.check_unpacked()
        return File(data, name, self.limits, media_type, depth=self.depth + 1, unpacked=self.unpacked)

    def check_unpacked(self, more: int = 0) -> None:
        """Raise `ReadError` if what has been unpacked, with this many bytes more, is past the limit."""
        if self.unpacked.size + more > (limit := self.limits.unpacked_mb) * 2**20:
            raise ReadError(f"It unpacks past the limit of {limit:g} MB. Raise limits.unpacked_mb.", code="too_large")

    def warn(self, message: str, code: str) -> None:
        """Add a warning whose cause is common enough for the page to translate."""
        self.warnings.append(message)
        self.codes[message] = code

    @property
    def name(self) -> PurePath:
        """The last step of the path or URL."""
        if self.source.startswith(("http://", "https://")):
            url = urlsplit(self.source)
            return PurePath(PurePosixPath(unquote(url.path)).name or url.netloc)
        return PurePath(self.source)

    def text(self, charset: str | None = None) -> str:
        """The bytes as text. The media type's charset counts before the one that the content names."""
        stated = _CHARSET.search(self.media_type)
        return decode(self.data, stated[1] if stated else charset)


class Slot(msgspec.Struct, frozen=True, gc=False):
    """A place in a table's grid, with the spans that its `Cell` will have."""

    text: str
    rows: int = 1
    columns: int = 1
    heads: bool = False
    """Whether the file marks it as a header."""


Grid = Sequence[Sequence[Slot]]


class Part(msgspec.Struct):
    """A paragraph, a list item or a heading, or a whole table or piece of code."""

    text: str
    kind: Kind = "prose"
    level: int = 0
    """Above 0 for a heading."""
    depth: int = 0
    """For a list item, the number of items that it is nested in."""
    page: int | None = None
    grid: Grid = ()
    """A table's rows, from which its final text is made."""
    header: Grid = ()
    """The rows that name its columns: its first, or those on an earlier page."""
    glue: str = "\n\n"
    """What goes before it: one newline within a list, and none where a paragraph goes on over a page."""


class Draft(msgspec.Struct):
    """A document before its text is laid out. A `title` of None is one to be taken from the file's name."""

    parts: list[Part]
    title: str | None = None
    id: str | None = None
    metadata: dict[str, Any] = msgspec.field(default_factory=dict)
