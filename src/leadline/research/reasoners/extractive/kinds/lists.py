"""A list with its lead-in, and code with its explanation."""

from collections.abc import Iterator, Sequence
from itertools import islice

from leadline.core.records import Hit
from leadline.core.text.names import mentions, searchable_names
from leadline.core.text.words import content_terms
from leadline.research.reasoners.extractive.contents import (
    Block,
    blocks,
    chunks,
    headings_of,
    section_around,
    sections,
    with_items,
)
from leadline.research.reasoners.extractive.findings import ANSWERS
from leadline.research.reasoners.extractive.kinds.documents import beyond_names
from leadline.research.reasoners.extractive.page import Page
from leadline.research.reasoners.extractive.request import Request
from leadline.research.state import ResearchState
from leadline.retrieval.answering.quotations import Quotation
from leadline.retrieval.corpus import Corpus
from leadline.retrieval.relevance import coverage, setting

# The constants below were set by reading reports.
_EXPLANATION_WORDS = 80
_SECTION_WORDS = 350
_HITS = 4
_ON_POINT = 0.6
_INTRODUCES = 0.6
_NAMED_FOR = 0.5
_AS_GOOD = 0.85

Introduced = list[Block]
"""A list or a block of code, after the paragraph that introduces it if one does."""


def write_list(page: Page, state: ResearchState, asked: Request) -> None:
    weights, _ = state.corpus.weights(asked.terms)
    for hit in _on_point(state, asked, weights):
        if _write_headings(page, state.corpus, hit, asked):
            return
        found = [each for each in _near(state.corpus, hit, weights) if sum(bool(block.marker) for block in each) > 1]
        label = f"{state.corpus.label(hit)} {' '.join(hit.headings)}"
        fits = [coverage(weights, content_terms(f"{label} {_lead_in(each)}")) for each in found]
        fits = [max(fit, _INTRODUCES * _has_the_answer(each, hit)) for fit, each in zip(fits, found, strict=True)]
        if (best := max(fits, default=0.0)) >= _INTRODUCES:
            fitting = (each for each, fit in zip(found, fits, strict=True) if fit >= _AS_GOOD * best)
            page.heading(" ".join(headings_of(hit)[-1:]))
            page.passage(list(dict.fromkeys(block for each in fitting for block in each)))
            return
        if _is_named_for(hit, weights) and coverage(weights, content_terms(label)) >= _AS_GOOD:  # It has no bullets.
            page.heading(" ".join(headings_of(hit)[-1:]))
            page.passage(blocks(state.corpus, section_around(state.corpus, hit)), _SECTION_WORDS)
            return


def write_if_announced(page: Page, state: ResearchState, asked: Request) -> None:
    """However it is put, a question that no sentence answers asks for a list if the best hit announces just that."""
    hits = state.evidence.of(0)
    if not hits or any(hit.signals.get("answer", 0.0) >= ANSWERS for hit in hits):
        return
    wanted = beyond_names(content_terms(asked.question), hits[:1], state.corpus)
    for each in state.corpus.quotations(hits[0]):
        items = introduced_by(state.corpus, each) if wanted and wanted <= each.terms else []
        if items and (lead_in := items[0].parent):
            page.passage([lead_in, *items])
            return


def _write_headings(page: Page, corpus: Corpus, hit: Hit, asked: Request) -> bool:
    """Whether each of the things that were asked for has a section beside the hit's, as "Event: 'close'" is."""
    plurals = (term for word in asked.words if word.key.endswith("s") for term in content_terms(word.key))
    above, noun = hit.headings[:-1], set(islice(plurals, 1))
    if not noun or not noun <= set(content_terms(" ".join(headings_of(hit)[-1:]))[:1]):
        return False
    beside = [
        each
        for each in sections(chunks(corpus, hit))
        if each[0].headings[:-1] == above and noun <= set(content_terms(" ".join(each[0].headings[-1:]))[:1])
    ]
    if len(beside) > 1:
        page.heading(" ".join(above[-1:]))
        told = ((each[0].headings[-1], [q for b in blocks(corpus, each[:1]) for q in b.quotations]) for each in beside)
        page.bullets([(title, sorted(said, key=lambda q: q.form != "sentence")[:1]) for title, said in told], echo=True)
    return bool(page.quoted)


def write_how_to(page: Page, state: ResearchState, asked: Request) -> None:
    weights, _ = state.corpus.weights(asked.terms)
    for hit in _on_point(state, asked, weights):
        found = [each for each in _near(state.corpus, hit, weights) if each[-1].code or each[-1].marker[:1].isdigit()]
        fits = [coverage(weights, content_terms(" ".join((*hit.headings, *(b.text for b in each))))) for each in found]
        if (best := max(fits, default=0.0)) >= _ON_POINT:
            page.heading(" ".join(headings_of(hit)[-1:]))
            # A section's first example is its plainest.
            least = best * (_ON_POINT if _is_named_for(hit, weights) else 1)
            chosen = next(each for each, fit in zip(found, fits, strict=True) if fit >= least)
            page.passage([*_explanation(state.corpus, chosen[0]), *chosen])
            return


def _explanation(corpus: Corpus, first: Block) -> list[Block]:
    """The paragraph that opens a block's section, if that comes before it and is short."""
    found = blocks(corpus, section_around(corpus, first.hit)) if headings_of(first.hit) else []
    opening = [each for each in found if not each.marker and each.quotations[0].form == "sentence"][:1]
    earlier = (each for each in opening if each.quotations[0].position < first.quotations[0].position)
    return [each for each in earlier if each.words <= _EXPLANATION_WORDS and not each.text.endswith((":", "："))]


def introduced_by(corpus: Corpus, quotation: Quotation) -> list[Block]:
    """The list or the code that a sentence announces with a colon."""
    if not quotation.text.endswith((":", "：")):
        return []
    found = blocks(corpus, section_around(corpus, quotation.hit))
    lead_in = next((each for each in found if each.quotations[-1].position == quotation.position), None)
    return [each for each in found if lead_in and each.is_under(lead_in)]


def _on_point(state: ResearchState, asked: Request, weights: dict[str, float]) -> Iterator[Hit]:
    """The best hits that are about what was asked. A list or code can be so, though none of its sentences answers."""
    for hit in state.evidence.of(0)[:_HITS]:
        if hit.kind == "table" and hit.signals.get("answer", 0.0) >= ANSWERS:
            return  # The table says it better than a list further down.
        text = f"{state.corpus.label(hit)} {setting(hit)} {hit.text}"
        named = all(mentions(text, name) for name in searchable_names(asked.subject))
        worded = named and coverage(weights, content_terms(text)) >= _ON_POINT
        if hit.signals.get("answer", 0.0) >= ANSWERS or (worded and hit.signals.get("rank", 1.0) >= ANSWERS):
            yield hit


def _near(corpus: Corpus, hit: Hit, weights: dict[str, float]) -> list[Introduced]:
    """The lists and the code that a hit introduces or is part of; all of its section's, if that is named for them."""
    found = blocks(corpus, section_around(corpus, hit))
    groups = [with_items(parent, found) for parent in dict.fromkeys(each.parent for each in found if each.parent)]
    groups += [[each] for each in found if each.code and not each.parent]
    groups.append([each for one in found if one.marker and not one.parent for each in with_items(one, found)])
    named = _is_named_for(hit, weights)
    return [each for each in groups if any(named or q.hit.id == hit.id for block in each for q in block.quotations)]


def _is_named_for(hit: Hit, weights: dict[str, float]) -> bool:
    return coverage(weights, content_terms(" ".join(headings_of(hit)[-1:]))) >= _NAMED_FOR


def _lead_in(introduced: Sequence[Block]) -> str:
    return introduced[0].text if introduced[-1].is_under(introduced[0]) else ""


def _has_the_answer(introduced: Sequence[Block], hit: Hit) -> bool:
    """Whether the sentence that the flow took for the answer is an item, or the one that leads into them."""
    if hit.signals.get("answer", 0.0) < ANSWERS or not hit.spans:
        return False
    start = max(hit.spans, key=lambda span: span.score).start
    listed = (each for block in introduced for each in (block.quotations if block.marker else block.quotations[-1:]))
    return any(each.position[2] == start for each in listed)
