"""The extractive reasoner's four duties, each handed to the module that does it."""

from collections.abc import Callable
from typing import TypeVar

from leadline.errors import ModelError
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
from leadline.research.reasoners.extractive.question import parts, sides
from leadline.research.reasoners.extractive.reading import Notes, Reader
from leadline.research.reasoners.extractive.subject import Subject
from leadline.research.reasoners.extractive.survey import Survey
from leadline.threads import run_blocking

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
        inquiry, page = reader.inquiry, Page()
        hits = inquiry.evidence.best_first()
        compared = sides(reader.question) if reader.question.shape != "fact" else ()
        if reader.question.shape == "survey" and not compared and Survey(Subject(reader), hits).write(page):
            return page.draft()
        searched = {step.question: inquiry.evidence.of(step.id) for step in inquiry.steps}
        unanswered = []
        for asked in parts(reader.question.text) or compared or [reader.question.text]:
            part = Reader(inquiry, asked, self._notes)
            own = hits if asked == reader.question.text else searched.get(asked) or hits
            write = write_fact if part.question.shape == "fact" and asked not in compared else write_explanation
            said = len(page.quoted)
            if asked != reader.question.text:
                page.heading(asked[0].upper() + asked[1:])
            if asked in compared:
                own = [hit for hit in own if is_on_a_name(hit, part.question)] or own
            write(page, in_one_language(own, part.question), part)
            if len(page.quoted) == said and asked != reader.question.text:
                unanswered.append(asked)
        for asked in unanswered if page.quoted else ():
            page.remark(phrase("unanswered", inquiry.question, text=asked))
        return page.draft()
