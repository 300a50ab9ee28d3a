"""The time that a run has. It has one alarm, since a timer for each node would double the cost of a node."""

from __future__ import annotations

import asyncio
from time import monotonic
from typing import TYPE_CHECKING, Any

from leadline.core.errors import FlowError
from leadline.flow.plan import Plan

if TYPE_CHECKING:
    from leadline.flow.services import Services


class TooLateError(FlowError):
    """A node ran out of its own time or the flow's."""


class Deadline:
    """A flow's own `timeout` is strict. The default one starts again after a model has loaded, which can take long."""

    def __init__(self, plan: Plan, services: Services | None) -> None:
        self._services = None if plan.timeout else services
        self._seconds = plan.timeout or plan.default_timeout
        self._strict_end = monotonic() + plan.timeout if plan.timeout else None
        self._tasks: set[asyncio.Task[Any]] = set()
        self._has_passed = False
        self.loop = asyncio.get_running_loop()  # Asking for it takes a system call before Python 3.12.
        self._alarm = self.loop.call_later(self._seconds, self._ring)

    def close(self) -> None:
        self._alarm.cancel()

    def watch(self, task: asyncio.Task[Any]) -> None:
        """Cancel the task if the deadline comes before it is released. Raises `TooLateError` if it has come."""
        if self._has_passed or (self._strict_end and monotonic() >= self._strict_end):
            raise self.error()
        self._tasks.add(task)

    def release(self, task: asyncio.Task[Any]) -> bool:
        """Whether the deadline cancelled the task. If so, that request is withdrawn."""
        was_cancelled = self._has_passed and task in self._tasks
        self._tasks.discard(task)
        if was_cancelled:
            task.uncancel()
        return was_cancelled

    def error(self) -> TooLateError:
        cure = "" if self._strict_end else " To allow more, give it a `timeout` or raise limits.flow_seconds."
        return TooLateError(f"The flow's {self._seconds:g} s were up.{cure}")

    def _ring(self) -> None:
        if self._services and (left := self._seconds - self._services.models.seconds_since_loading()) > 0:
            self._alarm = self.loop.call_later(left, self._ring)
            return
        self._has_passed = True
        for task in self._tasks:
            task.cancel()
