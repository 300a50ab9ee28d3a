"""What a run may spend, and what it has spent. Part of each budget is kept back for writing.

Half of each budget is kept for writing. If a budget cuts the work short, the report is written from what has been
found, and is `partial`. Reaching `max_rounds` does not make it so. A report is always written, so a very small budget
is overspent. The time starts after `--from` has been indexed, and does not cover checking citations.
"""

import asyncio
import sys
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field

from leadline.core.errors import BudgetError
from leadline.models.replies import Reply
from leadline.research.report import Usage

WRITING_SHARE = 0.5
LEAST_WRITING_TOKENS = 1200
"""The instructions, two passages and a short answer. A smaller budget is overspent rather than left with no report."""
MOST_WRITING_TOKENS = 12_000
"""The most tokens of a budget that are kept for writing."""
MOST_WRITING_SECONDS = 120
"""The most seconds of a budget that are kept for writing."""
LEAST_CALL_TOKENS = 700


@dataclass
class Budget:
    rounds: int
    tokens: int | None = None
    seconds: float | None = None
    spent: str | None = None
    """The limit that cut the work short, if one did: `token`, `time`, or the model's `output`."""
    started: float = field(default_factory=time.monotonic)
    _replies: list[Reply] = field(default_factory=list)
    _replayed: int = 0
    _held: int = 0

    def record(self, reply: Reply, replayed: bool = False) -> None:
        self._replies.append(reply)
        self._replayed += replayed

    def usage(self) -> Usage:
        costs = [reply.cost for reply in self._replies if reply.cost is not None]
        return Usage(
            llm_calls=len(self._replies),
            input_tokens=sum(reply.input_tokens for reply in self._replies),
            output_tokens=sum(reply.output_tokens for reply in self._replies),
            seconds=round(self.elapsed(), 2),
            cost=round(sum(costs), 6) if costs and len(costs) == len(self._replies) else None,
            replayed_calls=self._replayed,
        )

    def elapsed(self) -> float:
        return time.monotonic() - self.started

    def tokens_left(self, writing: bool = False) -> int:
        if self.tokens is None:
            return sys.maxsize
        left = self.tokens - self._held - sum(reply.input_tokens + reply.output_tokens for reply in self._replies)
        kept = min(max(int(self.tokens * WRITING_SHARE), LEAST_WRITING_TOKENS), MOST_WRITING_TOKENS)
        return left if writing else left - kept

    def seconds_left(self, writing: bool = False) -> float | None:
        if self.seconds is None:
            return None
        left, kept = self.seconds - self.elapsed(), min(self.seconds * WRITING_SHARE, MOST_WRITING_SECONDS)
        return max(left, kept) if writing else left - kept

    def allows_a_round(self) -> bool:
        seconds = self.seconds_left()
        if self._replies and self.tokens_left() < LEAST_CALL_TOKENS:
            self.spent = "token"
        elif seconds is not None and seconds <= 0:
            self.spent = "time"
        return not self.spent

    def ran_out(self, limit: str) -> BudgetError:
        """Note that a limit was met, and give the error that ends the step."""
        self.spent = limit
        return BudgetError(f"The {limit} budget ran out.")

    @contextmanager
    def holding(self, tokens: int) -> Iterator[None]:
        """Keep tokens aside for a call under way, so that calls made together cannot overspend."""
        self._held += tokens
        try:
            yield
        finally:
            self._held -= tokens

    @asynccontextmanager
    async def in_time(self, writing: bool = False) -> AsyncIterator[None]:
        """Raises `BudgetError` when the block's time is up."""
        seconds = self.seconds_left(writing)
        if seconds is not None and seconds <= 0:
            raise self.ran_out("time")
        try:
            async with asyncio.timeout(seconds) as limit:
                yield
        except TimeoutError:
            if limit.expired():
                raise self.ran_out("time") from None
            raise
