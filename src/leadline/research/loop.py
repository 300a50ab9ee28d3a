"""The loop: plan ─▶ [ route ─▶ search ─▶ reflect ] × rounds ─▶ write ─▶ check citations."""

from leadline.events import RoundStarted, Writing
from leadline.research.citations import check_citations
from leadline.research.inquiry import Inquiry
from leadline.research.plan import FIRST_STEPS, LATER_STEPS, Step, route
from leadline.research.reasoners.base import Draft, Reasoner
from leadline.research.report import Finished, Report, Round
from leadline.research.searching import search_round
from leadline.threads import run_blocking


async def research(inquiry: Inquiry, reasoner: Reasoner) -> Report:
    """Answer the inquiry's question."""
    budget, allowed = inquiry.budget, inquiry.scope.collections
    original = Step(id=0, question=inquiry.question, collections=allowed)
    planned = await reasoner.plan(inquiry) if budget.rounds > 1 else []
    steps = [original, *route(planned, [original], allowed, FIRST_STEPS)]
    spent = None
    while steps:
        inquiry.emit(RoundStarted(len(inquiry.rounds) + 1))
        new = await search_round(inquiry, reasoner, steps)
        if not new or len(inquiry.rounds) == budget.rounds or (spent := budget.exhausted()):
            break
        steps = route(await reasoner.reflect(inquiry), inquiry.steps, allowed, LATER_STEPS)
    if spent:
        inquiry.warn(f"The {spent} budget ran out after round {len(inquiry.rounds)}, so the report may have gaps.")

    draft = Draft("", ())
    if inquiry.evidence:
        inquiry.emit(Writing(len(inquiry.evidence)))
        draft = await reasoner.write(inquiry)
    markdown, citations, claims = await run_blocking(check_citations, draft, inquiry)
    report = Report(
        run_id=inquiry.run_id,
        question=inquiry.question,
        status="no_evidence" if not citations else "partial" if spent else "complete",
        reasoner=reasoner.name,
        markdown=markdown,
        warnings=tuple(inquiry.warnings),
        citations=citations,
        claims=claims,
        evidence=tuple(inquiry.evidence.best_first()),
        rounds=tuple(Round(tuple(steps)) for steps in inquiry.rounds),
        usage=budget.usage(),
    )
    inquiry.emit(Finished(report))
    return report
