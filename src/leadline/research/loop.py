"""The loop: plan ─▶ [ route ─▶ search ─▶ reflect ] × rounds ─▶ write ─▶ check citations."""

import msgspec

from leadline.core.events import Planning, RoundStarted, Writing
from leadline.core.threads import run_blocking
from leadline.research.citations.checking import Checked, check_citations
from leadline.research.inquiry import Inquiry
from leadline.research.plan import FIRST_STEPS, LATER_STEPS, Step, route
from leadline.research.reasoners.base import Draft, Reasoner
from leadline.research.report import Report, Round, SearchedStep
from leadline.research.searching import search_round


async def research(inquiry: Inquiry, reasoner: Reasoner) -> Report:
    """Answer the inquiry's question."""
    budget, allowed = inquiry.budget, inquiry.scope.collections
    steps = [Step(id=0, question=inquiry.question, collections=allowed)]
    if budget.rounds > 1 and allowed:
        inquiry.emit(Planning(1))
        steps += route(await reasoner.plan(inquiry), steps, allowed, FIRST_STEPS)
    while steps:
        inquiry.emit(RoundStarted(len(inquiry.rounds) + 1))
        new = await search_round(inquiry, reasoner, steps)
        if not new or len(inquiry.rounds) == budget.rounds or not budget.allows_a_round():
            break
        inquiry.emit(Planning(len(inquiry.rounds) + 1))
        steps = route(await reasoner.reflect(inquiry), inquiry.steps, allowed, LATER_STEPS)

    draft = Draft("", ())
    if inquiry.evidence:
        inquiry.emit(Writing(len(inquiry.evidence)))
        draft = await reasoner.write(inquiry)
    checked = await run_blocking(check_citations, draft, inquiry)
    return _report(inquiry, "extractive" if draft.quoted else reasoner.name, checked)


def _report(inquiry: Inquiry, writer: str, checked: Checked) -> Report:
    spent = inquiry.budget.spent
    if spent in ("token", "time"):
        inquiry.warn(f"The {spent} budget ran out, so the report may have gaps.", "budget")
    return Report(
        run_id=inquiry.run_id,
        question=inquiry.question,
        status="no_evidence" if not checked.citations else "partial" if spent else "complete",
        reasoner=writer,
        answer=checked.answer,
        markdown=checked.markdown,
        warnings=tuple(inquiry.warnings),
        citations=checked.citations,
        claims=checked.claims,
        evidence=tuple(inquiry.evidence.best_first()),
        rounds=tuple(Round(tuple(_searched(step, inquiry) for step in steps)) for steps in inquiry.rounds),
        usage=inquiry.budget.usage(),
    )


def _searched(step: Step, inquiry: Inquiry) -> SearchedStep:
    hits = inquiry.evidence.of(step.id)
    titles = tuple(dict.fromkeys(hit.title for hit in hits if hit.title))
    answer = inquiry.answers.get(step.id)
    return SearchedStep(**msgspec.structs.asdict(step), found=len(hits), titles=titles, answer=answer)
