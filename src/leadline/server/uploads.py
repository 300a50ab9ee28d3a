"""Uploaded files. They are kept in `uploads/` in the home folder, and are the only files that the server gives out."""

import asyncio
import hashlib
import hmac
import os
import re
import secrets
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path, PurePath
from typing import BinaryIO
from urllib.parse import quote
from weakref import WeakValueDictionary

from leadline.app.client import AsyncLeadline
from leadline.core.errors import LeadlineError, NotFoundError
from leadline.core.events import Listener, ignore
from leadline.core.threads import run_blocking
from leadline.ingest.result import AddResult, Problem

LINK_SECONDS = 3600
NAME_BYTES = 180
MOST_FOLDERS = 8
_UNSAFE = re.compile(r'[\x00-\x1f\x7f-\x9f<>:"|?*\u202a-\u202e\u2066-\u2069\ud800-\udfff]')
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


class Uploads:
    def __init__(self, client: AsyncLeadline, key: str = "") -> None:
        self._client = client
        self.root = Path(os.path.realpath(client.settings.home / "uploads"))
        self._secret = key.encode() or secrets.token_bytes()
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def add(
        self,
        collection: str,
        files: Sequence[tuple[str, BinaryIO]],
        description: str | None,
        listener: Listener = ignore,
    ) -> AddResult:
        """Keep these files and add them. One replaces an earlier one of its name, unless it cannot be read.

        An upload that fails or is cancelled is undone.
        """
        async with self._turns.setdefault(collection, asyncio.Lock()):
            batch, result = _Batch(self._folder(collection), self.root / f".{secrets.token_hex(8)}"), AddResult()
            was_there = any(each.name == collection for each in await self._client.collections())
            placing = asyncio.ensure_future(run_blocking(batch.place, files))
            try:
                await asyncio.shield(placing)
                if placed := batch.placed:
                    result = await self._client.add(placed, collection, description=description, listener=listener)
            except BaseException:
                await asyncio.wait([placing])
                batch.undo(batch.placed)
                with suppress(LeadlineError):  # The first error is the one to tell.
                    await self._client.add(batch.placed, collection, prune=True)
                raise
            else:
                restored = batch.undo([Path(problem.source) for problem in (*result.failed, *result.skipped)])
                if restored and result.removed:  # A sync takes an empty file to mean that its text has gone.
                    again = await self._client.add(restored, collection)
                    result = result.replace(removed=result.removed - again.added)
            finally:
                shutil.rmtree(batch.spare, ignore_errors=True)
                if not (was_there or result.added):
                    await self._drop_if_empty(collection)
            return result.replace(failed=(*batch.failed, *result.failed))

    async def remove(self, collection: str, source: str) -> int:
        """Take a source out of a collection, and delete it if it was uploaded there."""
        # Only a stored source is passed on, so that no request has the server look at a path of its choosing.
        if not any(document.source == source for document in await self._client.documents(collection)):
            raise NotFoundError(f"The collection {collection!r} has no source {source!r}.")
        removed = await self._client.remove(source, collection)
        if Path(source).is_relative_to(self._folder(collection)):
            Path(source).unlink(missing_ok=True)
        return removed

    async def drop(self, collection: str) -> None:
        await self._client.drop(collection)
        await run_blocking(shutil.rmtree, self._folder(collection), ignore_errors=True)

    def link(self, source: str) -> str | None:
        """Where an uploaded source can be had for an hour. The link is signed, since a browser's tab has no key."""
        if not Path(source).is_relative_to(self.root):
            return None
        path, until = Path(source).relative_to(self.root).as_posix(), str(int(time.time()) + LINK_SECONDS)
        return f"files/{until}-{self._signature(until, path)}/{quote(path)}"

    def file(self, ticket: str, path: str) -> Path:
        """The file that a link leads to."""
        until, _, signature = ticket.partition("-")
        if hmac.compare_digest(signature.encode(), self._signature(until, path).encode()) and int(until) > time.time():
            file = (self.root / path).resolve()
            if file.is_relative_to(self.root) and file.is_file():
                return file
        raise NotFoundError("This link has expired, or its file has been removed. Open the citation again.")

    async def _drop_if_empty(self, collection: str) -> None:
        """Another process may have begun a collection of the same name meanwhile."""
        with suppress(LeadlineError):
            if not await self._client.documents(collection):
                await self.drop(collection)

    def _signature(self, until: str, path: str) -> str:
        return hmac.new(self._secret, repr((until, path)).encode(), "sha256").hexdigest()[:32]

    def _folder(self, collection: str) -> Path:
        return self.root / hashlib.sha256(collection.encode()).hexdigest()[:12]


class _Batch:
    """The files of one upload, with those that they replace set aside in `spare` until they have proved readable."""

    def __init__(self, folder: Path, spare: Path) -> None:
        self.folder, self.spare = folder, spare
        self.placed: list[Path] = []
        self.failed: list[Problem] = []
        self._replaced: dict[Path, Path] = {}

    def place(self, files: Sequence[tuple[str, BinaryIO]]) -> None:
        for number, (name, data) in enumerate(files):
            path = self._free(self.folder / safe_path(name))
            try:
                self.spare.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                self.spare.mkdir(exist_ok=True)
                with (draft := self.spare / "incoming").open("wb") as file:
                    shutil.copyfileobj(data, file)
                path.parent.mkdir(parents=True, exist_ok=True)
                if path.is_file():
                    self._replaced[path] = Path(shutil.copy2(path, self.spare / str(number)))
                draft.replace(path)
                self.placed.append(path)
            except OSError as error:
                self.failed.append(Problem(str(path), f"Cannot keep it: {error.strerror}."))

    def undo(self, paths: Sequence[Path]) -> list[Path]:
        """Take these files away again. Returns the earlier ones that are back in their places."""
        restored = []
        for path in set(paths).intersection(self.placed):
            with suppress(OSError):
                if path in self._replaced:
                    restored.append(self._replaced[path].replace(path))
                else:
                    path.unlink()
        return restored

    def _free(self, path: Path) -> Path:
        """Two files of one name in one upload are two files, even where the disk ignores case."""
        taken = {str(each).casefold() for each in self.placed}
        names = (path.with_stem(f"{path.stem} ({n})") if n > 1 else path for n in range(1, len(taken) + 2))
        return next(name for name in names if str(name).casefold() not in taken)


def safe_path(name: str) -> PurePath:
    """A client's name for a file, as a path that stays in its folder and that every system can hold."""
    parts = []
    for given in re.split(r"[/\\]", name):
        stem, suffix = os.path.splitext(_UNSAFE.sub("_", given).strip())  # noqa: PTH122 - the name is not yet a path
        if part := (stem.encode()[:NAME_BYTES].decode(errors="ignore") + suffix[:12]).rstrip(". "):
            parts.append(f"_{part}" if _DEVICE.match(part) else part)
    return PurePath(*parts[-MOST_FOLDERS - 1 :] or ["file"])
