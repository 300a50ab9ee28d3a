"""A page, a table or a titled statement that is asked for whole."""

from collections.abc import Sequence
from itertools import groupby

from leadline.core.records import Hit
from leadline.research.reasoners.extractive.contents import blocks, document_of, headings_of, names_of
from leadline.research.reasoners.extractive.cues import cue
from leadline.research.reasoners.extractive.kinds.named import documents_called, parts_called
from leadline.research.reasoners.extractive.page import MOST_WORDS, Page
from leadline.research.reasoners.extractive.tables import write_rows
from leadline.research.state import ResearchState
from leadline.retrieval.selecting.places import places

_DOCUMENTS = 3
_ROWS = 60


def write_if_asked(page: Page, state: ResearchState) -> bool:
    """Whether one is. If no document has a page or a table of that number, the report says so."""
    question = state.question.strip().rstrip("?？.。")
    if cue("whole_place").fullmatch(question) and (place := cue("place").search(question)):
        name = cue("whole_place_frame").sub(" ", question.replace(place[0], " ")).strip()
        found = [hits for each in documents_called(state, name) for hits in places(place[0], each, state.corpus)]
        _write(page, state, [(place[0], hits) for hits in found])
        if not found:
            page.remark("no_section", text=place[0])
        return True
    parts = parts_called(state, shown["words"]) if (shown := cue("shown").fullmatch(question)) else []
    titled = [(above[-1], list({each.hit.id: each.hit for each in own}.values())) for above, own in parts if above]
    _write(page, state, [(title, hits) for title, hits in titled if any(hit.table for hit in hits)])
    return bool(page.quoted)


def _write(page: Page, state: ResearchState, found: Sequence[tuple[str, Sequence[Hit]]]) -> None:
    found = found[:_DOCUMENTS]
    names = names_of(hits[0] for _, hits in found)
    for title, hits in found:
        page.heading(f"{names[document_of(hits[0])]}: {title}", names_source=True)
        for is_table, run in groupby(hits, key=lambda hit: bool(hit.table)):
            own = blocks(state.corpus, list(run))
            if not is_table:
                page.passage(own, MOST_WORDS // len(found), under=headings_of(hits[0]))
                continue
            write_rows(page, {row: {} for block in own[:_ROWS] for row in block.quotations}, every_column=True)
            if len(own) > _ROWS:
                page.remark("goes_on", count=len(own) - _ROWS)
