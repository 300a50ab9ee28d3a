"""Holding more records than memory should."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")


@contextmanager
def spooled(items: Iterable[T], folder: Path) -> Iterator[Iterator[T]]:
    """Run through `items` now, and give them again from a file that vanishes with the process.

    The file goes in `folder`, since the system's temporary one is often held in memory.
    """
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.SpooledTemporaryFile(4 * 2**20, dir=str(folder)) as file:
        count = 0
        for item in items:
            pickle.dump(item, file)
            count += 1
        file.seek(0)
        yield (pickle.load(file) for _ in range(count))
