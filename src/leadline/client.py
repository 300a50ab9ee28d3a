"""The library's front door. `AsyncLeadline` wires the parts together and lends them to each other."""

from __future__ import annotations

import asyncio
import os
import threading
from collections.abc import AsyncGenerator, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from leadline.errors import LimitError, NotFoundError, UsageError, did_you_mean
from leadline.events import Event, Listener, ignore
from leadline.flow.services import Services
from leadline.records import Collection, Scope
from leadline.settings import Settings
from leadline.threads import run_blocking

if TYPE_CHECKING:
    from leadline.flow.catalogue import Catalogue
    from leadline.flow.flow import Flow
    from leadline.flow.result import SearchResult
    from leadline.ingest.readers import Reading
    from leadline.ingest.result import AddResult
    from leadline.research.reasoners.base import Reasoner
    from leadline.research.report import Report

Source = str | os.PathLike[str]
Sources = Source | Iterable[Source]
Names = str | Iterable[str]

DEFAULT_COLLECTION = "default"
STORE_FILE = "library.db"
HITS_PER_STEP = 12


class AsyncLeadline:
    """A library in a home folder. Any setting can be given by name, and `listener` receives all progress events."""

    def __init__(
        self, home: Source | None = None, *, llm: str | None = None, listener: Listener = ignore, **settings: Any
    ) -> None:
        self.settings = Settings.load(home, llm=llm, **settings)
        self._listener = listener
        self._opened: Services | None = None
        self._opening = threading.Lock()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        opened, self._opened = self._opened, None
        if opened:
            await run_blocking(opened.store.close)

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
    ) -> AddResult:
        """Make a collection true to these files, folders and URLs. What has not changed costs nothing."""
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
            listener=self._listener,
        )

    async def read(self, file: Source) -> Reading:
        """What the readers get out of a file. Nothing is stored."""
        from leadline.ingest.readers import read

        return await run_blocking(read, Path(file), self.settings)

    async def collections(self) -> list[Collection]:
        return await run_blocking(self._services.store.collections)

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

        return await run_blocking(reindex, self._services, collection, embedder, self._listener)

    # Questions

    async def search(
        self,
        query: str,
        *,
        collections: Names = (),
        where: Mapping[str, Any] | None = None,
        flow: Flow | Source | Mapping[str, Any] = "hybrid",
        k: int = 10,
        variables: Mapping[str, Any] | None = None,
    ) -> SearchResult:
        """The best `k` passages for a query, by a flow: its name, its file, its JSON or the `Flow` itself."""
        self._check(query)
        if k < 1:
            raise UsageError(f"k must be 1 or more, not {k}.")
        loaded = self.flows.get(flow)
        scope = _scope(await self._find(_listed(collections)), where)
        return await loaded.run(query, variables=variables, k=k, scope=scope, services=self._services)

    async def ask(
        self,
        question: str,
        *,
        sources: Sources = (),
        collections: Names = (),
        where: Mapping[str, Any] | None = None,
        flow: Flow | Source | Mapping[str, Any] = "deep",
        max_rounds: int | None = None,
        token_budget: int | None = None,
        time_budget: float | None = None,
        listener: Listener = ignore,
    ) -> Report:
        """Research a question and write a cited report.

        `sources` are synced into a collection of their own, and the run keeps to that and to `collections`.
        """
        from leadline.research.budget import Budget
        from leadline.research.inquiry import Inquiry, new_run_id
        from leadline.research.loop import research

        def emit(event: Event) -> None:
            self._listener(event)
            listener(event)

        self._check(question)
        settings = self.settings.but(max_rounds=max_rounds, token_budget=token_budget, time_budget=time_budget)
        loaded, reasoner, services = self.flows.get(flow), self._reasoner(), self._services
        names, warnings = _listed(collections), list[str]()
        if given := _listed(sources):
            names.append(await self._sync_ad_hoc(given, emit, warnings))
        in_scope = await self._find(names)
        inquiry = Inquiry(
            run_id=new_run_id(),
            question=question.strip(),
            collections=in_scope,
            scope=_scope(in_scope, where),
            services=services,
            search=lambda query, scope: loaded.run(query, k=HITS_PER_STEP, scope=scope, services=services),
            budget=Budget(settings.max_rounds, settings.token_budget, settings.time_budget),
            emit=emit,
        )
        for warning in warnings:
            inquiry.warn(warning)
        return await research(inquiry, reasoner)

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

    # Wiring

    @property
    def _services(self) -> Services:
        with self._opening:
            if self._opened is None:
                from leadline.models.pool import ModelPool
                from leadline.stores.sqlite import SQLiteStore

                store = SQLiteStore(self.settings.home / STORE_FILE)
                self._opened = Services(store, ModelPool(self.settings, self._listener), self.settings)
            return self._opened

    def _reasoner(self) -> Reasoner:
        from leadline.research.reasoners.extractive import ExtractiveReasoner

        return ExtractiveReasoner()

    def _check(self, query: str) -> None:
        most = self.settings.limits.question_chars
        if len(query) > most:
            raise LimitError(f"The question has {len(query):,} characters; limits.question_chars allows {most:,}.")
        if not query.strip():
            raise UsageError("The question is empty.")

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

        stop = threading.Event()
        try:
            return await run_blocking(sync, self._services, sources, collection, stop=stop, **options)
        finally:
            stop.set()

    async def _sync_ad_hoc(self, sources: Sequence[str], listener: Listener, warnings: list[str]) -> str:
        """Sync sources into the collection that is named after them, and return its name."""
        places = sorted({each if "://" in each else str(Path(each).expanduser().resolve()) for each in sources})
        name = "from " + " + ".join(places)
        result = await self._sync(places, name, ad_hoc=True, prune=True, listener=listener)
        problems = [f"{each.source}: {each.reason}" for each in result.failed]
        if not result.added + result.updated + result.unchanged:
            problems += [f"{each.source}: {each.reason}" for each in result.skipped]
            raise NotFoundError("\n".join([f"Nothing could be read in {', '.join(sources)}.", *problems[:10]]))
        warnings += [*result.warnings, *problems]
        return name


def _listed(items: Sources) -> list[str]:
    return [os.fspath(items)] if isinstance(items, str | os.PathLike) else [os.fspath(item) for item in items]


def _scope(collections: Iterable[Collection], where: Mapping[str, Any] | None) -> Scope:
    return Scope(tuple(collection.name for collection in collections), dict(where or {}))
