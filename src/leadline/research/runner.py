"""One attempt at a run: from a request to a state, through the loop, to a saved report."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import get_args

from leadline.core.records import Collection, Record, Scope, still_indexing
from leadline.core.settings import Role
from leadline.flow.flow import Flow
from leadline.flow.result import SearchResult
from leadline.flow.services import Services
from leadline.models.replies import meter
from leadline.research.budget import Budget
from leadline.research.loop import research
from leadline.research.reasoners.base import Reasoner
from leadline.research.reasoners.extractive import ExtractiveReasoner
from leadline.research.report import Finished, Report
from leadline.research.runs.recording import Recording
from leadline.research.sieve import sieve, withholds
from leadline.research.state import ResearchState
from leadline.research.turn import Turn

HITS_PER_STEP = 12


class Material(Record, frozen=True):
    """The collections that a run searches, and what went wrong in bringing its sources into one."""

    collections: list[Collection]
    warnings: list[str]
    within: tuple[str, ...] = ()
    """The documents and folders that it keeps to, as whole sources."""


def choose_reasoner(services: Services) -> Reasoner:
    """A reasoner for one run: a language model's only if the user named one. It blocks."""
    names = {role: name for role in get_args(Role) if (name := services.settings.model_for(role))}
    if not names:
        return ExtractiveReasoner()
    from leadline.research.reasoners.llm.reasoner import LLMReasoner

    return LLMReasoner({role: services.models.chat(name) for role, name in names.items()})


async def attempt(
    recording: Recording,
    services: Services,
    flow: Flow,
    reasoner: Reasoner,
    history: list[Turn],
    gather: Callable[[], Awaitable[Material]],
) -> Report:
    """Run the recording's request. What an earlier attempt gathered, found or was told is not fetched again."""
    request, checkpoint, settings = recording.run.request, recording.checkpoint, services.settings
    if not (material := checkpoint.recall("material", Material)):
        material = await gather()
        checkpoint.keep("material", material)

    async def search(query: str, scope: Scope, read: bool) -> SearchResult:
        variables = {"answer": False} if "answer" in flow.variables and not read else None
        return await flow.run(query, variables=variables, k=HITS_PER_STEP, scope=scope, services=services)

    scope = Scope(tuple(collection.name for collection in material.collections), request.where, material.within)
    state = ResearchState(
        run_id=recording.run.run_id,
        question=request.question,
        collections=material.collections,
        scope=scope,
        services=services,
        search=search,
        budget=Budget(settings.max_rounds, settings.token_budget, settings.time_budget),
        history=history,
        emit=recording.emit,
        checkpoint=checkpoint,
    )
    for warning in still_indexing(material.collections):
        state.warn(warning, "still_indexing")
    if withholds(flow):
        state.screen = partial(sieve, flow, state)
    for warning in material.warnings:
        state.warn(warning)
    metering = meter.set(state.budget.record)
    try:
        report = await research(state, reasoner)
    finally:
        meter.reset(metering)
    recording.emit(Finished(report))
    return report
