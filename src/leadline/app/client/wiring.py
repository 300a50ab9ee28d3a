"""What all of the client's methods stand on: the settings, the flows, and the store and models, opened on first use."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from inspect import iscoroutinefunction
from os import PathLike
from typing import TYPE_CHECKING, Any, Self, TypeVar

from leadline.app.client.arguments import Source, Sources, places
from leadline.core.errors import LeadlineError, NotFoundError, UsageError, did_you_mean
from leadline.core.events import Event, Listener, Warned
from leadline.core.home import make_private
from leadline.core.records import Collection
from leadline.core.settings import Settings
from leadline.core.threads import run_blocking
from leadline.flow.services import Services
from leadline.state.opening import State
from leadline.state.records import OWNER, User

if TYPE_CHECKING:
    from leadline.flow.catalogue import Catalogue, FlowLike
    from leadline.flow.flow import Flow
    from leadline.ingest.result import AddResult
    from leadline.research.report import Report

T = TypeVar("T")


class Wiring:
    """The event loop is the caller's, so whatever opens a file or imports a heavy package runs on a thread."""

    def __init__(
        self, home: Source | None = None, *, llm: str | None = None, listener: Listener | None = None, **settings: Any
    ) -> None:
        self.settings = Settings.load(home, llm=llm, **settings)
        self._listener = together(listener)
        self._opened: Services | None = None
        self._opening = threading.Lock()
        self._state = State(self.settings)
        self._running: dict[str, tuple[User, asyncio.Task[Report]]] = {}
        self._root, self._user, self._audited = self, OWNER, False

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Let go of the store. A later call opens it again."""
        await run_blocking(self._let_go)

    @cached_property
    def flows(self) -> Catalogue:
        """The presets, and the flows in the home folder. `flows.get(flow)` loads one to run or draw, and is not
        awaited.
        """
        from leadline.flow.catalogue import Catalogue
        from leadline.retrieval import PRESETS

        return Catalogue(self.settings.home, self.settings.limits, PRESETS)

    def _acting_for(self, user: User, *, audited: bool = True) -> Self:
        """This client as one user has it. It shares all that is open, and reaches only what they were granted."""
        theirs = copy(self)
        theirs._user, theirs._audited = user, audited
        return theirs

    async def _audit(self, action: str, **details: Any) -> None:
        if self._audited:
            await run_blocking(lambda: self._state.audit.record(self._user.name, action, details))

    async def _flow(self, flow: FlowLike) -> Flow:
        is_loaded = not isinstance(flow, str | PathLike | Mapping)
        return self.flows.get(flow) if is_loaded else await run_blocking(lambda: self.flows.get(flow))

    async def _open(self) -> Services:
        opened = self._root._opened
        return self._granted(opened) if opened else await run_blocking(lambda: self._services)

    @property
    def _services(self) -> Services:
        return self._granted(self._root._whole())

    def _granted(self, services: Services) -> Services:
        if self._user.admin:
            return services
        from leadline.index.granted import GrantedStore

        return replace(services, store=GrantedStore(services.store, self._user.read, self._user.write), restricted=True)

    def _whole(self) -> Services:
        with self._opening:
            if self._opened is None:
                from leadline.index.opening import open_store
                from leadline.index.outside.federated import FederatedStore
                from leadline.index.outside.sources import Outside
                from leadline.ingest.pages import PageReader
                from leadline.ingest.uploads.recovery import recover
                from leadline.models.pool import ModelPool

                make_private(self.settings.home)
                store = open_store(self.settings)
                outside = Outside(self.settings)
                pages = PageReader(self.settings, outside.visited)
                whole, models = FederatedStore(store, outside), ModelPool(self.settings, self._listener)
                services = Services(whole, models, self.settings, outside, pages)
                recover(services, self._listener)
                self._check_for_keys(services)
                self._opened = services
            return self._opened

    def _check_for_keys(self, services: Services) -> None:
        """Version 0.1 indexed private keys. The home's own library is searched for them until that succeeds once."""
        done = self.settings.home / "locks" / "keys-checked"
        if self.settings.store not in (None, "sqlite") or done.exists():
            return
        try:
            if services.store.collections():
                from leadline.ingest.upgrade import leave_out_keys

                leave_out_keys(services, self._listener)
            with suppress(OSError):
                done.touch()
        except LeadlineError as error:
            self._listener(Warned(f"Private keys that version 0.1 indexed may still be in the library. {error}"))

    def _let_go(self) -> None:
        with self._opening:
            opened, self._opened = self._opened, None
        if opened:
            opened.close()
        self._state.close()

    def _telling(self, listener: Listener | None) -> Listener:
        """One call's listener, together with the client's own."""
        return together(self._listener, listener)

    async def _collections(self) -> list[Collection]:
        return await run_blocking(lambda: self._services.store.collections())

    async def _find(self, names: Sequence[str]) -> list[Collection]:
        """These collections, or with no names, all that a query searches by default."""
        known = {collection.name: collection for collection in await self._collections()}
        for name in names:
            if name not in known:
                cure = did_you_mean(name, known) or " `leadline collections` lists them."
                raise NotFoundError(f"There is no collection {name!r}.{cure}", code="no_collection")
        return [known[name] for name in dict.fromkeys(names)] or [each for each in known.values() if not each.ad_hoc]

    async def _within(self, collections: Sequence[Collection], names: Sources | None) -> tuple[str, ...]:
        """The sources and folders that these names stand for."""
        if not (given := places(names)):
            return ()
        from leadline.app.naming import place

        store = (await self._open()).store
        return tuple(dict.fromkeys([await run_blocking(place, store, collections, name) for name in given]))

    async def _check_filter(self, collections: Sequence[Collection], where: dict[str, Any], flow: Flow) -> None:
        """A flow that searches an index of its own may find there the keys that the library lacks."""
        if where and all(node.processor_name != "ann_es" for node in flow.plan.nodes.values()):
            from leadline.app.filters import check_filter

            await run_blocking(check_filter, (await self._open()).store, collections, where)

    async def _remove(self, remove: Callable[[], T], dropped: str | None = None) -> T:
        """Every removal that a user asks for goes through here. `dropped` is its collection, if it takes all of one."""

        def work() -> T:
            from leadline.app.removal import end_grants, erasing_answers

            result = erasing_answers(remove, self._state, self._services.store, self._listener)
            if dropped is not None:
                end_grants(dropped, self._state, self._user, self._listener)
            return result

        return await run_blocking(work)

    async def _sync(self, sources: Sequence[str], collection: str, **options: Any) -> AddResult:
        def work(stop: threading.Event) -> AddResult:
            from leadline.ingest.sync import sync

            add = partial(sync, self._services, sources, collection, stop=stop, **options)
            if not options.get("exclude"):  # A file that is gone may only have moved, so its marks stay.
                return add()
            from leadline.app.removal import erasing_answers

            return erasing_answers(add, self._state, self._services.store, self._listener)

        return await stoppable(work)


async def stoppable(work: Callable[..., T], *arguments: Any) -> T:
    """Blocking work that watches for `stop`, which is set if the caller is cancelled."""
    stop = threading.Event()
    try:
        return await run_blocking(work, *arguments, stop=stop)
    finally:
        stop.set()


def together(*listeners: Listener | None) -> Listener:
    """One listener that tells each of these."""
    given = [listener for listener in listeners if listener is not None]
    if any(map(iscoroutinefunction, given)):
        raise UsageError("A listener is a plain function, and is never awaited. To await events, use `stream`.")

    def emit(event: Event) -> None:
        for listener in given:
            listener(event)

    return emit
