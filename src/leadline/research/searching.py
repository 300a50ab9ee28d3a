"""One round of searching: each step runs the flow as soon as the answers that it waits for are in."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from itertools import zip_longest

from leadline.core.answers import Candidate
from leadline.core.errors import BudgetError, SearchError
from leadline.core.events import StepAnswered, StepFinished, StepStarted
from leadline.core.records import Hit
from leadline.core.threads import run_blocking
from leadline.flow.dag.graph import Graph
from leadline.flow.dag.scheduler import schedule
from leadline.research.inquiry import Inquiry
from leadline.research.plan import Step
from leadline.research.reasoners.base import Reasoner
from leadline.retrieval.corpus import Corpus
from leadline.retrieval.relevance import relevant


async def search_round(inquiry: Inquiry, reasoner: Reasoner, steps: Sequence[Step]) -> int:
    """Search these steps and add them to the inquiry as a round. Returns how many passages are new."""
    earlier = {step.id: step for step in inquiry.steps}
    by_id = {step.id: step for step in steps}
    awaited = {parent for step in steps for parent in step.after}
    failures: list[SearchError] = []
    before = len(inquiry.evidence)

    async def visit(id_: int, _: Mapping[int, object]) -> Step | None:
        step = by_id.get(id_) or earlier[id_]
        if id_ in by_id:
            if not all(inquiry.answers.get(parent) for parent in step.after):
                return None
            step = step.filled(inquiry.answers)
            try:
                # The user's own question is searched whatever the time, or there would be nothing to write from.
                async with inquiry.budget.in_time() if id_ else nullcontext():
                    await _search_step(inquiry, step, read=id_ in awaited or reasoner.reads(step))
            except SearchError as error:
                failures.append(error)
            except BudgetError:
                return None
        if id_ in awaited and id_ not in inquiry.answers and inquiry.evidence.of(id_):
            inquiry.answers[id_] = await reasoner.answer(inquiry, step)
            inquiry.emit(StepAnswered(id_, inquiry.answers[id_]))
        return step

    graph = Graph([*by_id, *awaited - by_id.keys()], [(parent, step.id) for step in steps for parent in step.after])
    done = await schedule(graph, visit)
    searched = [step for id_ in by_id if (step := done[id_])]
    if failures and len(failures) == len(searched) and not inquiry.evidence:
        raise failures[0]
    for failure in failures:
        inquiry.warn(str(failure), "degraded")
    if searched:
        inquiry.rounds.append(searched)
    return len(inquiry.evidence) - before


async def _search_step(inquiry: Inquiry, step: Step, read: bool) -> None:
    inquiry.emit(StepStarted(step.id, step.question, step.after, step.collections))
    by_wording: dict[str, list[str]] = defaultdict(list)
    for name in step.collections:
        by_wording[step.wording(name)].append(name)
    by_wording = by_wording or {step.question: []}  # With no library, a flow may still have sources of its own.
    hits: list[Hit] = []
    answers: list[Candidate] = []
    try:
        found = await asyncio.gather(*(_search(inquiry, *each, read) for each in by_wording.items()))
        lists, answers = [hits for hits, _ in found], [each for _, some in found for each in some]
        hits = list({hit.id: hit for row in zip_longest(*lists) for hit in row if hit}.values())
    finally:
        new = inquiry.evidence.add(step.id, hits, answers)
        inquiry.emit(StepFinished(step.id, len(hits), new, tuple(dict.fromkeys(hit.title for hit in hits))))


async def _search(
    inquiry: Inquiry, query: str, collections: Sequence[str], read: bool
) -> tuple[list[Hit], list[Candidate]]:
    scope = inquiry.scope.replace(collections=tuple(collections))
    key, answers_key = (inquiry.memo.key(part, query, scope) for part in ("search", "answers"))
    if (saved := inquiry.memo.recall(key, list[Hit])) is not None:
        return saved, inquiry.memo.recall(answers_key, list[Candidate]) or []
    result = await inquiry.search(query, scope, read)
    if result.recalls_failed:
        raise SearchError(f"Every recall failed. {' '.join(result.warnings)}")
    # Recalls that had nothing to search do not make up for the one that failed.
    broken = any(node.status in ("failed", "timeout") for node in result.trace)
    if broken and not any(result.stages.values()):
        raise SearchError(f"Nothing was found, and not everything could be searched. {' '.join(result.warnings)}")
    for warning in result.warnings:
        inquiry.warn(warning, "degraded" if result.degraded else "")
    hits = await run_blocking(relevant, query, result.hits, Corpus(inquiry.services, scope))
    if not broken:  # A resumed run gives a failed node another chance.
        inquiry.memo.keep(answers_key, result.answers)
        inquiry.memo.keep(key, hits)
    return hits, result.answers
