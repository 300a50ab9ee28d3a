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

KEPT = 32
"""Finished runs held in memory, for a library that does not save them."""
TICK_SECONDS = 0.05


class Job:
    def __init__(self, client: AsyncLeadline, question: str, options: dict[str, Any]) -> None:
        self.run_id = ""
        self._news: deque[str] = deque()
        self._told = 0
        self.task: asyncio.Task[Report] = asyncio.create_task(client.ask(question, listener=self._hear, **options))
        self.task.add_done_callback(lambda task: task.cancelled() or task.exception())  # Nobody may come back for it.

    async def wait(self, seconds: float, tell: Callable[[int, str], Awaitable[None]]) -> Report | None:
        """The report, or None if it takes longer. Meanwhile `tell` is given the news, numbered."""
        deadline = time.monotonic() + seconds
        while True:
            done = self.task.done()
            while self._news:
                self._told += 1
                await tell(self._told, self._news.popleft())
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
    def __init__(self, client: AsyncLeadline) -> None:
        self._client = client
        self._jobs: list[Job] = []

    def begin(self, question: str, **options: Any) -> Job:
        running = [job for job in self._jobs if not job.task.done()]
        if len(running) >= (most := self._client.settings.server.concurrency):
            raise RunError(f"{most} runs are under way (server.concurrency). Wait for one with get_run.")
        finished = [job for job in self._jobs if job.task.done() and not job.task.cancelled()]
        self._jobs = [*finished[-KEPT:], *running, Job(self._client, question, options)]
        return self._jobs[-1]

    def find(self, run_id: str) -> Job | None:
        """A job that was refused has no id."""
        begun = (job for job in self._jobs if job.run_id and not job.task.cancelled())
        return next((job for job in begun if job.run_id == run_id), None)
