"""A page or a numbered table that is asked for whole."""

from itertools import groupby

from leadline.research.reasoners.extractive.contents import blocks, document_of, names_of
from leadline.research.reasoners.extractive.cues import cue
from leadline.research.reasoners.extractive.kinds.named import documents_called
from leadline.research.reasoners.extractive.page import MOST_WORDS, Page
from leadline.research.reasoners.extractive.tables import write_rows
from leadline.research.state import ResearchState
from leadline.retrieval.selecting.places import places

_DOCUMENTS = 3
_ROWS = 60


def write_if_asked(page: Page, state: ResearchState) -> bool:
    """Whether one is. If no document has it, the report says so."""
    question = state.question.strip().rstrip("?？.。")
    if not (cue("whole_place").fullmatch(question) and (place := cue("place").search(question))):
        return False
    name = cue("whole_place_frame").sub(" ", question.replace(place[0], " ")).strip()
    documents = documents_called(state, name)
    found = [hits for each in documents for hits in places(place[0], each, state.corpus)][:_DOCUMENTS]
    names = names_of(hits[0] for hits in found)
    for hits in found:
        page.heading(f"{names[document_of(hits[0])]}: {place[0]}", names_source=True)
        for is_table, run in groupby(hits, key=lambda hit: bool(hit.table)):
            own = blocks(state.corpus, list(run))
            if not is_table:
                page.passage(own, MOST_WORDS // len(found), under=())
                continue
            write_rows(page, {row: {} for block in own[:_ROWS] for row in block.quotations}, every_column=True)
            if len(own) > _ROWS:
                page.remark("goes_on", count=len(own) - _ROWS)
    if not found:
        page.remark("no_section", text=place[0])
    return True
