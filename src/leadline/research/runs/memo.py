"""The searches and model replies that a run has already paid for, each under a key made from its request."""

import hashlib
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import msgspec

T = TypeVar("T")


def encode(value: object) -> bytes:
    """One line of JSON. A processor's numbers may be numpy's, and a document's metadata anything."""
    return msgspec.json.encode(value, enc_hook=lambda odd: odd.tolist() if hasattr(odd, "tolist") else str(odd))


class Memo:
    """It starts from the lines that an earlier attempt saved, and hands each new line to `save`."""

    def __init__(self, saved: Iterable[bytes] = (), save: Callable[[bytes], None] = lambda line: None) -> None:
        self._saved = {
            key.decode(errors="replace"): value for key, _, value in (line.partition(b" ") for line in saved)
        }
        self._save = save

    @staticmethod
    def key(*request: Any) -> str:
        return hashlib.sha256(encode(request)).hexdigest()[:32]

    def recall(self, key: str, kind: type[T]) -> T | None:
        """What was kept under this key. A line that a crash cut short counts as none."""
        try:
            return msgspec.json.decode(self._saved[key], type=kind)
        except (KeyError, ValueError):
            return None

    def keep(self, key: str, value: object) -> None:
        self._saved[key] = encode(value)
        self._save(b"%s %s" % (key.encode(), self._saved[key]))
