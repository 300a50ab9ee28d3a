"""Having a model write the report, shown as it comes, carried on if it is cut off, and mended if it is wrong.

If the report is cut off, by the output limit, a content filter or a broken stream, the model is asked to go on, twice
at most. Failing that, the report ends at its last whole sentence and is `partial`, and a warning gives the reason.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from leadline.core.errors import BudgetError, ModelError, ModelRefusedError
from leadline.core.events import Drafted, Writing
from leadline.core.text.language import language
from leadline.core.threads import run_blocking
from leadline.models.replies import Reply
from leadline.research.citations.cues import shows
from leadline.research.citations.verdicts import Judge, Judged
from leadline.research.reasoners.base import Draft
from leadline.research.reasoners.llm.prompts import passage, prompt, shape, trail, worked_out
from leadline.research.reasoners.llm.session import ModelSession, Task
from leadline.research.state import ResearchState

NOTHING = "NO EVIDENCE"
CONTINUATIONS = 2

_WHOLE_SENTENCES = re.compile(r".*(?:(?:[.!?](?=[\s\[]|$)(?<!\d\.)|[。！？])(?: ?\[[\d, ]+\])*|\S(?=\s*\n))", re.DOTALL)


class _Live:
    """Turns a reply so far into events."""

    def __init__(self, state: ResearchState) -> None:
        self._state = state
        self.kept = ""
        self.shown = ""

    def __call__(self, reply: str) -> None:
        text = _joined(self.kept, reply)
        if not text.startswith(self.shown):
            self._state.emit(Writing(len(self._state.evidence)))
            self.shown = ""
        if text != self.shown:
            self._state.emit(Drafted(text[len(self.shown) :]))
            self.shown = text


async def write(model: ModelSession, state: ResearchState) -> Draft:
    hits = state.evidence.best_first()
    steps = trail(state, state.steps[1:], for_planner=False)
    values = {
        "question": state.question,
        "steps": (prompt("searched", steps=steps) if steps else "") + worked_out(state, hits),
        "shape": shape(state.question),
        "nothing": NOTHING,
        "language": "Chinese" if language(state.question) == "zh" else "the language of the question",
    }
    task = Task("write", values, [passage(hit) for hit in hits], state.services.settings.evidence_tokens)
    live = _Live(state)
    try:
        outcome = await model.run(task, state, live)
    except BudgetError:
        if not (text := _whole_sentences(live.shown)):
            raise
        given = model.last_packed
    else:
        text, given = outcome.reply.text, outcome.passages
        live(text)
        if outcome.pinched_by:
            state.budget.spent = "token"
        if outcome.reply.cut:
            text = await _finish(model, replace(task, passages=task.passages[:given]), outcome.reply, state, live)
    draft = Draft(text, hits[:given])
    judge = await run_blocking(Judge, draft, state)
    claims = list(judge.read.claims())
    if any(claim.cited for claim in claims):
        wrong = await run_blocking(judge.contradicted)
        return draft.replace(mended=await _mend(model, wrong, state)) if wrong else draft
    if (shows("gap", text) and not claims) or re.match(rf"\W*{NOTHING}", text, re.IGNORECASE):
        return Draft("", ())
    raise ModelError("The model's report cited no passage and matched none.")


async def _mend(model: ModelSession, wrong: Sequence[Judged], state: ResearchState) -> str:
    """The model's one chance to correct these claims. Without it the report is whole all the same, with quotations."""
    pairs = [
        prompt("contradiction", claim=each.statement.words, source=" ".join(ground.text for _, ground in each.grounds))
        for each in wrong
    ]
    spent = state.budget.spent
    try:
        reply = (await model.run(Task("mend", {}, pairs, state.services.settings.evidence_tokens), state)).reply
    except (ModelError, BudgetError) as error:
        state.budget.spent = spent
        state.warn(f"The model could not be asked to correct its report. {error}")
        return ""
    return _whole_sentences(reply.text) if reply.cut else reply.text


async def _finish(model: ModelSession, task: Task, reply: Reply, state: ResearchState, live: _Live) -> str:
    """A report that was cut off, carried on from its last whole sentence as far as it can be."""
    text = reply.text
    if not _whole_sentences(text):
        raise ModelError(f"The model's report was cut off {reply.why_cut} in its first sentence.")
    for _ in range(CONTINUATIONS):
        live.kept = text = _whole_sentences(text)
        if _loops(text):
            break
        try:
            reply = (await model.run(replace(task, so_far=text), state, live)).reply
        except ModelRefusedError:
            raise
        except (ModelError, BudgetError):
            break
        live(reply.text)
        text = _joined(text, reply.text)
        if not reply.cut:
            return text
    state.budget.spent = state.budget.spent or "output"
    state.warn(f"The report was cut off {reply.why_cut}, and ends at its last whole sentence.", "cut_off")
    return _whole_sentences(text)


def _whole_sentences(text: str) -> str:
    whole = _WHOLE_SENTENCES.match(text)
    return whole[0] if whole else ""


def _loops(text: str) -> bool:
    """Whether the model has begun to repeat itself, so that more would only be more of the same."""
    return text.count(text[-60:]) > 1


def _joined(kept: str, more: str) -> str:
    if not (kept and more):
        return kept or more
    if more.startswith("|"):
        return f"{kept}\n{more}"
    opens_block = re.match(r"#|[-*] |\d+\. ", more) or kept.rpartition("\n")[2].startswith(("#", "|"))
    return f"{kept}\n\n{more}" if opens_block else f"{kept} {more}"
