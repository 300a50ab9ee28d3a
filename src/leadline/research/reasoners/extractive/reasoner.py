"""The extractive reasoner plans by a question's grammar, and writes with the sentences that the flow marked."""

from leadline.core.threads import run_blocking
from leadline.research.plan import Step
from leadline.research.reasoners.base import Draft
from leadline.research.reasoners.extractive.hops import LEAD, links
from leadline.research.reasoners.extractive.planning import Plan
from leadline.research.reasoners.extractive.writing import write
from leadline.research.resolving import resolve
from leadline.research.state import ResearchState


class ExtractiveReasoner:
    """Serves one run."""

    name = "extractive"

    def __init__(self) -> None:
        self._plan = Plan()

    def reads(self, step: Step) -> bool:
        return step.id == 0 or step.id in self._plan.questions

    async def resolve(self, state: ResearchState) -> str:
        return await run_blocking(resolve, state.question, state.history, state.corpus)

    async def plan(self, state: ResearchState) -> list[Step]:
        return await run_blocking(self._plan.first_steps, state)

    async def answer(self, state: ResearchState, step: Step) -> str:
        if step.id in self._plan.questions:
            return next((link.name for link in await run_blocking(links, state, step)), "")
        return next((each.text for each in state.evidence.answers(step.id) if each.confidence >= LEAD), "")

    async def reflect(self, state: ResearchState) -> list[Step]:
        return await run_blocking(self._plan.next_steps, state)

    async def write(self, state: ResearchState) -> Draft:
        return await run_blocking(write, state, self._plan)
