"""What the loop asks of a reasoner."""

from collections.abc import Sequence
from typing import Protocol

from leadline.core.answers import Answer
from leadline.core.records import Hit, Record
from leadline.research.plan import Step
from leadline.research.state import ResearchState


class Draft(Record, frozen=True):
    """A report before its citations are checked: Markdown in which `[n]` stands for `passages[n - 1]`.

    In a `quoted` draft each claim is a quotation that runs up to its marks, a line without marks is the writer's own
    remark, and each passage's `spans` are the sentences taken from it. No passages means that there is no answer.
    `mended` is the writer's second try at the sentences that their passages contradict.
    """

    text: str
    passages: Sequence[Hit]
    quoted: bool = False
    answer: Answer | None = None
    mended: str = ""


class Reasoner(Protocol):
    name: str

    def reads(self, step: Step) -> bool:
        """Whether a step's hits should be read for an answer. Those of a step that another waits for always are."""

    async def resolve(self, state: ResearchState) -> str:
        """The question in a form that needs no `state.history`. One that changes the subject stays as it is."""

    async def plan(self, state: ResearchState) -> list[Step]:
        """The first sub-questions, numbered from `state.next_id`. The user's own question is searched anyway."""

    async def answer(self, state: ResearchState, step: Step) -> str:
        """A few words that answer a step from its evidence, for the steps that wait for it; empty if it has none."""

    async def reflect(self, state: ResearchState) -> list[Step]:
        """Steps that would fill the gaps in the evidence, numbered from `state.next_id`; none to stop."""

    async def collect(self, state: ResearchState) -> Sequence[Hit]:
        """The passages that the question's kind calls for, such as a whole section, in the order to read them in."""

    async def write(self, state: ResearchState) -> Draft: ...
