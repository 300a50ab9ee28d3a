"""Sources on the web: a page, or the pages of its site that lie within some links of it.

A crawl keeps to one host and port, with or without `www.`, and takes the nearest pages first. Globs apply to the URL's
path. Scripts are not run, and there is no logging in. Links obey `robots.txt`, its `Crawl-delay` and `nofollow`, but
the URL that you name is always fetched. `noindex` is meant for public search engines, and is ignored.

`ETag` and `Last-Modified` spare a second download. A crawled page is removed if it answers 404 or 410, or if
`--exclude` matches it. Other errors remove nothing. `--prune` also removes the pages that a complete crawl no longer
reaches.

You may name a private address, but a redirect from a public address to a private one is refused. `HTTP_PROXY`,
`HTTPS_PROXY`, `NO_PROXY` and `SSL_CERT_FILE` apply. Through a proxy, it is the proxy that chooses the address.
"""

import asyncio
import hashlib
from collections import defaultdict, deque
from collections.abc import Generator, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from urllib.parse import unquote, urlsplit

from anyio.from_thread import start_blocking_portal

from leadline import parsers
from leadline.core.errors import FetchError, ReadError, UnsupportedError, UsageError
from leadline.core.settings import Settings
from leadline.index.base import SourceState
from leadline.ingest import links
from leadline.ingest.progress import Progress
from leadline.ingest.visit import IngestConfig, SyncRecord, Visit
from leadline.ingest.walk import Globs
from leadline.ingest.workers import Workers, cores
from leadline.web.fetch import Fetched, Fetcher, StatusError
from leadline.web.robots import Robots
from leadline.web.urls import canonical, site

PAGE_BYTES = 50_000
"""A guess at a page's size, for the ETA."""

_GONE = (404, 410)


class Crawler:
    """Fetches pages on an event loop of its own, reads them in workers, and hands them to the calling thread."""

    def __init__(
        self,
        known: Mapping[str, SourceState],
        settings: Settings,
        config: IngestConfig,
        globs: Globs,
        progress: Progress,
        *,
        depth: int,
        prune: bool,
    ) -> None:
        self.warnings: list[str] = []
        self.gone: set[str] = set()
        """Known pages that were found deleted, moved or out of reach. They should leave, unless they are `kept`."""
        self.kept: set[str] = set()
        """Pages that were read. One crawl may reach what another no longer does."""
        self._known = known
        self._crawled = defaultdict[str, list[str]](list)
        """The known pages, by the first page of the crawl that found them."""
        for url, state in known.items():
            self._crawled[SyncRecord.of(state).start].append(url)
        self._settings = settings
        self._config = config
        self._globs = globs
        self._progress = progress
        self._depth = depth
        self._prune = prune
        self._met: dict[str, SyncRecord] = {}
        """Every page of this sync, so that crawls which overlap fetch it once."""
        self._fetcher = Fetcher(settings)
        self._robots = Robots(self._fetcher, settings.web.timeout)
        self._pool = ThreadPoolExecutor(min(cores(), settings.web.concurrency), "leadline-read")
        self._workers = Workers(settings.limits.read_seconds)

    def visits(self, urls: list[str]) -> Generator[Visit, None, None]:
        """Each page once, under the URL that its redirects end at. The URLs are as `start_url` gives them."""
        with ExitStack() as stack:
            stack.enter_context(self._pool)
            stack.enter_context(self._workers)
            self._portal = stack.enter_context(start_blocking_portal())
            stack.enter_context(self._portal.wrap_async_context_manager(self._fetcher))
            for start, first in self._fetch_all(urls, None):
                yield from self._new(first)
                excluded = (url for url in self._crawled[first.source] if self._globs.excludes(_path(url)))
                self.gone.update(url for url in excluded if url not in urls)
                if self._depth and not first.record.failed:
                    yield from self._crawl(start, first)

    def _crawl(self, start: str, first: Visit) -> Iterator[Visit]:
        """Breadth first, so that the cap on pages leaves out the farthest."""
        home, room = first.source, self._settings.web.max_pages - 1
        folder = canonical(".", home)
        seen, level = {start, home}, [first.record]
        if not first.record.links:
            self.warnings.append(f"{start} has no links within its site, or marks them nofollow.")
        whole = True  # Until the cap, or a page that could not be fetched, hides some links.
        for _ in range(self._depth):
            found = dict.fromkeys(link for record in level for link in record.links if link not in seen)
            urls = [url for url in found if not self._globs.excludes(_path(url))]
            urls.sort(key=lambda url: not url.startswith(folder))
            if len(urls) > room:
                urls, whole = urls[:room], False
            room -= len(urls)
            seen.update(urls)
            level = [self._met[url] for url in urls if url in self._met]
            for _, visit in self._fetch_all([url for url in urls if url not in self._met], home):
                seen.add(visit.source)
                level.append(visit.record)
                yield from self._new(visit)
            if any(record.failed and not record.version for record in level):
                whole = False
            if not level:
                break
        if not whole and not room:
            cap = self._settings.web.max_pages
            self.warnings.append(f"The crawl of {start} stopped at {cap} pages. Raise web.max_pages to go further.")
        yield from self._unreached(home, seen, whole)

    def _unreached(self, home: str, seen: set[str], whole: bool) -> Iterator[Visit]:
        """The pages that only earlier crawls found. A deleted page usually loses its links too, so each is fetched."""
        earlier = [url for url in self._crawled[home] if url not in seen and url not in self._met]
        if self._prune and whole:
            self.gone.update(earlier)
        else:
            for _, visit in self._fetch_all([url for url in earlier if not self._globs.excludes(_path(url))], home):
                yield from self._new(visit)

    def _new(self, visit: Visit) -> Iterator[Visit]:
        """The visit, unless its page has been met before, or is only a way to the pages that `--include` asks for."""
        if visit.source in self._met:
            return
        self._met[visit.source] = visit.record
        if visit.source in self.gone and self._known[visit.source].documents:
            return
        if self._depth and not visit.record.failed and not self._globs.includes(_path(visit.source)):
            if self._prune and visit.source in self._known:
                self.gone.add(visit.source)
            return
        if visit.record.version:
            self.kept.add(visit.source)
        yield visit

    def _fetch_all(self, urls: list[str], home: str | None) -> Iterator[tuple[str, Visit]]:
        """The pages in order. Only as many as may be fetched at once are held."""
        for url in urls:
            self._progress.expect(url, PAGE_BYTES)
        waiting = deque(urls)
        running: deque[tuple[str, Future[Visit]]] = deque()
        try:
            while waiting or running:
                while waiting and len(running) < self._settings.web.concurrency:
                    url = waiting.popleft()
                    running.append((url, self._portal.start_task_soon(self._visit, url, home)))
                while not wait([running[0][1]], 0.1).done:
                    self._progress.advance()
                url, future = running.popleft()
                visit = future.result()
                yield url, visit
                self._progress.was_read(url)
        finally:
            for _, future in running:
                future.cancel()

    async def _visit(self, url: str, home: str | None) -> Visit:
        """`home` is the first page of the crawl that found the URL, or None if the user named it."""

        async def before(hop: str) -> dict[str, str]:
            if home:
                if site(hop) != site(home):
                    raise UnsupportedError("It redirects to another site.")
                await self._robots.wait_turn(hop)
            last = self._last(hop, home)
            conditions = {"If-None-Match": last.etag} if last.etag else {"If-Modified-Since": last.modified}
            return conditions if last.etag or last.modified else {}

        try:
            page = await self._fetcher.get(url, before)
        except UnsupportedError as error:
            if self._prune and url in self._known:
                self.gone.add(url)
            return Visit(url, SyncRecord(skipped=str(error)))
        except FetchError as error:
            if not (isinstance(error, StatusError) and error.status in _GONE):
                return Visit(url, SyncRecord(failed=str(error)))
            if url in self._known and (home or self._prune):
                self.gone.add(url)
            return Visit(url, SyncRecord(skipped=str(error)) if home else SyncRecord(failed=str(error)))
        last = self._last(page.url, home)
        visit = await asyncio.get_running_loop().run_in_executor(self._pool, self._read, page, last, not home)
        if page.url != url and url in self._known and not (visit.record.failed or visit.record.skipped):
            self.gone.add(url)
        start = home or SyncRecord.of(self._known.get(page.url)).start
        return visit.replace(record=visit.record.replace(start=start))

    def _last(self, url: str, home: str | None) -> SyncRecord:
        """A page's record, if it still holds for the same content. One that failed is tried again when it is named."""
        record = SyncRecord.of(self._known.get(url))
        current = self._config.is_current(url, record) and record.digest.startswith(f"{links.VERSION}:")
        return record if current and (home or not record.is_retried_by_name) else SyncRecord()

    def _read(self, page: Fetched, last: SyncRecord, named: bool) -> Visit:
        if page.unchanged:
            return Visit(page.url, last)
        content = hashlib.sha256("\n".join((page.media_type, *page.robots)).encode() + page.data)
        digest = f"{links.VERSION}:{content.hexdigest()[:32]}"
        if digest == last.digest:
            return Visit(page.url, last.replace(etag=page.etag, modified=page.modified))
        arguments = (page.data, page.url, self._settings, page.media_type or None)
        named = named or SyncRecord.of(self._known.get(page.url)).report
        visit = self._config.attempt(page.url, lambda: self._workers.call(parsers.read_bytes, *arguments), named)
        found: dict[str, bool] = {}
        if "html" in page.media_type.lower() or not page.media_type:
            with suppress(ReadError):  # The parser has met the same fault, and reported it.
                found = self._workers.call(links.links, page.data, page.url, page.robots)
        # `nofollow` keeps new pages out. A page that is still linked to is no page to prune.
        onward = tuple(link for link, follow in found.items() if follow or link in self._known)
        return visit.replace(
            record=visit.record.replace(digest=digest, etag=page.etag, modified=page.modified, links=onward)
        )


def start_url(url: str) -> str:
    try:
        return canonical(url)
    except FetchError as error:
        shown = url.rpartition("@")[2]
        raise UsageError(f"Cannot add {shown!r}. {error}") from error


def _path(url: str) -> str:
    return unquote(urlsplit(url).path).strip("/")
