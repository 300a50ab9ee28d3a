"""Waiting for files to change.

A watched folder is synced within a few seconds of any change. Network drives and linked folders tell of no changes, so
there is also a sync every five minutes. `serve --watch` syncs every collection that holds some of the folder, or else
`default`.
"""

import asyncio
import time
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing, suppress
from functools import partial
from pathlib import Path

from watchfiles import Change, awatch

from leadline.core.errors import LeadlineError
from leadline.core.home import belongs_to_library
from leadline.core.sources import is_clutter

RESCAN_SECONDS = 300
"""Network drives, and folders that links lead to, tell of no changes."""
_TICK_MS = 1000
_QUIET_MS = 300
"""A file that is being saved or copied has this long to change again before it is read."""


async def changes(paths: Sequence[Path], home: Path) -> AsyncGenerator[None, None]:
    """Yield once watching has begun, and then whenever the paths may have changed, even while the caller was busy."""
    while True:
        # A watcher follows what a path named when it began, so one that is replaced or comes back needs another.
        watched, began, fresh = _inodes(paths), time.monotonic(), True
        async with aclosing(_batches(list(watched), home)) as batches:
            async for changed in batches:
                if _inodes(paths) != watched or (not fresh and time.monotonic() > began + RESCAN_SECONDS):
                    break
                if changed or fresh:
                    yield
                fresh = False


async def _batches(paths: list[Path], home: Path) -> AsyncGenerator[bool, None]:
    """Whether anything has changed, about once a second."""
    try:
        # A path that is not there is waited for: the caller sees it come.
        with suppress(FileNotFoundError):
            if paths:
                watcher = awatch(
                    *paths,
                    watch_filter=partial(_matters, paths, home),
                    step=_QUIET_MS,
                    rust_timeout=_TICK_MS,
                    yield_on_timeout=True,
                    ignore_permission_denied=True,
                )
                async with aclosing(watcher):
                    async for batch in watcher:
                        yield bool(batch)
    except (OSError, RuntimeError) as error:
        raise LeadlineError(f"The files cannot be watched: {error}. Set WATCHFILES_FORCE_POLLING=1.") from error
    while True:
        await asyncio.sleep(_TICK_MS / 1000)
        yield False


def _matters(paths: list[Path], home: Path, _: Change, changed: str) -> bool:
    """Each sync writes to the library, which may lie in a watched folder, and must not set off the next."""
    path = Path(changed)
    if path.is_relative_to(home) and (path == home or belongs_to_library(path.relative_to(home).parts[0])):
        return False
    return any(path.is_relative_to(top) and not any(map(is_clutter, path.relative_to(top).parts)) for top in paths)


def _inodes(paths: Sequence[Path]) -> dict[Path, tuple[int, int]]:
    found = {}
    for path in paths:
        with suppress(OSError):
            status = path.stat()
            found[path] = status.st_dev, status.st_ino
    return found
