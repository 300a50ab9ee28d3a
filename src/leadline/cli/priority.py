"""Indexing takes every core that it can get, so its commands let searches and the user's other programs go first."""

import os
import sys
from contextlib import suppress

NICENESS = 5
"""On a contested core this leaves a quarter of the time. With 19, a busy machine would all but stop an `add`."""


def give_way() -> None:
    """Call it before any thread starts: on Linux each has a priority of its own, which it inherits."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.nice(max(NICENESS - os.nice(0), 0))
