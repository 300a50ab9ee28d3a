"""A source is the path or the URL that a document came from."""

import os
from collections.abc import Iterator
from pathlib import Path

WEB = "web search"
"""The collection that hits from the web are said to be in, so that research can route to it."""


def source_of(path: str | Path) -> str:
    """A path as text that can be stored: bytes of its name that are not UTF-8 are written as escapes."""
    return os.fsencode(path).decode("utf-8", "backslashreplace")


def within(source: str, folder: str, separator: str = os.sep) -> bool:
    """Whether a source is `folder` itself, or lies under it."""
    return source == folder or source.startswith(folder.rstrip(separator) + separator)


def folders_above(source: str) -> Iterator[str]:
    """The folders that hold a path, nearest first. `Path.parents` takes ten times as long."""
    while (folder := os.path.dirname(source)) != source:  # noqa: PTH120
        yield (source := folder)


def is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))
