"""The result of a run."""

from typing import Literal

import msgspec

from leadline.core.answers import Answer
from leadline.core.events import Event
from leadline.core.records import Hit, Record
from leadline.research.citations.records import Citation, Claim
from leadline.research.export.markdown import to_markdown
from leadline.research.plan import Step

Status = Literal["complete", "partial", "no_evidence"]


class SearchedStep(Step, frozen=True, kw_only=True):
    """A step with its outcome: how many passages it found, in which documents, and its answer if one was needed."""

    found: int
    titles: tuple[str, ...]
    answer: str | None


class Round(Record, frozen=True):
    """The steps of one round of research."""

    steps: tuple[SearchedStep, ...]


class Usage(Record, frozen=True):
    """`cost` is in US dollars, and None if a price is unknown. A resumed run counts its `replayed_calls` in all."""

    llm_calls: int
    input_tokens: int
    output_tokens: int
    seconds: float
    cost: float | None = None
    replayed_calls: int = 0


class Report(Record, frozen=True, kw_only=True):
    """What an `ask` found, with a citation for every claim.

    `answer` is the short answer, if the question has one. `markdown` is the text of the report with its `[n]` marks,
    and `to_markdown()` adds the question and the list of sources. `resolved_question` is what was researched, which for
    a follow-up is a form that stands alone. `reasoner` names the one that wrote the report.

    `evidence` has the relevant passages, best first. If `status` is `no_evidence`, it has the nearest passages, which
    do not answer. A report is `partial` if a budget or a cut-off reply ended the work early.
    """

    run_id: str
    question: str
    resolved_question: str = ""
    status: Status
    reasoner: str
    answer: Answer | None = None
    markdown: str
    warnings: tuple[str, ...]
    citations: tuple[Citation, ...]
    claims: tuple[Claim, ...]
    evidence: tuple[Hit, ...]
    rounds: tuple[Round, ...]
    usage: Usage

    def __post_init__(self) -> None:
        msgspec.structs.force_setattr(self, "resolved_question", self.resolved_question or self.question)

    def to_markdown(self) -> str:
        """The whole report: the question, the body and the list of sources."""
        return to_markdown(self)

    def to_html(self) -> str:
        """The report as one printable page, which has no script and loads nothing."""
        from leadline.research.export.html import to_html  # Jinja is slow to import.

        return to_html(self)

    def to_docx(self) -> bytes:
        """The report as a Word file, with its citations as footnotes."""
        from leadline.research.export.word.document import to_docx

        return to_docx(self)

    def _repr_markdown_(self) -> str:
        return self.to_markdown()


class Finished(Event, frozen=True):
    """The last event of a run."""

    report: Report
