"""What a run may spend, and what it has spent."""

import time
from dataclasses import dataclass, field

from leadline.research.report import Usage


@dataclass
class Budget:
    rounds: int
    tokens: int | None = None
    seconds: float | None = None
    llm_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    started: float = field(default_factory=time.monotonic)

    def elapsed(self) -> float:
        return time.monotonic() - self.started

    def exhausted(self) -> str | None:
        """The name of the budget that leaves no room for another round, if one does."""
        if self.tokens is not None and self.input_tokens + self.output_tokens >= self.tokens:
            return "token"
        if self.seconds is not None and self.elapsed() >= self.seconds:
            return "time"
        return None

    def usage(self) -> Usage:
        return Usage(self.llm_calls, self.input_tokens, self.output_tokens, round(self.elapsed(), 2))
