"""Putting a task to a model within its window and the run's budget, and never paying for it twice."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

from leadline.core.errors import ContextOverflowError, ModelError
from leadline.core.records import Record
from leadline.models.chat import Chat, Prompt, Watcher
from leadline.models.replies import Reply
from leadline.models.tokens import estimate_tokens
from leadline.research.budget import LEAST_CALL_TOKENS, LEAST_WRITING_TOKENS
from leadline.research.reasoners.llm.prompts import prompt
from leadline.research.state import ResearchState

REPLY_SHARE = 0.25
MOST_REPLY_TOKENS = 8192
"""Room for a reasoning model's thoughts, within the output limit of nearly every hosted model."""
LEAST_REPLY_TOKENS = 200
LEAST_EVIDENCE_TOKENS = 30
SHRINK = 0.55
"""What an overflow leaves of the evidence and of the reply. Five in a row get 8,000 tokens into a window of 1,024."""
_MOST_TRIES = 7
_NUMBER_TOKENS = 5


@dataclass(frozen=True)
class Task:
    """A prompt by name. As many `passages` as fit go in, from the first, numbered from 1.

    `so_far` is a reply that was cut off, and that the model is to go on with.
    """

    name: str
    values: Mapping[str, object]
    passages: Sequence[str] = ()
    evidence_tokens: int = 0
    schema: Mapping[str, Any] | None = None
    so_far: str = ""

    @property
    def writing(self) -> bool:
        """Whether it may spend what the budgets keep back for the report."""
        return self.name in ("write", "mend")

    def packed(self, passages: Sequence[str]) -> Prompt:
        numbered = "\n\n".join(f"[{n}] {text}" for n, text in enumerate(passages, 1))
        turns = (prompt(self.name, **self.values, passages=numbered),)
        return Prompt(prompt("system"), (*turns, self.so_far, prompt("go_on")) if self.so_far else turns, self.schema)


class Outcome(Record, frozen=True):
    """A reply, how many of the task's passages the model saw, and the token budget that pinched it, if one did."""

    reply: Reply
    passages: int
    pinched_by: int | None = None


@dataclass
class ModelSession:
    """A model at work for one run. It remembers what an overflow taught it."""

    chat: Chat
    last_packed: int = field(default=0, init=False)
    """How many passages the latest request held, for a reply that ran out of time halfway."""
    _most_evidence: int | None = field(default=None, init=False)
    _most_reply: int = field(default=MOST_REPLY_TOKENS, init=False)

    async def run(self, task: Task, state: ResearchState, watch: Watcher | None = None) -> Outcome:
        """Raises `ModelError` or `BudgetError`."""
        # The key leaves the packing out, which follows the window, and the URL, which may move.
        key = state.checkpoint.key(str(self.chat.address), task.packed(task.passages))
        saved = state.checkpoint.recall(key, Outcome)
        # A writer that the budget pinched is asked again only if the user has since changed it.
        if saved and saved.pinched_by in (None, state.budget.tokens):
            state.budget.record(saved.reply, replayed=True)
            return saved
        async with state.budget.in_time(task.writing):
            outcome = await self._fitted(task, state, watch)
        reply = outcome.reply
        if not reply.text and reply.broken_off:
            raise ModelError(f"The reply of {self.chat.address} was cut off {reply.why_cut}.")
        if not reply.text:
            cause = "spent its whole output limit on reasoning" if reply.cut else "gave an empty reply"
            raise ModelError(f"{self.chat.address} {cause}.")
        if not reply.broken_off:  # A resumed run may have better luck.
            state.checkpoint.keep(key, outcome)
        return outcome

    async def _fitted(self, task: Task, state: ResearchState, watch: Watcher | None) -> Outcome:
        budget, wanted = state.budget, state.services.settings.context_window
        window = await self.chat.window(wanted)
        if wanted and window < wanted:
            state.warn(f"The server runs {self.chat.address} with a window of {window:,} tokens, not {wanted:,}.")
        writing, thinks = task.writing, False
        for tries_left in reversed(range(_MOST_TRIES)):
            left = budget.tokens_left(writing)
            if left < LEAST_CALL_TOKENS and (task.so_far or task.name != "write"):
                raise budget.ran_out("token")
            room = min(window, max(left, LEAST_WRITING_TOKENS) if writing else left)
            passages, most = self._pack(task, room, thinks)
            if most < LEAST_REPLY_TOKENS / 2 or (task.passages and not passages):
                if room < window:
                    raise budget.ran_out("token")
                break
            packed, self.last_packed = task.packed(passages), len(passages)
            try:
                with budget.holding(packed.tokens() + most):
                    reply = await self.chat.reply(packed, most, watch)
            except ContextOverflowError:
                if not tries_left:
                    raise
                if passages:
                    self._most_evidence = int(sum(map(estimate_tokens, passages)) * SHRINK)
                self._most_reply = max(int(min(most, packed.tokens()) * SHRINK), LEAST_REPLY_TOKENS)
                continue
            at_limit = reply.cut and not reply.broken_off
            if reply.text or not at_limit or thinks or most == MOST_REPLY_TOKENS:
                pinched = room < window and (at_limit or len(passages) < len(self._pack(task, window, thinks)[0]))
                return Outcome(reply, len(passages), budget.tokens if writing and pinched else None)
            thinks = True
        raise ContextOverflowError(f"The window of {self.chat.address} is too small for this question.")

    def _pack(self, task: Task, room: int, thinks: bool) -> tuple[list[str], int]:
        """The passages that fit, and the tokens for the reply. A model that ran out while thinking gets more."""
        free = room - task.packed(()).tokens()
        reply = min(max(int(room * REPLY_SHARE * (2 if thinks else 1)), LEAST_REPLY_TOKENS), self._most_reply, free)
        evidence = min(free - reply, task.evidence_tokens)
        if self._most_evidence is not None:
            evidence = min(evidence, self._most_evidence)
        totals = accumulate(estimate_tokens(text) + _NUMBER_TOKENS for text in task.passages)
        passages = [text for text, total in zip(task.passages, totals, strict=True) if total <= evidence]
        if task.passages and not passages and evidence >= LEAST_EVIDENCE_TOKENS:
            first = task.passages[0]
            passages = [first[: len(first) * (evidence - _NUMBER_TOKENS) // estimate_tokens(first)]]
        if thinks:
            reply = min(room - task.packed(passages).tokens(), self._most_reply)
        return passages, reply
