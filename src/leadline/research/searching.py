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
from leadline.research.plan import Step
from leadline.research.reasoners.base import Reasoner
from leadline.research.state import ResearchState
from leadline.retrieval.corpus import Corpus
from leadline.retrieval.relevance import relevant


async def search_round(state: ResearchState, reasoner: Reasoner, steps: Sequence[Step]) -> int:
    """Search these steps and add them to the state as a round. Returns how many passages are new."""
    earlier = {step.id: step for step in state.steps}
    by_id = {step.id: step for step in steps}
    awaited = {parent for step in steps for parent in step.after}
    failures: list[SearchError] = []
    before = len(state.evidence)

    async def visit(id_: int, _: Mapping[int, object]) -> Step | None:
        step = by_id.get(id_) or earlier[id_]
        if id_ in by_id:
            if not all(state.answers.get(parent) for parent in step.after):
                return None
            step = step.filled(state.answers)
            try:
                # The user's own question is searched whatever the time, or there would be nothing to write from.
                async with state.budget.in_time() if id_ else nullcontext():
                    await _search_step(state, step, read=id_ in awaited or reasoner.reads(step))
            except SearchError as error:
                failures.append(error)
            except BudgetError:
                return None
        if id_ in awaited and id_ not in state.answers and state.evidence.of(id_):
            state.answers[id_] = await reasoner.answer(state, step)
            state.emit(StepAnswered(id_, state.answers[id_]))
        return step

    graph = Graph([*by_id, *awaited - by_id.keys()], [(parent, step.id) for step in steps for parent in step.after])
    done = await schedule(graph, visit)
    searched = [step for id_ in by_id if (step := done[id_])]
    if failures and len(failures) == len(searched) and not state.evidence:
        raise failures[0]
    for failure in failures:
        state.warn(str(failure), "degraded")
    if searched:
        state.rounds.append(searched)
    return len(state.evidence) - before


async def _search_step(state: ResearchState, step: Step, read: bool) -> None:
    state.emit(StepStarted(step.id, step.question, step.after, step.collections))
    by_wording: dict[str, list[str]] = defaultdict(list)
    for name in step.collections:
        by_wording[step.wording(name)].append(name)
    by_wording = by_wording or {step.question: []}  # With no library, a flow may still have sources of its own.
    hits: list[Hit] = []
    answers: list[Candidate] = []
    try:
        found = await asyncio.gather(*(_search(state, *each, read) for each in by_wording.items()))
        lists, answers = [hits for hits, _ in found], [each for _, some in found for each in some]
        hits = list({hit.id: hit for row in zip_longest(*lists) for hit in row if hit}.values())
    finally:
        new = state.evidence.add(step.id, hits, answers)
        state.emit(StepFinished(step.id, len(hits), new, tuple(dict.fromkeys(hit.title for hit in hits))))


async def _search(
    state: ResearchState, query: str, collections: Sequence[str], read: bool
) -> tuple[list[Hit], list[Candidate]]:
    scope = state.scope.replace(collections=tuple(collections))
    key, answers_key = (state.checkpoint.key(part, query, scope) for part in ("search", "answers"))
    if (saved := state.checkpoint.recall(key, list[Hit])) is not None:
        return saved, state.checkpoint.recall(answers_key, list[Candidate]) or []
    result = await state.search(query, scope, read)
    if result.recalls_failed:
        raise SearchError(f"Every recall failed. {' '.join(result.warnings)}")
    # Recalls that had nothing to search do not make up for the one that failed.
    broken = any(node.status in ("failed", "timeout") for node in result.trace)
    if broken and not any(result.stages.values()):
        raise SearchError(f"Nothing was found, and not everything could be searched. {' '.join(result.warnings)}")
    for warning in result.warnings:
        state.warn(warning, "degraded" if result.degraded else "")
    hits = await run_blocking(relevant, query, result.hits, Corpus(state.services, scope))
    if not broken:  # A resumed run gives a failed node another chance.
        state.checkpoint.keep(answers_key, result.answers)
        state.checkpoint.keep(key, hits)
    return hits, result.answers
