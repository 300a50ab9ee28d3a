"""The headings of a document, or those under one of its sections."""

from leadline.research.reasoners.extractive.contents import document_of, headings_of, names_of
from leadline.research.reasoners.extractive.cues import cue
from leadline.research.reasoners.extractive.kinds.named import parts_called
from leadline.research.reasoners.extractive.page import Page
from leadline.research.state import ResearchState
from leadline.retrieval.answering.quotations import Quotation

_DOCUMENTS = 3


def write_if_asked(page: Page, state: ResearchState) -> None:
    if not (asked := cue("outline").fullmatch(state.question.strip().rstrip("?？.。"))):
        return
    parts = [part for part in parts_called(state, next(filter(None, asked.groupdict().values()))) if part[1]]
    names = names_of(blocks[0].hit for _, blocks in parts)
    for above, blocks in parts[:_DOCUMENTS]:
        openings: dict[str, Quotation] = {}
        for block in blocks:
            for heading in headings_of(block.hit)[len(above) :][:1]:
                openings.setdefault(heading, block.quotations[0])
        page.heading(": ".join((names[document_of(blocks[0].hit)], *above[-1:])), names_source=True)
        page.contents(openings)
