"""The loop: resolve ─▶ plan ─▶ [ route ─▶ search ─▶ reflect ] × rounds ─▶ collect ─▶ write ─▶ check citations.

The question itself is always searched, beside the steps that are planned for it. A step may wait for another's answer,
as "When was #1 founded?" does, and is dropped if that finds none. Each step is routed to the collections whose
descriptions fit, and routing can narrow the caller's scope but never widen it. Reflecting adds steps for what is
missing. The loop ends when there are none, when a round finds nothing new, or when a budget is spent.
"""

import msgspec

from leadline.core.events import Planning, RoundStarted, Writing
from leadline.core.threads import run_blocking
from leadline.research.citations.checking import Checked, check_citations
from leadline.research.plan import FIRST_STEPS, LATER_STEPS, Step, route
from leadline.research.reasoners.base import Draft, Reasoner
from leadline.research.report import Report, Round, SearchedStep
from leadline.research.resolving.subjects import keywords
from leadline.research.searching import search_round
from leadline.research.state import ResearchState

THIN_EVIDENCE = 5
"""In passages."""


async def research(state: ResearchState, reasoner: Reasoner) -> Report:
    """Answer the run's question."""
    asked, budget, allowed = state.question, state.budget, state.scope.collections
    plans = budget.rounds > 1 and allowed
    if plans or state.history:
        state.emit(Planning(1))
    state.question = await _resolved(state, reasoner)
    steps = [Step(id=0, question=state.question, collections=allowed)]
    if plans:
        steps += route(await reasoner.plan(state), steps, allowed, FIRST_STEPS)
    while steps:
        state.emit(RoundStarted(len(state.rounds) + 1))
        new = await search_round(state, reasoner, steps)
        widens = bool(state.history) and len(state.rounds) == 1 and len(state.evidence) < THIN_EVIDENCE
        if not (new or widens) or len(state.rounds) == budget.rounds or not budget.allows_a_round():
            break
        state.emit(Planning(len(state.rounds) + 1))
        proposed = await reasoner.reflect(state) if new else []
        steps = route([*proposed, *(_widened(state, proposed) if widens else ())], state.steps, allowed, LATER_STEPS)

    state.evidence.collected = await reasoner.collect(state)
    draft = Draft("", ())
    if state.evidence:
        state.emit(Writing(len(state.evidence)))
        draft = await reasoner.write(state)
    checked = await run_blocking(check_citations, draft, state)
    return _report(state, asked, "extractive" if draft.quoted else reasoner.name, checked)


async def _resolved(state: ResearchState, reasoner: Reasoner) -> str:
    """The question in a form that stands alone. A resumed run has it even if its history has since been removed."""
    if state.history:
        state.checkpoint.keep("resolved", await reasoner.resolve(state))
    return state.checkpoint.recall("resolved", str) or state.question


def _widened(state: ResearchState, proposed: list[Step]) -> list[Step]:
    """People chat in a follow-up, and rankers stumble on that. One that found little is searched by its keywords."""
    id_ = max((step.id + 1 for step in proposed), default=state.next_id)
    return [Step(id=id_, question=words)] if (words := keywords(state.question)) else []


def _report(state: ResearchState, asked: str, writer: str, checked: Checked) -> Report:
    spent = state.budget.spent
    if spent in ("token", "time"):
        state.warn(f"The {spent} budget ran out, so the report may have gaps.", "budget")
    return Report(
        run_id=state.run_id,
        question=asked,
        resolved_question=state.question,
        status="no_evidence" if not checked.citations else "partial" if spent or state.still_indexing else "complete",
        reasoner=writer,
        answer=checked.answer,
        markdown=checked.markdown,
        warnings=tuple(state.warnings),
        citations=checked.citations,
        claims=checked.claims,
        evidence=tuple(state.evidence.best_first()),
        rounds=tuple(Round(tuple(_searched(step, state) for step in steps)) for steps in state.rounds),
        usage=state.budget.usage(),
    )


def _searched(step: Step, state: ResearchState) -> SearchedStep:
    hits = state.evidence.of(step.id)
    titles = tuple(dict.fromkeys(hit.title for hit in hits if hit.title))
    answer = state.answers.get(step.id)
    return SearchedStep(**msgspec.structs.asdict(step), found=len(hits), titles=titles, answer=answer)
