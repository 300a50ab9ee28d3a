"""Holding more records than memory should."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from leadline.core.errors import unwritable

T = TypeVar("T")


@contextmanager
def spooled(items: Iterable[T], folder: Path) -> Iterator[Iterator[T]]:
    """Run through `items` now, and give them again from a file that vanishes with the process.

    The file goes in `folder`, since the system's temporary one is often held in memory.
    """
    file = tempfile.SpooledTemporaryFile(4 * 2**20, dir=str(folder))  # noqa: SIM115 - closing it can fail too
    try:
        with _writing_in(folder):
            folder.mkdir(parents=True, exist_ok=True)
        count = 0
        for item in items:
            with _writing_in(folder):
                pickle.dump(item, file)
            count += 1
        with _writing_in(folder):
            file.seek(0)
        yield (pickle.load(file) for _ in range(count))
    finally:
        with suppress(OSError):
            file.close()


@contextmanager
def _writing_in(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise unwritable(folder, error) from error
