"""A library as the server sees it: with uploads, which it owns, and with a short name for each document."""

import asyncio
import os
import re
import secrets
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from weakref import WeakValueDictionary

from leadline.app.client import AsyncLeadline
from leadline.app.stopping import stopped_on_request
from leadline.core.errors import NotFoundError, StoppedError
from leadline.core.sources import is_url
from leadline.core.threads import run_blocking
from leadline.flow.services import Services
from leadline.index.granted import GrantedStore
from leadline.ingest.result import AddResult
from leadline.ingest.uploads import removal
from leadline.ingest.uploads.folder import Folder
from leadline.ingest.uploads.journal import WAITING
from leadline.ingest.uploads.upload import Upload
from leadline.research.runs.run import Run

CLOSING_SECONDS = 5
"""How long shutdown waits for uploads to clear up. What is left then is cleared when the home is next opened."""
_LAST = "\U0010ffff"


class Uploads:
    """Each method takes the client of the user who asks."""

    def __init__(self) -> None:
        self._under_way: dict[str, tuple[Upload, asyncio.Future[AddResult]]] = {}
        self._queues: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def add(
        self, client: AsyncLeadline, upload: Upload, begun: Callable[[str], None] = lambda _: None
    ) -> AddResult:
        """`begun` is given the id by which it can be stopped. Cancelling stops it too."""
        work = asyncio.ensure_future(self._in_turn(upload, await _changing(client, upload.collection)))
        self._under_way[upload_id := secrets.token_hex(8)] = upload, work
        work.add_done_callback(lambda _: self._under_way.pop(upload_id) and (work.cancelled() or work.exception()))
        begun(upload_id)
        try:
            with stopped_on_request(client._state, upload_id, lambda: _signal(upload, work)):
                await asyncio.wait([work])
        finally:
            await self._halt(upload_id)
            if not (work.cancelled() or work.exception()):
                await client._audit("upload", collection=upload.collection, files=[name for name, _ in upload.files])
        if work.cancelled():
            raise StoppedError
        return work.result()

    async def stop(self, client: AsyncLeadline, upload_id: str) -> None:
        """Stop an upload, whichever process has it, unless it has been committed. Only its sender knows its id."""
        if upload_id in self._under_way:
            await self._halt(upload_id)
        elif re.fullmatch("[0-9a-f]{16}", upload_id):
            await run_blocking(lambda: client._state.stops.request(upload_id))

    async def remove(self, client: AsyncLeadline, collection: str, source: str) -> tuple[int, list[Run]]:
        """Take out a source, and its file if it was uploaded. Gives how many documents went, and the runs with any."""
        services = await _changing(client, collection)
        # Only a stored source is passed on, so that no request has the server look at a path of its choosing.
        if not await run_blocking(services.store.fingerprints, collection, source):
            raise NotFoundError(f"The collection {collection!r} has no source {source!r}.")
        if is_url(source):  # It stands for one page here, and not for all under it.
            runs = await run_blocking(client._archive.quoting, lambda _, quoted, text: quoted == source)
        else:
            runs = await client.runs_quoting(source)
        removed = await client._remove(lambda: removal.remove(services, collection, source))
        await client._audit("remove", collection=collection, source=source)
        return removed, runs

    async def drop(self, client: AsyncLeadline, collection: str) -> None:
        """Remove a collection with its uploads, those that are under way too."""
        services = await _changing(client, collection)
        doomed = [upload_id for upload_id, (upload, _) in self._under_way.items() if upload.collection == collection]
        await asyncio.gather(*map(self._halt, doomed))
        await client._remove(lambda: removal.drop(services, collection), dropped=collection)
        await client._audit("remove", collection=collection)

    async def close(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(*map(self._halt, list(self._under_way))), CLOSING_SECONDS)

    async def _in_turn(self, upload: Upload, services: Services) -> AddResult:
        """Those behind a long upload wait here, since on threads they would leave none for anyone's searches."""
        queue = self._queues.setdefault(upload.collection, asyncio.Lock())
        if queue.locked():
            upload.listener(WAITING)
        async with queue:
            return await run_blocking(upload.run, services)

    async def _halt(self, upload_id: str) -> None:
        """Stop an upload of this process, and wait for its end. It may have ended already."""
        if upload_id in self._under_way:
            upload, work = self._under_way[upload_id]
            _signal(upload, work)
            await asyncio.wait([work])


def _signal(upload: Upload, work: asyncio.Future[AddResult]) -> None:
    upload.stop.set()
    if not upload.begun:
        work.cancel()  # It may wait long for its turn, and will then only give it up.


async def _changing(client: AsyncLeadline, collection: str) -> Services:
    """The store would refuse a user too, but only once files had been touched and others' uploads stopped."""
    services = await client._open()
    if isinstance(services.store, GrantedStore):
        services.store.writable(collection)
    return services


async def folders(client: AsyncLeadline, collection: str) -> list[str]:
    """What to leave out of a collection's sources: the folder of its uploads, and the one that holds all else.

    Sources are listed in order, so each look past the folder so far either widens it or is the last.
    """
    uploads, shared, passed = Folder(client.settings, collection).prefix, "", ""
    while found := (await client.list_documents(collection, after=(passed, ""), limit=1)).documents:
        source = found[0].source
        if _LAST in source or not Path(source).is_absolute():
            break
        if source.startswith(uploads):
            passed = uploads + _LAST
        else:
            common = os.path.commonprefix([shared or source, source])  # noqa: RUF071 - drives may differ
            shared = common[: common.rfind(os.sep) + 1]
            passed = shared + _LAST
    return [uploads, shared]
