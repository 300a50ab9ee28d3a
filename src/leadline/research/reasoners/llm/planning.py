"""Planning and reflecting with a model, and answering the steps that others wait for."""

import re
from collections.abc import Sequence
from contextlib import suppress

from leadline.core.errors import LeadlineError, ModelError
from leadline.core.records import Collection
from leadline.core.text.language import language
from leadline.core.text.words import content_terms
from leadline.core.threads import run_blocking
from leadline.models.replies import json_values
from leadline.research.plan import FIRST_STEPS, LATER_STEPS, Step
from leadline.research.reasoners.extractive.request import request
from leadline.research.reasoners.llm.prompts import conversation, passage, prompt, trail
from leadline.research.reasoners.llm.session import ModelSession, Task
from leadline.research.reasoners.llm.steps import Proposal, object_of, read_proposal, read_resolved, schema, within
from leadline.research.state import ResearchState

REFLECTION_TOKENS = 2000
"""About thirty passages in brief: enough to see what is covered, at a quarter of the writer's cost."""
ANSWER_PASSAGES = 5
ANSWER_TOKENS = 1200
LONGEST_ANSWER = 120
LONGEST_DESCRIPTION = 300
LANGUAGES = {"en": "English", "zh": "Chinese"}

_NO_ANSWER = re.compile(
    r"(?i)^(unknown|none|null|n/a|not (found|known|stated|mentioned|specified)|未知|不知道|无)?\W*$"
)


class Planner:
    """Serves one run. A collection that it has found irrelevant is left alone from then on."""

    def __init__(self) -> None:
        self._irrelevant: set[str] = set()

    async def propose(self, model: ModelSession, state: ResearchState) -> Proposal:
        """The first steps of a run, with its question resolved if it is a follow-up, or the next steps."""
        reflecting = bool(state.rounds)
        history = [] if reflecting else state.history
        collections = [each for each in state.collections if each.name not in self._irrelevant]
        names = [each.name for each in collections]
        most = LATER_STEPS if reflecting else FIRST_STEPS
        routing = await run_blocking(_routing, state, collections)
        values = {
            "question": state.question,
            "history": conversation(history),
            "most": most,
            "examples": prompt("chained_plans" if request(state.question).kind == "fact" else "broad_plans"),
            "routing": routing + (prompt("irrelevant") if reflecting and len(names) > 1 else ""),
            "steps": trail(state, state.steps, for_planner=True),
            "next_id": state.next_id,
        }
        passages = [passage(hit, brief=True) for hit in state.evidence.best_first()]
        name = "reflect" if reflecting else "plan"
        task = Task(name, values, passages, REFLECTION_TOKENS, schema(names, most, reflecting, bool(history)))
        reply = (await model.run(task, state)).reply
        resolved = read_resolved(reply.text, state.question, history) if history else ""
        proposal = read_proposal(reply.text, resolved or state.question, state.steps, state.next_id)
        if not set(proposal.irrelevant) >= set(names):
            self._irrelevant.update(proposal.irrelevant)
        steps = (within(step, state.scope.collections, self._irrelevant) for step in proposal.steps)
        return Proposal([step for step in steps if step], proposal.irrelevant, resolved)


async def answer(model: ModelSession, state: ResearchState, step: Step) -> str:
    passages = [passage(hit) for hit in state.evidence.of(step.id)[:ANSWER_PASSAGES]]
    task = Task("answer", {"question": step.question}, passages, ANSWER_TOKENS, object_of(answer={"type": "string"}))
    reply = (await model.run(task, state)).reply
    if reply.cut:  # What is left of "200" may well be in the passages too.
        raise ModelError(f"The model's answer was cut off {reply.why_cut}.")
    found = next(
        (value["answer"] for value in json_values(reply.text) if isinstance(value, dict) and "answer" in value),
        reply.text,
    )
    text = " ".join(re.sub(r"[\[【]\d+[\]】]|[*`\x00-\x1f\ud800-\udfff]", " ", str(found)).split()).strip(" \"'“”。")
    if _NO_ANSWER.match(text):
        return ""
    if len(text) > LONGEST_ANSWER or text.startswith(("{", "[")):
        raise ModelError("The model's reply was not a short answer.")
    evidence = " ".join(passages)
    if language(text) == language(evidence) and not set(content_terms(text)) & set(content_terms(evidence)):
        raise ModelError("The model's answer was not in the passages.")
    return text.removesuffix(".")


def _routing(state: ResearchState, collections: Sequence[Collection]) -> str:
    spoken = {each.name: _language_of(each.name, state) for each in collections}
    if len(collections) == 1:
        own = spoken[collections[0].name]
        return prompt("translate", language=own) if own and own != LANGUAGES.get(language(state.question)) else ""
    listing = []
    for each in collections:
        notes = filter(None, (spoken[each.name], " ".join(each.description.split())[:LONGEST_DESCRIPTION]))
        listing.append(f'  - "{each.name}": {". ".join(notes)}')
    return prompt("collections", listing="\n".join(listing))


def _language_of(collection: str, state: ResearchState) -> str:
    """The language of a collection's first few documents, if they share one that has a name here."""
    key = state.checkpoint.key("language", collection)
    if (saved := state.checkpoint.recall(key, str)) is not None:
        return saved
    found = set()
    with suppress(LeadlineError):
        found = state.corpus.languages(collection)
    name = LANGUAGES.get(found.pop(), "") if len(found) == 1 else ""
    state.checkpoint.keep(key, name)
    return name
