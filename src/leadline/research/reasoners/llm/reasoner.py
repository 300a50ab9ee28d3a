"""Each duty goes to its role's model, and to the extractive reasoner if there is none or it fails."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import TypeVar

from leadline.core.errors import BudgetError, LeadlineError, ModelRefusedError, ModelUnavailableError
from leadline.core.events import Writing
from leadline.core.records import Hit
from leadline.core.settings import Role
from leadline.models.chat import Chat
from leadline.research.plan import Step
from leadline.research.reasoners.base import Draft
from leadline.research.reasoners.extractive import ExtractiveReasoner
from leadline.research.reasoners.llm.planning import Planner, answer
from leadline.research.reasoners.llm.session import ModelSession
from leadline.research.reasoners.llm.steps import Proposal
from leadline.research.reasoners.llm.writing import write
from leadline.research.state import ResearchState

T = TypeVar("T")


class LLMReasoner:
    """Serves one run."""

    name = "llm"

    def __init__(self, chats: Mapping[Role, Chat]) -> None:
        sessions = {chat: ModelSession(chat) for chat in chats.values()}
        self._models = {role: sessions[chat] for role, chat in chats.items()}
        self._planner = Planner()
        self._extractive = ExtractiveReasoner()
        self._first: Proposal | None = None
        self._down: set[Chat] = set()

    def reads(self, step: Step) -> bool:
        # The extractive reasoner has the last word on a model's steps if it answers them, or writes from them.
        shared = "planner" in self._models and not self._models.keys() >= {"reader", "writer"}
        return shared or self._extractive.reads(step)

    async def resolve(self, state: ResearchState) -> str:
        """It rides in the planning call, whose steps are kept for `plan`."""
        self._first = await self._try("planner", "Planning", state, self._planner.propose)
        if self._first and self._first.resolved:
            return self._first.resolved
        self._first = None  # Steps that were planned without knowing the question are no use.
        return await self._extractive.resolve(state)

    async def plan(self, state: ResearchState) -> list[Step]:
        first = self._first if state.history else await self._try("planner", "Planning", state, self._planner.propose)
        return first.steps if first else await self._extractive.plan(state)

    async def answer(self, state: ResearchState, step: Step) -> str:
        found = await self._try("reader", "Answering a step", state, lambda model, _: answer(model, state, step))
        return await self._extractive.answer(state, step) if found is None else found

    async def reflect(self, state: ResearchState) -> list[Step]:
        if proposal := await self._try("planner", "Reflection", state, self._planner.propose):
            return proposal.steps
        return [] if state.budget.spent else await self._extractive.reflect(state)

    async def collect(self, state: ResearchState) -> Sequence[Hit]:
        return await self._extractive.collect(state)

    async def write(self, state: ResearchState) -> Draft:
        draft = await self._try("writer", "Writing", state, write)
        if draft is None:
            state.emit(Writing(len(state.evidence)))
            return await self._extractive.write(state)
        return draft

    async def _try(
        self, role: Role, duty: str, state: ResearchState, work: Callable[[ModelSession, ResearchState], Awaitable[T]]
    ) -> T | None:
        model = self._models.get(role)
        # After an outage only the report is worth another wait.
        if not model or (model.chat in self._down and role != "writer"):
            return None
        try:
            return await work(model, state)
        except ModelRefusedError:
            raise
        except Exception as error:  # Whatever a reply provokes, the run still owes a report.
            if isinstance(error, ModelUnavailableError):
                self._down.add(model.chat)
            if role == "writer" or not isinstance(error, BudgetError):
                cause = error if isinstance(error, LeadlineError) else repr(error)
                state.warn(f"{duty} fell back to the extractive reasoner. {cause}", "fell_back")
            return None
