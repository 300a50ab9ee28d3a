"""A source is the path or the URL that a document came from."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote

WEB = "web search"
"""The collection that hits from the web are said to be in, so that research can route to it."""
MEMORY = "memory://"
"""How the source of a document that was added from memory begins. Its id follows."""

_EXTENSION = re.compile(r"(\.[A-Za-z][A-Za-z0-9]{0,4}){1,2}$")
_JOINT = re.compile(r"[_+]+|(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Za-z]{3})(?=\d)|(?<=\d{4})(?=[A-Za-z])")
_FOLDERS = 3

HIDDEN_PREFIXES = (".", "~$")
CLUTTER = {"__macosx", "__pycache__", "node_modules", "$recycle.bin", "thumbs.db", "desktop.ini"}


def is_clutter(name: str) -> bool:
    """Whether a file or folder is hidden by its name, or is one that systems and tools leave about."""
    return (name.startswith(HIDDEN_PREFIXES) and name != "..") or name.lower() in CLUTTER


def source_of(path: str | Path) -> str:
    """A path as text that can be stored: bytes of its name that are not UTF-8 are written as escapes."""
    if isinstance(path, str) and path.isascii():
        return path
    return os.fsencode(path).decode("utf-8", "backslashreplace")


def memory_source(id_: str) -> str:
    """Slashes are escaped, so that one id never stands for a folder of others."""
    return MEMORY + id_.replace("%", "%25").replace("/", "%2F").replace("\\", "%5C")


def is_record(source: str, document_id: str) -> bool:
    """Whether it takes its id to tell a document from the others of its source."""
    return source not in (document_id, memory_source(document_id))


def within(source: str, folder: str, separator: str = os.sep) -> bool:
    """Whether a source is `folder` itself, or lies under it."""
    return source == folder or source.startswith(folder.rstrip(separator) + separator)


def beginnings(folders: Sequence[str]) -> tuple[str, ...]:
    """How the sources under these folders or URLs begin."""
    return tuple(folder.rstrip(mark) + mark for folder in folders for mark in sorted({"/", os.sep}))


def under(places: Sequence[str]) -> Callable[[str], bool]:
    """A test of whether a source is one of these, or lies under one."""
    exact, above = frozenset(places), beginnings(places)
    return lambda source: source in exact or source.startswith(above)


def folders_above(source: str) -> Iterator[str]:
    """The folders that hold a path, nearest first. `Path.parents` takes ten times as long."""
    while (folder := os.path.dirname(source)) != source:  # noqa: PTH120
        yield (source := folder)


def path_words(source: str) -> list[str]:
    """A source's name and then its nearest folders', as words: "AnnualReport_2021.pdf" is "Annual Report 2021"."""
    path = unquote(source.partition("?")[0]) if is_url(source) else source
    name, *folders = reversed(re.split(r"[/\\]", path.rstrip("/")))
    return [_JOINT.sub(" ", each) for each in (_EXTENSION.sub("", name), *folders[:_FOLDERS])]


def is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))
