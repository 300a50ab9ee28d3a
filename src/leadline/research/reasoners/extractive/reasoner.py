"""The extractive reasoner's four duties, each handed to the module that does it."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from leadline.core.errors import ModelError
from leadline.core.records import Hit
from leadline.core.threads import run_blocking
from leadline.research.inquiry import Inquiry
from leadline.research.phrases import phrase
from leadline.research.plan import Step
from leadline.research.reasoners.base import Draft
from leadline.research.reasoners.extractive.answers import answer_in, candidates
from leadline.research.reasoners.extractive.explanation import write_explanation
from leadline.research.reasoners.extractive.fact import write_fact
from leadline.research.reasoners.extractive.gaps import in_one_language, is_on_a_name
from leadline.research.reasoners.extractive.page import Page
from leadline.research.reasoners.extractive.planning import first_steps, next_steps
from leadline.research.reasoners.extractive.question import as_asked, parts, sides
from leadline.research.reasoners.extractive.reading import Notes, Reader
from leadline.research.reasoners.extractive.subject import Subject
from leadline.research.reasoners.extractive.survey import Survey

T = TypeVar("T")


class ExtractiveReasoner:
    """Serves one run: it keeps what the models have said of each sentence, so that no sentence is read twice."""

    name = "extractive"

    def __init__(self) -> None:
        self._notes = Notes()

    async def plan(self, inquiry: Inquiry) -> list[Step]:
        return await self._reading(inquiry, inquiry.question, first_steps)

    async def answer(self, inquiry: Inquiry, step: Step) -> str:
        def answer(reader: Reader) -> str:
            hits = inquiry.evidence.of(step.id)
            found = candidates(hits, reader, reader.ranks(hits))
            return answer_in(found[0].quotation, reader.question) if found else ""

        return await self._reading(inquiry, step.question, answer)

    async def reflect(self, inquiry: Inquiry) -> list[Step]:
        return await self._reading(inquiry, inquiry.question, next_steps)

    async def write(self, inquiry: Inquiry) -> Draft:
        return await self._reading(inquiry, inquiry.question, self._write)

    async def _reading(self, inquiry: Inquiry, question: str, work: Callable[[Reader], T]) -> T:
        def read() -> T:
            try:
                return work(Reader(inquiry, question, self._notes))
            except ModelError as error:  # Only the ranker's can come this far, and the embedder can stand in for it.
                inquiry.warn(f"Sentences were chosen without the ranker. {error}")
                self._notes.ranker_failed = True
                return work(Reader(inquiry, question, self._notes))

        return await run_blocking(read)

    def _write(self, reader: Reader) -> Draft:
        inquiry, question, page = reader.inquiry, reader.question, Page()
        hits = inquiry.evidence.best_first()
        searched = {step.question: inquiry.evidence.of(step.id) for step in inquiry.steps}
        if asked := parts(question.text):
            self._write_parts(page, inquiry, {part: searched.get(part) or hits for part in asked})
        elif question.shape != "fact" and (compared := sides(question)):
            for name in compared:
                side, own = Reader(inquiry, name, self._notes), searched.get(name) or hits
                page.heading(name)
                write_explanation(page, [hit for hit in own if is_on_a_name(hit, side.question)] or own, side)
        elif question.shape != "survey" or not Survey(Subject(reader), hits).write(page):
            self._write_answer(page, inquiry, question.text, hits)
        return page.draft()

    def _write_parts(self, page: Page, inquiry: Inquiry, found: Mapping[str, Sequence[Hit]]) -> None:
        unanswered = []
        for part, hits in found.items():
            wording = as_asked(part)
            page.heading(wording[0].upper() + wording[1:])
            wordings = [part]
            if wording != part and page.quoted:  # What it leans on may be the first answer, not the first question.
                wordings.append(f"{wording} ({answer_in(page.quoted[0], Reader(inquiry, part, self._notes).question)})")
            if not any(self._write_answer(page, inquiry, each, hits) for each in wordings):
                unanswered.append(wording)
        for wording in unanswered if page.quoted else ():
            page.remark(phrase("unanswered", inquiry.question, text=wording))

    def _write_answer(self, page: Page, inquiry: Inquiry, question: str, hits: Sequence[Hit]) -> bool:
        """Whether there was an answer to write."""
        reader, said = Reader(inquiry, question, self._notes), len(page.quoted)
        write = write_fact if reader.question.shape == "fact" else write_explanation
        write(page, in_one_language(hits, reader.question), reader)
        return len(page.quoted) > said
