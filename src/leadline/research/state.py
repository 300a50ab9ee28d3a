"""One run's question and all that it has learned so far. The loop writes it, and reasoners read it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from leadline.core.events import Listener, Warned, ignore
from leadline.core.records import Collection, Scope
from leadline.core.text.secrets import without_keys
from leadline.flow.result import SearchResult
from leadline.flow.services import Services
from leadline.research.budget import Budget
from leadline.research.evidence import Evidence
from leadline.research.plan import Step
from leadline.research.runs.checkpoint import Checkpoint
from leadline.research.turn import Turn
from leadline.retrieval.corpus import Corpus, Sieve

Search = Callable[[str, Scope, bool], Awaitable[SearchResult]]
"""Runs the flow for a query in a scope, and says whether to read its hits for an answer."""


@dataclass(kw_only=True)
class ResearchState:
    """Once a follow-up has been resolved, `question` is the form of it that stands alone."""

    run_id: str
    question: str
    collections: list[Collection]
    scope: Scope
    services: Services
    search: Search
    budget: Budget
    history: list[Turn] = field(default_factory=list)
    screen: Callable[[str], Awaitable[Sieve]] | None = None
    """Gives the sieve of a flow that blocks or filters, for a question."""
    sieve: Sieve = list
    emit: Listener = ignore
    checkpoint: Checkpoint = field(default_factory=Checkpoint)
    rounds: list[list[Step]] = field(default_factory=list)
    answers: dict[int, str] = field(default_factory=dict)
    evidence: Evidence = field(default_factory=Evidence)
    warnings: list[str] = field(default_factory=list)

    @property
    def corpus(self) -> Corpus:
        return Corpus(self.services, self.scope, self.sieve)

    @property
    def still_indexing(self) -> bool:
        """Whether some chunks had no vectors when the run began, so that finding nothing proves nothing."""
        return any(each.unembedded for each in self.collections)

    @property
    def steps(self) -> list[Step]:
        return [step for steps in self.rounds for step in steps]

    @property
    def next_id(self) -> int:
        """The id that the next proposed step should take."""
        return max((step.id for step in self.steps), default=0) + 1

    def step(self, id_: int) -> Step:
        return next(step for step in self.steps if step.id == id_)

    def warn(self, message: str, code: str = "") -> None:
        message = without_keys(message)
        if message not in self.warnings:
            self.warnings.append(message)
            self.emit(Warned(message, code))
