"""Keeping folders current while the server runs."""

import asyncio
import logging
from contextlib import aclosing, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from leadline.app.client import AsyncLeadline
from leadline.core.errors import LeadlineError
from leadline.core.sources import source_of, within
from leadline.ingest.uploads.folder import short_digest

_log = logging.getLogger("leadline.server")


async def keep_current(client: AsyncLeadline, folder: Path) -> None:
    """Of several workers, only one watches a folder, and another takes over if it dies."""
    lock = FileLock(client.settings.home / "locks" / f"watch-{short_digest(str(folder))}.lock", mode=0o600)
    try:
        while not _taken(lock):
            await asyncio.sleep(1)
        await asyncio.gather(*(_watch(client, folder, name) for name in await _holders(client, folder)))
    except (LeadlineError, OSError) as error:
        _log.error("%r is not watched: %s", str(folder), error)
    finally:
        lock.release()


def _taken(lock: FileLock) -> bool:
    with suppress(Timeout):
        lock.acquire(blocking=False)
    return lock.is_locked


async def _holders(client: AsyncLeadline, folder: Path) -> list[str]:
    """Every collection that holds some of the folder, or else the default one."""
    return [
        collection.name
        for collection in await client.collections()
        if not (collection.attached or collection.ad_hoc)
        and any(within(each.source, source_of(folder)) for each in await client.documents(collection.name))
    ] or ["default"]


async def _watch(client: AsyncLeadline, folder: Path, collection: str) -> None:
    try:
        async with aclosing(client.watch(folder, collection)) as results:
            async for result in results:
                counts = result.added, result.updated, result.removed
                _log.info("Synced %r to %r: %d added, %d updated, %d removed", str(folder), collection, *counts)
                for problem in result.failed:
                    _log.warning("Failed %r: %r", problem.source, problem.reason)
                for warning in result.warnings:
                    _log.warning("%r", warning)
    except LeadlineError as error:
        _log.error("%r is not watched: %s", str(folder), error)
