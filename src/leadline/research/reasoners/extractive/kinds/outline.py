"""The headings of a document, or those under one of its sections."""

from leadline.core.answers import SURE
from leadline.core.text.words import negations
from leadline.research.reasoners.extractive.contents import document_of, headings_of, names_of
from leadline.research.reasoners.extractive.cues import cue, shows
from leadline.research.reasoners.extractive.kinds.named import parts_called
from leadline.research.reasoners.extractive.page import Page
from leadline.research.state import ResearchState
from leadline.retrieval.answering.quotations import Quotation

_DOCUMENTS = 3


def write_if_asked(page: Page, state: ResearchState) -> None:
    if not (asked := cue("outline").fullmatch(state.question.strip().rstrip("?？.。"))):
        return
    words = next(filter(None, asked.groupdict().values()))
    # A warehouse has sections too, and a sentence may name them.
    is_told = any(each.confidence >= SURE for each in state.evidence.answers(0)) and not shows("part", words)
    parts = [] if is_told or negations(words) else [part for part in parts_called(state, words) if part[1]]
    names = names_of(blocks[0].hit for _, blocks in parts)
    for above, blocks in parts[:_DOCUMENTS]:
        openings: dict[str, Quotation] = {}
        for block in blocks:
            for heading in headings_of(block.hit)[len(above) :][:1]:
                openings.setdefault(heading, block.quotations[0])
        page.heading(": ".join((names[document_of(blocks[0].hit)], *above[-1:])), names_source=True)
        page.contents(openings)
