"""The results of a web search as passages. They are read and chunked as `add` would, and not stored.

Result pages are fetched as `robots.txt` allows, and are read without OCR. They stay in memory for ten minutes. A page
that cannot be read gives the engine's snippet, with `snippet` in its metadata, and is not tried again for a minute.
"""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from leadline.core.errors import ReadError
from leadline.core.records import Document, Hit
from leadline.core.settings import Settings
from leadline.core.sources import WEB
from leadline.core.threads import run_blocking
from leadline.index.base import passage_id
from leadline.index.outside.visited import Visited, WebPage
from leadline.index.outside.words import counted
from leadline.ingest.workers import Workers, cores
from leadline.models.base import Embedder
from leadline.web.addresses import Resolver, system_resolver

if TYPE_CHECKING:
    from leadline.parsers import Reading

if TYPE_CHECKING:
    from leadline.web.engines import Result
    from leadline.web.fetch import Fetcher
    from leadline.web.robots import Robots

PAGE_MB = 10
"""Megabytes of one page that a web search found."""
PAGE_CHARS = 300_000
"""Characters of such a page that are chunked, which is about a hundred printed pages."""
_FAULT_SECONDS = 60
"""A page that could not be read is not tried again for this long."""


# Every client has a reader and few use it, so what it works with is imported when it is needed.
class PageReader:
    """Pages are strangers' files, so they are parsed in worker processes, which stay until `close`."""

    def __init__(self, settings: Settings, visited: Visited, resolver: Resolver = system_resolver) -> None:
        limits = settings.limits.model_copy(update={"file_mb": min(settings.limits.file_mb, PAGE_MB)})
        # Results lie on different sites, so all are fetched at once.
        web = settings.web.model_copy(update={"concurrency": 20, "timeout": settings.web.result_timeout})
        self._settings = settings.model_copy(update={"limits": limits, "web": web})
        self._visited, self._resolver = visited, resolver
        self._threads = ThreadPoolExecutor(min(cores(), 4), "leadline-page")
        self._workers = Workers(web.result_timeout)
        self._turns: WeakValueDictionary[object, asyncio.Lock] = WeakValueDictionary()

    async def read(self, results: Sequence[Result], embedder: Embedder) -> list[WebPage]:
        """A page for each result. One that cannot be read has a `fault`, and its snippet as its only hit."""
        from leadline.web.fetch import Fetcher
        from leadline.web.robots import Robots

        public_only = not self._settings.web.private_results
        async with Fetcher(self._settings, public_only=public_only, resolver=self._resolver) as fetcher:
            robots = Robots(fetcher, 0)
            async with asyncio.TaskGroup() as group:
                tasks = [group.create_task(self._page(result, fetcher, robots, embedder)) for result in results]
        return [task.result() for task in tasks]

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._workers.close()

    async def _page(self, result: Result, fetcher: Fetcher, robots: Robots, embedder: Embedder) -> WebPage:
        from leadline.web.fetch import PrivateAddressError

        seconds = self._settings.web.result_timeout
        # Steps that run side by side often find the same page. The first fetches it for all.
        turn = self._turns.setdefault((asyncio.get_running_loop(), result.url), asyncio.Lock())
        async with turn:
            if not (page := self._visited.get(result.url)):
                try:
                    async with asyncio.timeout(seconds):
                        document = await self._document(result, fetcher, robots)
                except PrivateAddressError as error:
                    return WebPage(fault=f"Left out {result.url}. {error} To allow it, set web.private_results.")
                except (ReadError, TimeoutError) as error:
                    why = str(error) or f"It took more than {seconds:g} s. Raise web.result_timeout to wait longer."
                    page = WebPage(fault=f"Could not read {result.url}, so only its snippet was searched. {why}")
                    self._visited.keep(result.url, page, _FAULT_SECONDS)
                else:
                    page = await run_blocking(_chunked, document, embedder)
                    for url in dict.fromkeys((result.url, document.source)):
                        self._visited.keep(url, page)
        return await run_blocking(_snippet, result, page.fault, embedder) if page.fault else page

    async def _document(self, result: Result, fetcher: Fetcher, robots: Robots) -> Document:
        async def before(url: str) -> dict[str, str]:
            await fetcher.check(url)
            await robots.allow(url)
            return {}

        fetched = await fetcher.get(result.url, before)
        arguments = (fetched.data, fetched.url, self._settings, fetched.media_type or None)
        reading = await asyncio.wrap_future(
            self._threads.submit(lambda: self._workers.call(_read_without_ocr, *arguments))
        )
        first, *records = reading.documents
        if records:
            text = "\n".join(each.text for each in reading.documents)
            first = Document(id=fetched.url, source=fetched.url, title=result.title, text=text)
        return _beginning(first)


def _read_without_ocr(data: bytes, url: str, settings: Settings, media_type: str | None) -> Reading:
    """A search cannot wait for OCR. This runs in a process that reads nothing else."""
    from leadline.parsers import ocr, read_bytes

    ocr.on_scan.set(None)
    return read_bytes(data, url, settings, media_type)


def _beginning(document: Document) -> Document:
    if len(document.text) <= PAGE_CHARS:
        return document
    return document.replace(
        text=document.text[:PAGE_CHARS],
        headings=tuple(each for each in document.headings if each.end <= PAGE_CHARS),
        pages=tuple(each.replace(end=min(each.end, PAGE_CHARS)) for each in document.pages if each.start < PAGE_CHARS),
        blocks=tuple(
            each.replace(end=min(each.end, PAGE_CHARS)) for each in document.blocks if each.start < PAGE_CHARS
        ),
    )


def _chunked(document: Document, embedder: Embedder) -> WebPage:
    from leadline.ingest import chunking

    hits = [
        Hit(
            id=passage_id(WEB, document, chunk),
            document_id=document.id,
            collection=WEB,
            source=document.source,
            title=document.title,
            metadata=document.metadata,
            **{name: getattr(chunk, name) for name in chunk.__struct_fields__},
        )
        for chunk, _ in chunking.split(document, embedder)
        if chunk.kind not in chunking.NOT_EMBEDDED
    ]
    return WebPage(document.text, hits, [counted(hit) for hit in hits])


def _snippet(result: Result, fault: str, embedder: Embedder) -> WebPage:
    document = Document(
        id=result.url, source=result.url, title=result.title, text=result.snippet, metadata={"snippet": True}
    )
    page = _chunked(_beginning(document), embedder) if result.snippet else WebPage()
    return page.replace(hits=[hit.replace(start=None, end=None) for hit in page.hits], fault=fault)
