"""What the driver of one outside index offers. Methods block, and raise `SourceError`."""

from collections.abc import Iterable, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from leadline.core.records import Record
from leadline.core.where import Condition
from leadline.index.base import Warn
from leadline.index.outside.layout import Fields, Schema

Where = Sequence[Condition]
"""The conditions on a row, each with a field's path as its key."""
UNDER = "under"
"""The operator of a condition that no user writes: the field is one of these sources, or lies under one."""


class Row(Record, frozen=True):
    """One record of an index. `values` holds its vector only if that was asked for."""

    id: str
    values: dict[str, Any]
    score: float = 0.0


class Backend(Protocol):
    """A `where` narrows a search as far as the server can. The caller checks each row that comes back."""

    def schema(self) -> Schema:
        """The index's fields as they are now. It is called before any other method."""

    def count(self) -> int: ...

    def browse(self, fields: Fields, where: Where, size: int, offset: int = 0, *, vectors: bool = False) -> list[Row]:
        """Rows in the index's own order."""

    def fetch(self, fields: Fields, ids: Sequence[str], *, vectors: bool = False) -> list[Row]: ...

    def keyword(self, fields: Fields, query: str, where: Where, k: int, warn: Warn) -> list[Row]:
        """The best rows by words, with scores on any positive scale."""

    def dense(
        self, fields: Fields, vector: NDArray[np.float32], where: Where, k: int, exact: bool, warn: Warn
    ) -> list[Row]:
        """The nearest rows, scored by cosine."""

    def frequencies(self, fields: Fields, terms: Sequence[str]) -> tuple[dict[str, int], int]:
        """About how many rows hold each of `lexical`'s terms, and how many rows there are."""

    def close(self) -> None: ...


def direction(stored: Any) -> NDArray[np.float32] | None:
    """A row's vector at unit length, or None if the row shows none."""
    if not (isinstance(stored, list) and stored and isinstance(stored[0], int | float | np.number)):
        return None
    vector = np.asarray(stored, np.float32)
    return vector / np.float32(np.linalg.norm(vector) or 1)


def likeness(stored: Iterable[Any], fresh: NDArray[np.float32]) -> float:
    """How alike some texts' stored and fresh vectors are at best. It is 1 if there are none to compare."""
    return max((cosine(vector, unit) or 0.0 for vector, unit in zip(stored, fresh, strict=False)), default=1)


def cosine(stored: Any, unit: NDArray[np.float32]) -> float | None:
    vector = direction(stored)
    return None if vector is None or len(vector) != len(unit) else float(vector @ unit)
