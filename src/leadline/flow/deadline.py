"""The time that a run and its nodes have. A run has one alarm, since one for each node would double a node's cost."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from time import monotonic
from typing import TYPE_CHECKING, TypeVar

from leadline.core.errors import FlowError
from leadline.flow.plan import Node, Plan

if TYPE_CHECKING:
    from leadline.flow.services import Services

T = TypeVar("T")


class TooLateError(FlowError):
    """A node ran out of its own time or the flow's."""


class Deadline:
    """A flow's own `timeout` is strict. The default one starts again after a model has loaded, which can take long."""

    def __init__(self, plan: Plan, services: Services | None) -> None:
        self._services = None if plan.timeout else services
        self._seconds = plan.timeout or plan.default_timeout
        self._cure = "" if plan.timeout else " To allow more, give it a `timeout` or raise limits.flow_seconds."
        self._ends = monotonic() + self._seconds
        self._timers: set[asyncio.Timeout] = set()
        self._has_passed = False
        self._alarm = asyncio.get_running_loop().call_later(self._seconds, self._ring)

    def close(self) -> None:
        self._alarm.cancel()

    async def keep(self, node: Node, work: Callable[[], Awaitable[T]]) -> T:
        """A node's work, or `TooLateError`. An instant node has only its own limit."""
        is_bound = not node.processor.instant
        if is_bound and (self._has_passed or (not self._services and monotonic() >= self._ends)):
            raise self._flow_is_late()
        timer = asyncio.timeout(node.timeout)
        try:
            async with timer:
                if is_bound:
                    self._timers.add(timer)
                return await work()
        finally:
            self._timers.discard(timer)
            if timer.expired():
                is_flows = is_bound and self._has_passed
                raise self._flow_is_late() if is_flows else TooLateError(f"It took more than {node.timeout:g} s.")

    def _ring(self) -> None:
        loop = asyncio.get_running_loop()
        if self._services and (left := self._seconds - self._services.models.seconds_since_loading()) > 0:
            self._alarm = loop.call_later(left, self._ring)
            return
        self._has_passed = True
        for timer in self._timers:
            if not timer.expired():
                timer.reschedule(loop.time())

    def _flow_is_late(self) -> TooLateError:
        return TooLateError(f"The flow's {self._seconds:g} s were up.{self._cure}")
