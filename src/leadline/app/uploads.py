"""A library as the server sees it: with uploads, which it owns, and with a short name for each document."""

import asyncio
import os
import secrets
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from leadline.app.client import AsyncLeadline
from leadline.core.errors import NotFoundError, StoppedError
from leadline.core.sources import is_url
from leadline.core.threads import run_blocking
from leadline.ingest.result import AddResult
from leadline.ingest.uploads import removal
from leadline.ingest.uploads.folder import Folder
from leadline.ingest.uploads.upload import Upload
from leadline.research.runs.run import Run

CLOSING_SECONDS = 5
"""How long shutdown waits for uploads to clear up. What is left then is cleared when the home is next opened."""
_LAST = "\U0010ffff"


class Uploads:
    def __init__(self, client: AsyncLeadline) -> None:
        self._client = client
        self._under_way: dict[str, tuple[Upload, asyncio.Future[AddResult]]] = {}

    async def add(self, upload: Upload, begun: Callable[[str], None] = lambda _: None) -> AddResult:
        """`begun` is given the id by which it can be stopped. Cancelling stops it too."""
        work = asyncio.ensure_future(run_blocking(upload.run, await self._client._open()))
        self._under_way[upload_id := secrets.token_hex(8)] = upload, work
        work.add_done_callback(lambda _: self._under_way.pop(upload_id) and (work.cancelled() or work.exception()))
        begun(upload_id)
        try:
            await asyncio.wait([work])
        finally:
            await self.stop(upload_id)
        if work.cancelled():
            raise StoppedError
        return work.result()

    async def stop(self, upload_id: str) -> None:
        """Stop an upload unless it has been committed, and wait for its end. It may have ended already."""
        if upload_id in self._under_way:
            upload, work = self._under_way[upload_id]
            upload.stop.set()
            if not upload.begun:
                work.cancel()  # It may wait long for its turn, and will then only give it up.
            await asyncio.wait([work])

    async def remove(self, collection: str, source: str) -> tuple[int, list[Run]]:
        """Take out a source, and its file if it was uploaded. Gives how many documents went, and the runs with any."""
        services = await self._client._open()
        # Only a stored source is passed on, so that no request has the server look at a path of its choosing.
        if not await run_blocking(services.store.fingerprints, collection, source):
            raise NotFoundError(f"The collection {collection!r} has no source {source!r}.")
        if is_url(source):  # It stands for one page here, and not for all under it.
            runs = await run_blocking(self._client._archive.quoting, lambda _, quoted, text: quoted == source)
        else:
            runs = await self._client.runs_quoting(source)
        return await run_blocking(removal.remove, services, collection, source), runs

    async def drop(self, collection: str) -> None:
        """Remove a collection with its uploads, those that are under way too."""
        doomed = [upload_id for upload_id, (upload, _) in self._under_way.items() if upload.collection == collection]
        await asyncio.gather(*map(self.stop, doomed))
        await run_blocking(removal.drop, await self._client._open(), collection)

    async def close(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(*map(self.stop, list(self._under_way))), CLOSING_SECONDS)

    async def folders(self, collection: str) -> list[str]:
        """What to leave out of a collection's sources: the folder of its uploads, and the one that holds all else.

        Sources are listed in order, so each look past the folder so far either widens it or is the last.
        """
        uploads, shared, passed = Folder(self._client.settings, collection).prefix, "", ""
        while found := (await self._client.list_documents(collection, after=(passed, ""), limit=1)).documents:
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
