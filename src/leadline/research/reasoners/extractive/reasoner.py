"""The extractive reasoner plans by a question's kind, and writes with the sentences that the flow marked."""

from collections.abc import Sequence
from functools import partial

from leadline.core.records import Hit
from leadline.core.threads import run_blocking
from leadline.research.plan import Step
from leadline.research.reasoners.base import Draft
from leadline.research.reasoners.extractive import kinds
from leadline.research.reasoners.extractive.hops import LEAD, links
from leadline.research.reasoners.extractive.planning import Plan
from leadline.research.reasoners.extractive.request import request
from leadline.research.reasoners.extractive.writing import write
from leadline.research.resolving import resolve
from leadline.research.state import ResearchState
from leadline.retrieval.corpus import Sieve


class ExtractiveReasoner:
    """Serves one run."""

    name = "extractive"

    def __init__(self) -> None:
        self._plan = Plan()
        self._shaped: Draft | None = None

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

    async def collect(self, state: ResearchState) -> Sequence[Hit]:
        if state.screen:  # A plain fact is not worth another run of the flow, and keeps to its hits.
            passes = await state.screen(state.question) if request(state.question).kind != "fact" else lambda _: []
            state.sieve = partial(_sifted, state.evidence.best_first(), passes)
        self._shaped = await run_blocking(kinds.draft, state)
        return self._shaped.passages if self._shaped else ()

    async def write(self, state: ResearchState) -> Draft:
        return self._shaped or await run_blocking(write, state, self._plan)


def _sifted(found: Sequence[Hit], passes: Sieve, hits: Sequence[Hit]) -> list[Hit]:
    """A hit of the flow has passed already, and by scores that no other passage has, unless its text was masked."""
    texts = {hit.id: hit.text for hit in (*found, *passes(hits))}
    return [hit for hit in hits if hit.text in texts.get(hit.id, "")]
