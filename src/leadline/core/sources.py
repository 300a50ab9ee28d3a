"""A source is the path or the URL that a document came from."""

import os
from pathlib import Path


def source_of(path: str | Path) -> str:
    """A path as text that can be stored: bytes of its name that are not UTF-8 are written as escapes."""
    return os.fsencode(path).decode("utf-8", "backslashreplace")


def within(source: str, folder: str, separator: str = os.sep) -> bool:
    """Whether a source is `folder` itself, or lies under it."""
    return source == folder or source.startswith(folder.rstrip(separator) + separator)
