"""What the tools give back: only what an agent needs to cite, in a size that its window can take."""

import json
from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate
from typing import Literal, TypeVar

from pydantic import BaseModel, ConfigDict

from leadline.core.excerpts import Excerpt, Outline
from leadline.core.records import Collection, Document, Hit
from leadline.core.sources import is_record
from leadline.flow.result import SearchResult
from leadline.research.export.outcome import likeliest_sentence, nearest
from leadline.research.phrases import phrase
from leadline.research.report import Report

OUTPUT_CHARS = 20_000
"""Characters in one result, which is about 5,000 tokens of English. A list stops here, and says how much it left out.
"""
PASSAGE_CHARS = 1500
"""Characters of a passage that a search found."""
REPORT_CHARS = 12_000
"""Characters of a report."""
QUOTE_CHARS = 400
"""Characters of a citation's quote."""
LABEL_CHARS = 300
MOST_ANSWERS = 5
MOST_WARNINGS = 5

T = TypeVar("T", bound=BaseModel)


class Result(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class CollectionInfo(Result):
    name: str
    description: str
    documents: int


class Library(Result):
    collections: list[CollectionInfo]
    omitted: int
    flows: dict[str, str]
    """The retrieval flows, each with what it does."""


class Passage(Result):
    id: str
    """For get_passage."""
    collection: str
    title: str
    source: str
    """A path or a URL. Cite this, with the page."""
    page: int | None
    section: str
    text: str
    relevance: float | None = None
    """From a search, the chance that it holds what was asked. It compares across queries: under 0.05 is off topic."""


class DocumentInfo(Result):
    collection: str
    title: str
    document: str
    """For get_outline and get_text."""
    metadata: str
    """As JSON. `where` can select by it."""


class Documents(Result):
    documents: list[DocumentInfo]
    omitted: int
    """Those after these. Ask again with a larger offset."""


class Contents(Result):
    title: str
    source: str
    pages: int
    sections: list[str]
    """Each as "#position heading (page)", indented by its level."""
    omitted: int
    """Sections after these. Ask again with a larger offset, or a smaller depth."""


class Text(Result):
    title: str
    source: str
    page: int | None
    """Where the section or the page begins."""
    section: str
    text: str
    next_offset: int | None
    """If there is more, the offset to ask again with."""


class Citation(Passage):
    n: int
    """The [n] in the report. `text` is the quote that backs it."""


class ShortAnswer(Result):
    text: str
    confidence: float
    """The chance that it is right. Under 0.6 it is only a possibility."""


class Candidate(ShortAnswer):
    passage: str
    """The id of the passage that holds it."""


class Answer(ShortAnswer):
    citations: list[int]
    working: str | None
    """How it was worked out, if it is not quoted."""


class Found(Result):
    answers: list[Candidate] = []
    """Short answers, the likeliest first, from a flow that reads its passages, such as deep."""
    passages: list[Passage]
    omitted: int
    """Passages after these, left out to keep the result short. Ask again with a larger offset."""
    warnings: list[str]


class Research(Result):
    answer: Answer | None = None
    """The short answer, if the question has one and the documents give it."""
    run_id: str
    resolved_question: str | None = None
    """What a follow-up was taken to ask. If that is wrong, ask again in full."""
    status: Literal["running", "complete", "partial", "no_evidence", "interrupted"]
    report: str
    """Markdown, with [n] marks. While the run goes on, it says what to do."""
    citations: list[Citation] = []
    nearest: list[Passage] = []
    """With no_evidence, the passages that came nearest. They do NOT answer the question: give no answer from them."""
    omitted: int = 0
    """Citations left out to keep the result short. `leadline runs show RUN_ID` has them all."""
    warnings: list[str] = []


def library(collections: list[Collection], flows: dict[str, str]) -> Library:
    listed = (
        CollectionInfo(name=each.name, description=cut(each.description, LABEL_CHARS), documents=each.documents)
        for each in collections
    )
    kept = _fitting(listed, OUTPUT_CHARS)
    return Library(collections=kept, omitted=len(collections) - len(kept), flows=flows)


def passage(hit: Hit, most: int = PASSAGE_CHARS) -> Passage:
    return Passage(
        id=hit.id,
        collection=hit.collection,
        title=cut(hit.title, LABEL_CHARS),
        source=hit.source,
        page=hit.page,
        section=cut(" › ".join(hit.headings), LABEL_CHARS),
        text=cut("\n".join((*(line for line in hit.context.split("\n") if line not in hit.text), hit.text)), most),
        relevance=hit.relevance,
    )


def found(result: SearchResult, offset: int = 0) -> Found:
    answers = [
        Candidate(text=cut(each.text, LABEL_CHARS), confidence=each.confidence, passage=each.hit)
        for each in result.answers[:MOST_ANSWERS]
    ]
    hits = result.hits[offset:]
    kept = _fitting(map(passage, hits), OUTPUT_CHARS)
    return Found(answers=answers, passages=kept, omitted=len(hits) - len(kept), warnings=_brief(result.warnings))


def documents(held: Iterable[tuple[str, Document]], total: int) -> Documents:
    listed = (
        DocumentInfo(
            collection=collection,
            title=cut(each.title, LABEL_CHARS),
            document=each.id if is_record(each.source, each.id) else each.source,
            metadata=cut(json.dumps(each.metadata, ensure_ascii=False, default=str), LABEL_CHARS),
        )
        for collection, each in held
    )
    kept = _fitting(listed, OUTPUT_CHARS)
    return Documents(documents=kept, omitted=max(total - len(kept), 0))


def contents(outline: Outline, depth: int, offset: int) -> Contents:
    levels = sorted({each.level for each in outline.sections})[:depth]
    lines = [
        f"{'  ' * levels.index(each.level)}#{each.position} {cut(each.title, LABEL_CHARS)}"
        + f" (page {each.page})" * bool(each.page)
        for each in outline.sections
        if each.level in levels
    ][offset:]
    kept = lines[: bisect_right(list(accumulate(map(len, lines))), OUTPUT_CHARS)]
    title, omitted = cut(outline.title, LABEL_CHARS), len(lines) - len(kept)
    return Contents(title=title, source=outline.source, pages=outline.pages, sections=kept, omitted=omitted)


def text(excerpt: Excerpt, offset: int) -> Text:
    """A long one stops at the end of a paragraph, if it has one in its latter half."""
    end = offset + OUTPUT_CHARS
    if is_cut := end < len(excerpt.text):
        end = excerpt.text.rfind("\n", end - OUTPUT_CHARS // 2, end) + 1 or end
    return Text(
        title=cut(excerpt.title, LABEL_CHARS),
        source=excerpt.source,
        page=excerpt.page,
        section=cut(" › ".join(excerpt.headings), LABEL_CHARS),
        text=excerpt.text[offset:end],
        next_offset=end if is_cut else None,
    )


def research(report: Report) -> Research:
    markdown = cut(report.markdown, REPORT_CHARS)
    if near := [passage(hit.replace(text=likeliest_sentence(hit)), QUOTE_CHARS) for hit in nearest(report)]:
        markdown += f"\n\n{phrase('nearest', report.question)}: `nearest`"
    cited = (
        Citation(n=each.n, **passage(each.replace(text=each.quote), QUOTE_CHARS).model_dump())
        for each in report.citations
    )
    kept = _fitting(cited, OUTPUT_CHARS - len(markdown))
    return Research(
        answer=Answer.model_validate(report.answer, from_attributes=True) if report.answer else None,
        run_id=report.run_id,
        resolved_question=report.resolved_question if report.resolved_question != report.question else None,
        status=report.status,
        report=markdown,
        citations=kept,
        nearest=near,
        omitted=len(report.citations) - len(kept),
        warnings=_brief(report.warnings),
    )


def cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}… (cut short)"


def _brief(warnings: Iterable[str]) -> list[str]:
    return [cut(warning, LABEL_CHARS) for warning in warnings][:MOST_WARNINGS]


def _fitting(items: Iterable[T], room: int) -> list[T]:
    kept = []
    for item in items:
        if (room := room - len(item.model_dump_json())) < 0:
            break
        kept.append(item)
    return kept
