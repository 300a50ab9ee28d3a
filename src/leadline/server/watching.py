"""Keeping folders current while the server runs."""

import asyncio
import logging
from contextlib import aclosing
from pathlib import Path

from leadline.app.client import AsyncLeadline
from leadline.core.errors import LeadlineError
from leadline.core.sources import source_of, within

_log = logging.getLogger("leadline.server")


async def keep_current(client: AsyncLeadline, folder: Path) -> None:
    """Watch a folder for every collection that holds some of it, or else for the default one."""
    try:
        holders = [
            collection.name
            for collection in await client.collections()
            if not (collection.attached or collection.ad_hoc)
            and any(within(each.source, source_of(folder)) for each in await client.documents(collection.name))
        ]
    except LeadlineError as error:
        _log.error("%r is not watched: %s", str(folder), error)
    else:
        await asyncio.gather(*(_watch(client, folder, name) for name in holders or ["default"]))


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
