"""An export is passed on to other people, so it names files without the folders of the machine that made it."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import PurePath
from typing import TypeVar

import msgspec

from leadline.core.records import Record
from leadline.core.rewriting import rewritten

T = TypeVar("T")

_ROOT = r"(?:/|[A-Za-z]:[/\\]|\\\\)"
_FOLDER = rf"(?:(?![:,.] | ['\"(]?(?:{_ROOT}|\w+://))[^/\\\n])+[/\\]"
"""A folder's name may hold spaces, but not the end of a clause, nor the start of another path."""
_PATH = re.compile(rf"(?<![^\s'\"(]){_ROOT}(?=\S)(?:{_FOLDER})*[^\s/\\:,'\"]*")
_MENTIONING_PATHS = ("warnings", "collection", "collections", "wordings")
"""The fields that may hold a path among other words. A collection made by `ask --from` is named after its sources."""


def short_names(sources: Iterable[str]) -> dict[str, str]:
    """For each absolute path among these, as few last parts as tell it from the others."""
    paths = {source: PurePath(source).parts[1:] for source in sources if PurePath(source).is_absolute()}
    endings = {source: [parts[-n:] for n in range(1, len(parts) + 1)] for source, parts in paths.items()}
    counts = Counter(ending for own in endings.values() for ending in own)
    return {
        source: "/".join(next((ending for ending in own if counts[ending] == 1), paths[source]))
        for source, own in endings.items()
    }


def to_json(report: Record | tuple[Record, ...]) -> str:
    """A report or several as a file of JSON. `Report.to_json` is for programs here, and keeps whole paths."""
    return msgspec.json.encode(without_paths(report), enc_hook=str).decode() + "\n"


def without_paths(report: T) -> T:
    """A report with short names for its absolute paths. The words of the question and the documents stay verbatim."""
    paths: set[str] = set()

    def collect(field: str, text: str) -> str:
        paths.update([text] if field == "source" else _PATH.findall(text) if field in _MENTIONING_PATHS else ())
        return text

    def shorten(field: str, text: str) -> str:
        if field in _MENTIONING_PATHS:
            return _PATH.sub(lambda path: names.get(path[0], path[0]), text)
        if field in ("text", "quote"):
            return text
        file, mark, record = text.rpartition("#")  # A record with no id of its own is named `source#number`.
        return names.get(text) or (names[file] + mark + record if file in names else text)

    rewritten(report, collect)
    names = short_names(paths)
    shortened: T = rewritten(report, shorten)
    return shortened
