"""The searches and model replies that a run has already paid for, each under a key made from its request.

Resuming a run replays its finished searches and model replies, so only the unfinished call and what follows from it are
paid for. A search in which a node failed is made again. A resumed run sees the passages as they were, so ask again to
see changes in the library.
"""

import hashlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, TypeVar

import msgspec

from leadline.core.records import Record
from leadline.research.runs import formats

T = TypeVar("T")


class _Line(Record, frozen=True):
    key: str
    value: Any


class Checkpoint:
    """It starts from the lines that an earlier attempt saved, and hands each new line to `save`."""

    def __init__(self, saved: Iterable[bytes] = (), save: Callable[[bytes], None] = lambda line: None) -> None:
        self._kept: dict[str, bytes] = {}
        self._save = save
        for data in saved:
            with suppress(ValueError):  # A line that a crash cut short counts as none.
                line = formats.load("memo", data, _Line)
                self._kept[line.key] = formats.encode(line.value)

    @staticmethod
    def key(*request: Any) -> str:
        return hashlib.sha256(formats.encode(request)).hexdigest()[:32]

    def recall(self, key: str, kind: type[T]) -> T | None:
        """What was kept under this key, if it is of this kind."""
        try:
            return msgspec.json.decode(self._kept[key], type=kind)
        except (KeyError, ValueError):
            return None

    def keep(self, key: str, value: object) -> None:
        self._kept[key] = formats.encode(value)
        self._save(formats.dump(_Line(key, msgspec.Raw(self._kept[key]))))
