"""The library's front door. `AsyncLeadline` wires the parts together and lends them to each other."""

from __future__ import annotations

import asyncio
import os
import re
import threading
from collections.abc import AsyncGenerator, Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from leadline.errors import LimitError, NotFoundError, RunError, UsageError, did_you_mean
from leadline.events import Event, Listener, RunStarted, Warned, ignore
from leadline.flow.services import Services
from leadline.records import Collection, Document, Hit, Scope
from leadline.settings import Settings
from leadline.threads import run_blocking

if TYPE_CHECKING:
    from leadline.flow.catalogue import Catalogue, FlowLike
    from leadline.flow.result import SearchResult
    from leadline.ingest.attach import Attached
    from leadline.ingest.readers import Reading
    from leadline.ingest.result import AddResult
    from leadline.research.citations.support import Support
    from leadline.research.report import Report
    from leadline.research.runs.archive import Archive
    from leadline.research.runs.run import Run

T = TypeVar("T")
Source = str | os.PathLike[str]
Sources = Source | Iterable[Source]
Names = str | Iterable[str]

DEFAULT_COLLECTION = "default"
RUNS_FOLDER = "runs"


class AsyncLeadline:
    """A library in a home folder. Any setting can be given by name, and `listener` receives all progress events."""

    def __init__(
        self, home: Source | None = None, *, llm: str | None = None, listener: Listener = ignore, **settings: Any
    ) -> None:
        self.settings = Settings.load(home, llm=llm, **settings)
        self._listener = listener
        self._opened: Services | None = None
        self._opening = threading.Lock()
        self._running: dict[str, asyncio.Task[Report]] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Stop the runs under way, which can be resumed, and let go of the store."""
        await asyncio.gather(*map(self.cancel, list(self._running)), return_exceptions=True)
        opened, self._opened = self._opened, None
        if opened:
            await run_blocking(opened.close)

    @cached_property
    def flows(self) -> Catalogue:
        """The presets, and the flows in the home folder."""
        from leadline.flow.catalogue import Catalogue
        from leadline.processors import PRESETS

        return Catalogue(self.settings.home, self.settings.limits, PRESETS)

    # Documents

    async def add(
        self,
        sources: Sources,
        collection: str = DEFAULT_COLLECTION,
        *,
        description: str | None = None,
        embedder: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        include: Names = (),
        exclude: Names = (),
        depth: int = 0,
        prune: bool = False,
        ad_hoc: bool = False,
        ray: str | None = None,
        listener: Listener = ignore,
    ) -> AddResult:
        """Make a collection true to these files, folders and URLs. What has not changed costs nothing.

        A new collection that is `ad_hoc` is searched only when it is named. `ray` is the address of a Ray cluster that
        does the reading and embedding.
        """
        return await self._sync(
            _listed(sources),
            collection,
            description=description,
            embedder=embedder,
            metadata=metadata,
            include=_listed(include),
            exclude=_listed(exclude),
            depth=depth,
            prune=prune,
            ad_hoc=ad_hoc,
            ray=ray,
            listener=self._telling(listener),
        )

    async def attach(self, /, connection: str, index: str, collection: str | None = None, **options: Any) -> Attached:
        """Make an Elasticsearch, OpenSearch or Milvus index a read-only collection. `drop` detaches it.

        The options are `description`, `embedder`, `exact`, and `fields`, such as `{"text": "body"}`.
        """
        from leadline.ingest.attach import attach

        return await run_blocking(attach, self._services, connection, index, collection, **options)

    async def read(self, file: Source) -> Reading:
        """What the readers get out of a file. Nothing is stored."""
        from leadline.ingest.readers import read

        return await run_blocking(read, Path(file), self.settings)

    async def collections(self) -> list[Collection]:
        return await run_blocking(self._services.store.collections)

    async def documents(self, collections: Names = ()) -> list[Document]:
        """The id, source, title and metadata of every document in these collections, without its text."""
        found, store = await self._find(_listed(collections)), self._services.store
        stored = (document for each in found for document, _ in store.documents(each.name))
        return await run_blocking(lambda: [each.replace(text="", pages=(), headings=(), blocks=()) for each in stored])

    async def passage(self, hit_id: str, context: int = 0) -> Hit:
        """A stored passage by its hit's id, widened by up to `context` characters of its document on each side."""
        store, scope = self._services.store, Scope(tuple(each.name for each in await self.collections()))
        for hit in await run_blocking(store.passages, [hit_id], scope):
            whole = await run_blocking(store.text, hit) if context else None
            if whole is None or hit.start is None or hit.end is None:
                return hit
            start, end = max(0, hit.start - context), min(len(whole), hit.end + context)
            return hit.replace(text=whole[start:end], start=start, end=end)
        raise NotFoundError(f"There is no passage {hit_id!r}. Its document may have changed since it was found.")

    async def describe(self, collection: str, description: str) -> Collection:
        """Change the description that research routes by."""
        from leadline.ingest.upkeep import describe

        return await run_blocking(describe, self._services, collection, description)

    async def remove(self, sources: Sources, collection: str | None = None) -> int:
        """Take files, folders or URLs out of one collection, or of all. Returns how many documents went."""
        from leadline.ingest.upkeep import remove

        return await run_blocking(remove, self._services, _listed(sources), collection)

    async def drop(self, collection: str) -> Collection:
        """Remove a whole collection, and return what it was. Its files stay where they are."""
        from leadline.ingest.upkeep import drop

        [found] = await self._find([collection])
        await run_blocking(drop, self._services, collection)
        return found

    async def reindex(self, collection: str, embedder: str | None = None) -> Collection:
        """Chunk and embed a collection's stored text again, with another embedder if one is named."""
        from leadline.ingest.upkeep import reindex

        return await _stoppable(reindex, self._services, collection, embedder, self._listener)

    # Questions

    async def search(
        self,
        query: str,
        *,
        collections: Names = (),
        where: Mapping[str, Any] | None = None,
        flow: FlowLike = "hybrid",
        k: int = 10,
        variables: Mapping[str, Any] | None = None,
    ) -> SearchResult:
        """The best `k` passages for a query, by a flow: its name, its file, its JSON or the `Flow` itself."""
        self._check(query)
        if k < 1:
            raise UsageError(f"k must be 1 or more, not {k}.")
        loaded = self.flows.get(flow)
        scope = Scope(tuple(each.name for each in await self._find(_listed(collections))), dict(where or {}))
        return await loaded.run(query, variables=variables, k=k, scope=scope, services=self._services)

    async def ask(
        self,
        /,
        question: str,
        *,
        sources: Sources = (),
        collections: Names = (),
        where: Mapping[str, Any] | None = None,
        flow: FlowLike = "deep",
        web: bool = False,
        listener: Listener = ignore,
        **settings: Any,
    ) -> Report:
        """Research a question and write a cited report.

        `sources` are synced into a collection of their own, and the run keeps to that and to `collections`. The
        `settings` are this run's models and budgets, such as `llm`, `max_rounds`, `token_budget` and `time_budget`.
        With `web`, the run's queries also go to a search engine.
        """
        from leadline.research.runs.archive import new_run
        from leadline.research.runs.run import Request, saved_flow

        self._check(question)
        self.flows.get(flow)  # A flow that the catalogue refuses must not be looked for as a file.
        request = Request(
            question=question.strip(),
            sources=tuple(sorted({_absolute(source) for source in _listed(sources)})),
            collections=tuple(_listed(collections)),
            where=dict(where or {}),
            flow=saved_flow(flow),
            web=web,
        )
        await self._find(request.collections)
        return await self._attempt(new_run(request), flow, settings, listener)

    async def start(self, /, question: str, *, listener: Listener = ignore, **options: Any) -> str:
        """Begin an `ask` in the background, and return its run's id. `run` and `events` tell how it is going."""
        started: asyncio.Future[str] = asyncio.get_running_loop().create_future()

        def watch(event: Event) -> None:
            if isinstance(event, RunStarted):
                started.set_result(event.run_id)
            listener(event)

        run = asyncio.create_task(self.ask(question, listener=watch, **options))
        run.add_done_callback(lambda _: run.cancelled() or run.exception())  # The saved run holds a late failure.
        either: list[asyncio.Future[Any]] = [started, run]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        return started.result() if started.done() else run.result().run_id

    async def stream(self, question: str, **options: Any) -> AsyncGenerator[Event, None]:
        """The events of an `ask` with these options. The last is `Finished`; leaving early cancels the run."""
        loop = asyncio.get_running_loop()
        events: asyncio.Queue[Event | None] = asyncio.Queue()

        def put(event: Event | None) -> None:
            with suppress(RuntimeError):  # A thread that was left behind may outlive the loop.
                loop.call_soon_threadsafe(events.put_nowait, event)

        run = asyncio.create_task(self.ask(question, listener=put, **options))
        run.add_done_callback(lambda _: put(None))
        try:
            while event := await events.get():
                yield event
            await run
        finally:
            run.cancel()
            await asyncio.gather(run, return_exceptions=True)

    async def check(self, claim: str, evidence: str) -> Support:
        """How well some evidence supports a claim, by the scorer that checks a model's citations."""
        from leadline.research.citations.support import Scorer, sentences

        self._check(claim, "claim")
        scorer = Scorer(self._services)
        support = await run_blocking(lambda: scorer.score(claim, sentences(evidence)))
        if scorer.fault:
            self._listener(Warned(scorer.fault))
        return support

    # Runs. One is named by its id, by the end of its id, or as `last`.

    async def runs(self, limit: int | None = None) -> list[Run]:
        """The saved runs of every process that uses this home folder, newest first, without their reports."""
        return await run_blocking(self._archive.runs, limit)

    async def run(self, run_id: str) -> Run:
        """A run as it stands, with its report if it has one."""
        return await run_blocking(self._archive.run, run_id)

    async def events(self, run_id: str, after: int = 0) -> list[Event]:
        """A run's events so far, but for the first `after`."""
        return await run_blocking(self._archive.events, run_id, after)

    async def resume(
        self, /, run_id: str, *, flow: FlowLike | None = None, listener: Listener = ignore, **settings: Any
    ) -> Report:
        """Run again with the same models and budgets, or these `settings`, and repeat no finished search or call."""
        run = await self.run(run_id)
        if (flow := flow or run.request.flow) is None:
            raise RunError(f"The run {run.run_id} was given a Flow object. Pass it again: resume(run_id, flow=flow).")
        return await self._attempt(run, flow, settings, listener)

    async def cancel(self, run_id: str) -> None:
        """Stop a run of this client's, by its whole id, and wait until it has stopped. It can be resumed."""
        if run_id not in self._running:
            raise RunError(f"The run {(await self.run(run_id)).run_id} is not running in this process.")
        self._running[run_id].cancel()
        await asyncio.wait([self._running[run_id]])

    async def forget(self, run_id: str) -> str:
        """Delete a saved run, with the passages that it holds, and return its id."""
        return await run_blocking(self._archive.remove, run_id)

    # Wiring

    @property
    def _services(self) -> Services:
        with self._opening:
            if self._opened is None:
                from leadline.ingest.pages import PageReader
                from leadline.models.pool import ModelPool
                from leadline.stores.opening import open_store
                from leadline.stores.outside.federated import FederatedStore
                from leadline.stores.outside.sources import Outside

                store = open_store(self.settings)
                outside = Outside(self.settings)
                pages = PageReader(self.settings, outside.visited)
                whole, models = FederatedStore(store, outside), ModelPool(self.settings, self._listener)
                self._opened = Services(whole, models, self.settings, outside, pages)
            return self._opened

    @cached_property
    def _archive(self) -> Archive:
        from leadline.research.runs.archive import Archive

        return Archive(self.settings.home / RUNS_FOLDER, self.settings.save_runs)

    async def _attempt(self, run: Run, flow: FlowLike, overrides: Mapping[str, Any], listener: Listener) -> Report:
        from leadline.research.runner import Material, attempt, choose_reasoner

        emit = self._telling(listener)

        async def gather() -> Material:
            names, warnings = list(request.collections), list[str]()
            if request.sources:
                names.append(await self._sync_ad_hoc(request.sources, emit, warnings))
            return Material([*await self._find(names), *beyond], warnings)

        request, settings = run.request.settle(self.settings, overrides)
        loaded, services = self.flows.get(flow), replace(self._services, settings=settings)
        beyond = []
        if request.web:
            from leadline.processors.with_web import web_collection, with_web

            loaded, beyond = with_web(loaded, settings), [web_collection(settings, request.question)]
        reasoner = await run_blocking(choose_reasoner, services)
        with self._archive.recording(run.replace(request=request), emit) as recording:
            self._running[run.run_id] = asyncio.create_task(attempt(recording, services, loaded, reasoner, gather))
            try:
                return await self._running[run.run_id]
            finally:
                del self._running[run.run_id]

    def _telling(self, listener: Listener) -> Listener:
        """One call's listener, together with the client's own."""

        def emit(event: Event) -> None:
            self._listener(event)
            listener(event)

        return emit

    def _check(self, text: str, noun: str = "question") -> None:
        most = self.settings.limits.question_chars
        if len(text) > most:
            raise LimitError(f"The {noun} has {len(text):,} characters; limits.question_chars allows {most:,}.")
        if not text.strip():
            raise UsageError(f"The {noun} is empty.")
        if re.search("[\ud800-\udfff]", text):
            raise UsageError(f"The {noun} is not valid Unicode. Check the terminal's encoding.")

    async def _find(self, names: Sequence[str]) -> list[Collection]:
        """These collections, or with no names, all that a query searches by default."""
        known = {collection.name: collection for collection in await self.collections()}
        for name in names:
            if name not in known:
                cure = did_you_mean(name, known) or " `leadline collections` lists them."
                raise NotFoundError(f"There is no collection {name!r}.{cure}")
        return [known[name] for name in dict.fromkeys(names)] or [each for each in known.values() if not each.ad_hoc]

    async def _sync(self, sources: Sequence[str], collection: str, **options: Any) -> AddResult:
        from leadline.ingest.sync import sync

        return await _stoppable(sync, self._services, sources, collection, **options)

    async def _sync_ad_hoc(self, sources: Sequence[str], listener: Listener, warnings: list[str]) -> str:
        """Sync sources into the collection that is named after them, and return its name."""
        name = "from " + " + ".join(sources)
        result = await self._sync(sources, name, ad_hoc=True, prune=True, listener=listener)
        problems = [f"{each.source}: {each.reason}" for each in result.failed]
        if not result.added + result.updated + result.unchanged:
            problems += [f"{each.source}: {each.reason}" for each in result.skipped]
            raise NotFoundError("\n".join([f"Nothing could be read in {', '.join(sources)}.", *problems[:10]]))
        warnings += [*result.warnings, *problems]
        return name


def _listed(items: Sources) -> list[str]:
    return [os.fspath(items)] if isinstance(items, str | os.PathLike) else [os.fspath(item) for item in items]


def _absolute(source: str) -> str:
    if re.match(r"\w+://[^/?#]*@", source):  # It would be saved with the run.
        raise UsageError("A source's URL may hold no user name or password.")
    return source if "://" in source else str(Path(source).expanduser().resolve())


async def _stoppable(work: Callable[..., T], *arguments: Any, **options: Any) -> T:
    """Blocking work that watches for `stop`, which is set if the caller is cancelled."""
    stop = threading.Event()
    try:
        return await run_blocking(work, *arguments, stop=stop, **options)
    finally:
        stop.set()
