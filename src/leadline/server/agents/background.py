"""Runs that outlive the tool call that began them, so that an agent can come back for the report."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable
from typing import Any

from leadline.app.client import AsyncLeadline
from leadline.core import events
from leadline.core.errors import RunError
from leadline.research.report import Report
from leadline.state.records import OWNER

KEPT = 32
"""Finished runs held in memory, for a library that does not save them."""
TICK_SECONDS = 0.05


class Job:
    def __init__(self, client: AsyncLeadline, question: str, options: dict[str, Any]) -> None:
        self.run_id, self.user, self._is_saved = "", client._user, client.settings.save_runs
        self._news: deque[str] = deque()
        self._told = 0
        self.task: asyncio.Task[Report] = asyncio.create_task(client.ask(question, listener=self._hear, **options))
        self.task.add_done_callback(lambda task: task.cancelled() or task.exception())  # Nobody may come back for it.

    @property
    def is_kept(self) -> bool:
        """One that was refused has no id. One that was saved may since have been removed or resumed."""
        return bool(self.run_id) and not (self.task.cancelled() or (self.task.done() and self._is_saved))

    async def wait(self, seconds: float, tell: Callable[[int, str], Awaitable[None]]) -> Report | None:
        """The report, or None if it takes longer. Meanwhile `tell` is given the news, numbered."""
        deadline = time.monotonic() + seconds
        while True:
            done = self.task.done()
            while self._news:
                self._told += 1
                await tell(self._told, self._news.popleft())
            if done and self.task.cancelled():
                raise RunError("The run was cancelled by another request.")
            if done:
                return self.task.result()
            if self.run_id and time.monotonic() >= deadline:
                return None
            await asyncio.wait([self.task], timeout=TICK_SECONDS)

    def _hear(self, event: events.Event) -> None:
        match event:
            case events.RunStarted(run_id=run_id):
                self.run_id = run_id
            case events.Planning(round=number):
                self._news.append(f"Planning round {number}")
            case events.StepStarted(question=question):
                self._news.append(f"Searching: {question[:200]}")
            case events.Writing(passages=count):
                self._news.append(f"Writing from {count} passages")


class Jobs:
    def __init__(self) -> None:
        self._jobs: list[Job] = []

    def begin(self, client: AsyncLeadline, question: str, **options: Any) -> Job:
        running, limits = [job for job in self._jobs if not job.task.done()], client.settings.server
        if len(running) >= limits.concurrency:
            raise RunError(f"{len(running)} runs are under way (server.concurrency). Wait for one with get_run.")
        own = sum(job.user.id == client._user.id for job in running)
        if client._user != OWNER and own >= limits.user_concurrency:
            raise RunError(f"You have {own} runs under way (server.user_concurrency). Wait for one with get_run.")
        finished = [job for job in self._jobs if job.task.done() and job.is_kept]
        self._jobs = [*finished[-KEPT:], *running, Job(client, question, options)]
        return self._jobs[-1]

    def find(self, client: AsyncLeadline, run_id: str) -> Job | None:
        """Only for whoever began it, and with the grants that they had then."""
        return next(
            (job for job in self._jobs if job.is_kept and (job.user, job.run_id) == (client._user, run_id)), None
        )
