"""The client's methods that research a question, and those over the runs that this leaves.

A run is named by its id, by the end of its id, or as `last`.
"""

from __future__ import annotations

import asyncio
from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING, Any

from leadline.app.client.arguments import (
    History,
    Names,
    Sources,
    absolute,
    check_count,
    check_question,
    filter_of,
    listed,
    places,
    turns,
)
from leadline.app.client.wiring import Wiring, together
from leadline.app.stopping import POLL_SECONDS, stopped_on_request
from leadline.core.errors import NotFoundError, RunError, UsageError
from leadline.core.events import Event, Listener, RunStarted
from leadline.core.threads import run_blocking

if TYPE_CHECKING:
    from leadline.flow.catalogue import FlowLike
    from leadline.research.report import Report
    from leadline.research.runs.archive import Archive
    from leadline.research.runs.conversation import Conversation
    from leadline.research.runs.run import Run

_STOP_POLLS = 60
_FROM_ELSEWHERE = "Another process asked for it."


class Research(Wiring):
    async def ask(
        self,
        /,
        question: str,
        *,
        sources: Sources | None = (),
        collections: Names = (),
        within: Sources | None = (),
        where: Mapping[str, Any] | None = None,
        flow: FlowLike | None = None,
        web: bool = False,
        history: History | None = None,
        after: str | None = None,
        listener: Listener | None = None,
        **settings: Any,
    ) -> Report:
        """Research a question and write a cited report.

        `sources` are synced into a collection of their own, and the run keeps to that and to `collections`. `within`
        keeps it to some of their documents or folders, by name or path, and `where` to those with some metadata. With
        `web`, the run's queries also go to a search engine. Each step runs `flow`, which by default is `deep`.

        The `settings` of one run are `llm`, `llm_url`, `planner`, `reader`, `writer`, `context_window`,
        `evidence_tokens`, `max_rounds`, `token_budget` and `time_budget`.

        A follow-up gives the earlier turns as `history`, each with a `question` and an `answer`, or names the saved run
        that it comes `after`. It then has that run's `where`, and its flow, collections and sources unless it gives its
        own.
        """
        from leadline.research.runs.run import Request, new_run, saved_flow
        from leadline.research.turn import MOST_TURNS

        check_question(question, self.settings.limits)
        if after is not None and history:
            raise UsageError("Give history or after, and not both.")
        earlier = None if after is None else await run_blocking(self._archive.own_run, after)
        if flow is None:
            flow = _flow_of(earlier) if earlier else "deep"
        loaded, names = await self._flow(flow), places(within)  # A refused flow must not be looked for as a file.
        request = Request(
            question=question.strip(),
            sources=absolute(sources),
            collections=tuple(listed(collections)),
            where=filter_of(where),
            within=tuple(each if isinstance(each, str) else absolute(each)[0] for each in names),
            flow=saved_flow(flow),
            web=web,
            history=turns(history, self.settings.limits)[-MOST_TURNS:],
        )
        if earlier:
            request = request.following(earlier)
        found = await self._find(request.collections)
        if not request.sources:
            await self._check_filter(found, request.where, loaded)
            request = request.replace(within=await self._within(found, names or request.within))
        return await self._attempt(new_run(request, earlier), flow, settings, listener)

    async def start(self, /, question: str, *, listener: Listener | None = None, **options: Any) -> str:
        """Begin an `ask` in the background, and return its run's id. `get_run` and `events` follow it."""
        started: asyncio.Future[str] = asyncio.get_running_loop().create_future()

        def watch(event: Event) -> None:
            if isinstance(event, RunStarted):
                started.set_result(event.run_id)

        run = asyncio.create_task(self.ask(question, listener=together(watch, listener), **options))
        run.add_done_callback(lambda _: run.cancelled() or run.exception())  # The saved run holds a late failure.
        either: list[asyncio.Future[Any]] = [started, run]
        try:
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        except asyncio.CancelledError:
            run.cancel()  # Nobody has its id, so nobody else could.
            raise
        return started.result() if started.done() else run.result().run_id

    async def stream(
        self, question: str, *, listener: Listener | None = None, **options: Any
    ) -> AsyncGenerator[Event, None]:
        """The events of an `ask` with these options. The last is `Finished`; leaving early cancels the run."""
        loop = asyncio.get_running_loop()
        events: asyncio.Queue[Event | None] = asyncio.Queue()

        def put(event: Event | None) -> None:
            with suppress(RuntimeError):  # A thread that was left behind may outlive the loop.
                loop.call_soon_threadsafe(events.put_nowait, event)

        run = asyncio.create_task(self.ask(question, listener=together(put, listener), **options))
        run.add_done_callback(lambda _: put(None))
        try:
            while event := await events.get():
                yield event
            await run
        finally:
            run.cancel()
            await asyncio.gather(run, return_exceptions=True)

    async def runs(self, *, limit: int | None = None) -> list[Run]:
        """The saved runs of every process that uses this home folder, newest first, without their reports.

        Those of a server's users are not listed, and can be had by their ids.
        """
        check_count("limit", limit)
        return await run_blocking(self._archive.runs, limit)

    async def runs_quoting(self, sources: Sources | None = (), *, collection: str | None = None) -> list[Run]:
        """The saved runs that hold passages from under these sources, or from this collection, even removed ones."""
        from leadline.ingest.upkeep import passage_matcher

        matches = await run_blocking(passage_matcher, await self._open(), listed(sources))
        return await run_blocking(self._archive.quoting, lambda name, *passage: name == collection or matches(*passage))

    async def get_run(self, run_id: str) -> Run:
        """A run as it stands, with its report if it has one."""
        return await run_blocking(self._archive.run, run_id)

    async def get_conversation(self, run_id: str) -> Conversation:
        """The whole conversation that a run belongs to."""
        return await run_blocking(self._archive.conversation, run_id)

    async def events(self, run_id: str, *, after: int = 0) -> list[Event]:
        """A run's events so far. `after` is how many of the first to leave out."""
        check_count("after", after)
        return await run_blocking(self._archive.events, run_id, after)

    async def resume(
        self, /, run_id: str, *, flow: FlowLike | None = None, listener: Listener | None = None, **settings: Any
    ) -> Report:
        """Run again with the same models and budgets, or these `settings`, and repeat no finished search or call."""
        run = await run_blocking(self._archive.own_run, run_id)
        return await self._attempt(run, flow or _flow_of(run), settings, listener)

    async def cancel(self, run_id: str) -> None:
        """Stop a run, whichever process has it, and wait until it has stopped. It can be resumed."""
        user, task = self._running.get(run_id, (None, None))
        if task and (self._user.admin or self._user == user):
            return await _cancelled(task)
        if (saved := await self.get_run(run_id)).state != "running":
            raise RunError(f"The run {saved.run_id} is not running.")
        await run_blocking(lambda: self._state.stops.request(saved.run_id))
        for _ in range(_STOP_POLLS):
            await asyncio.sleep(POLL_SECONDS)
            if (await self.get_run(saved.run_id)).state != "running":
                return None
        raise RunError(f"The run {saved.run_id} was asked to stop, and its process has not answered yet.")

    async def remove_run(self, run_id: str) -> str:
        """Delete a saved run, with the passages that it holds, and return its id."""
        removed = await run_blocking(self._archive.remove, run_id)
        await self._audit("remove", runs=[removed])
        return removed

    async def remove_conversation(self, run_id: str) -> list[str]:
        """Delete every run of the conversation that a run belongs to, and return their ids."""
        removed = await run_blocking(self._archive.remove_conversation, run_id)
        await self._audit("remove", runs=removed)
        return removed

    async def close(self) -> None:
        """Stop the runs under way, which can be resumed, and let go of the store. A later call opens it again."""
        await asyncio.gather(*(_cancelled(task) for _, task in self._running.values()))
        await super().close()

    @property
    def _archive(self) -> Archive:
        from leadline.research.runs.archive import Archive

        return Archive(self._state, self._user)

    async def _attempt(
        self, run: Run, flow: FlowLike, overrides: Mapping[str, Any], listener: Listener | None
    ) -> Report:
        await run_blocking(import_module, "leadline.research.runner")  # It would hold the loop up for half a second.
        from leadline.app.naming import holding
        from leadline.research.runner import Material, attempt, choose_reasoner
        from leadline.research.runs.conversation import history

        emit = self._telling(listener)

        async def gather() -> Material:
            names, warnings = list(request.collections), list[str]()
            if request.sources:
                names.append(await self._sync_ad_hoc(request.sources, emit, warnings))
            found = await self._find(names)
            if request.sources:
                await self._check_filter(found, request.where, loaded)
            if within := await self._within(found, request.within):  # No step is routed to a collection that has none.
                found = await run_blocking(holding, services.store, found, within)
            return Material([*found, *beyond], warnings, within)

        request, settings = run.request.settle(self.settings, overrides)
        loaded, services = await self._flow(flow), replace(await self._open(), settings=settings)
        beyond = []
        if request.web:
            from leadline.retrieval.with_web import web_collection, with_web

            loaded, beyond = with_web(loaded, settings), [web_collection(settings, request.question)]
        reasoner = await run_blocking(choose_reasoner, services)
        before = history(request, await run_blocking(self._archive.leading_to, request))
        if not self._user.admin:
            run = run.replace(grants=tuple(sorted({*run.grants, *(request.collections or self._user.read)})))
        await self._audit("ask", question=request.question, run=run.run_id, collections=request.collections)
        recording = await run_blocking(self._archive.recording, run.replace(request=request), emit)
        try:
            with recording.running():
                task = asyncio.create_task(attempt(recording, services, loaded, reasoner, before, gather))
                self._running[run.run_id] = self._user, task
                task.add_done_callback(lambda _: self._running.pop(run.run_id))
                with stopped_on_request(self._state, run.run_id, lambda: task.cancel(_FROM_ELSEWHERE)):
                    return await task
        except asyncio.CancelledError as cancellation:
            if cancellation.args != (_FROM_ELSEWHERE,):
                raise
            raise RunError(f"The run {run.run_id} was cancelled by another process.", code="cancelled") from None

    async def _sync_ad_hoc(self, sources: Sequence[str], listener: Listener, warnings: list[str]) -> str:
        """Sync sources into the collection that is named after them, and return its name."""
        from leadline.research.runs.run import ad_hoc_name

        name = ad_hoc_name(sources)
        result = await self._sync(sources, name, ad_hoc=True, prune=True, listener=listener)
        problems = [f"{each.source}: {each.reason}" for each in result.failed]
        if not result.added + result.updated + result.unchanged:
            problems += [f"{each.source}: {each.reason}" for each in result.skipped]
            raise NotFoundError("\n".join([f"Nothing could be read in {', '.join(sources)}.", *problems[:10]]))
        warnings += [*result.warnings, *problems]
        return name


def _flow_of(run: Run) -> FlowLike:
    """No other flow may stand in for a run's own, whose blocks and filters it would lack."""
    if run.request.flow is None:
        raise RunError(f"The run {run.run_id} was given a Flow object. Pass it again, as flow=flow.")
    return run.request.flow


async def _cancelled(task: asyncio.Task[Report]) -> None:
    task.cancel()
    await asyncio.wait([task])
