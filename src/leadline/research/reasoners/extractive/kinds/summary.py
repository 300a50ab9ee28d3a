"""A summary: a document's abstract or opening and then its main sections, or the opening of each of several."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import dropwhile, takewhile

from leadline.core.records import Hit
from leadline.core.text.words import content_terms
from leadline.research.reasoners.extractive.contents import (
    Block,
    blocks,
    chunks,
    document_of,
    headings_of,
    names_of,
    sections,
)
from leadline.research.reasoners.extractive.cues import cue, shows
from leadline.research.reasoners.extractive.kinds.documents import beyond_names, meant
from leadline.research.reasoners.extractive.kinds.named import unnumbered, write_section
from leadline.research.reasoners.extractive.page import Page, within
from leadline.research.reasoners.extractive.request import Request
from leadline.research.state import ResearchState
from leadline.retrieval.answering.quotations import Quotation
from leadline.retrieval.corpus import Corpus

_DOCUMENTS = 20
_SECTIONS = 12
_FEWEST_SECTIONS = 2
_STRETCHES = 6
_WORDS = 600
_OPENING_WORDS = 150
_ENOUGH_WORDS = 40
_LIST_WORDS = 260
_READ_CHUNKS = 12
# The constants below were set by reading reports.
_STATEMENT_WORDS = 8
_FIRST = 0.3
_OPENS_A_PARAGRAPH = 0.1
_LIKE_HEADING = 0.15


def documents_of(state: ResearchState, asked: Request) -> list[Hit]:
    """The documents to summarise. There are none if the subject is a theme or a part of one."""
    corpus = state.corpus
    if not beyond_names(asked.terms, [], corpus):
        return corpus.first_passages(most=_DOCUMENTS + 1)
    documents = meant(state, asked.subject)
    is_part = cue("section_number").search(asked.question) or beyond_names(asked.terms, documents, corpus)
    return [] if is_part else documents


def write(page: Page, state: ResearchState, asked: Request) -> None:
    corpus, documents = state.corpus, documents_of(state, asked)
    if not documents:
        write_section(page, state, asked)
    elif len(documents) == 1:
        _write_document(page, corpus, chunks(corpus, documents[0]))
    else:
        shown, names = documents[:_DOCUMENTS], names_of(documents)
        for hit in shown:
            page.heading(names[document_of(hit)], names_source=True)
            said = opening(corpus, chunks(corpus, hit), min(_WORDS // len(shown), _OPENING_WORDS))
            page.passage(said or blocks(corpus, [hit])[:1])
        if page.quoted and len(documents) > len(shown):
            page.remark("more_documents", count=len(shown))


def opening(corpus: Corpus, hits: Sequence[Hit], words: int) -> list[Block]:
    """The sentences that say what some chunks are about: those of their abstract, or else the first."""
    abstract = [hit for hit in hits if shows("abstract", unnumbered(" ".join(hit.headings[-1:])))]
    found = (block for block in blocks(corpus, _told(abstract or hits)[:_READ_CHUNKS]) if not block.marker)
    stated = [kept for block in found if (kept := [q for q in block.quotations if _states(q) and not q.text.isupper()])]
    stated = list(dropwhile(lambda each: each[0].before, stated)) or stated
    said: list[Quotation] = []
    for paragraph in takewhile(lambda each: each[0].hit.headings == stated[0][0].hit.headings, stated):
        if sum(each.words for each in said) < _ENOUGH_WORDS:
            said += paragraph
    return [Block(within(words, said))] if said else []


def _write_document(page: Page, corpus: Corpus, hits: Sequence[Hit]) -> None:
    told = _told(hits)
    parts = _main_sections(told)
    parts.pop("", None)
    first = opening(corpus, hits, _OPENING_WORDS)
    if len(parts) < _FEWEST_SECTIONS:  # With no headings to go by, it is taken in even stretches.
        page.passage(first)
        size = math.ceil(len(told) / _STRETCHES)
        for at in range(0, len(told), size):
            _write_gist(page, corpus, told[at : at + size], _WORDS // _STRETCHES)
        return
    # Where a document begins with its first clause, it has no opening.
    if first and not any(first[0].hit in part for part in parts.values()):
        page.passage(first)
    sizes = {title: sum(len(hit.text) for hit in part) for title, part in parts.items()}
    main = sorted(parts, key=lambda title: (not shows("conclusion", unnumbered(title)), -sizes[title]))[:_SECTIONS]
    for title in filter(main.__contains__, parts):
        page.heading(title)
        _write_gist(page, corpus, parts[title], min(_WORDS // len(main), _OPENING_WORDS // 2))
    if page.quoted and (left := [title for title in parts if title not in main]):
        page.remark("more_sections", names=page.listed(left))


def _told(hits: Sequence[Hit]) -> list[Hit]:
    """Without what is only there to be looked up, or follows the conclusion; unless there is nothing else."""
    closing = [at for at, hit in enumerate(hits) if shows("conclusion", unnumbered(" ".join(headings_of(hit)[:1])))]

    def is_told(hit: Hit) -> bool:
        return not any(shows("apparatus", unnumbered(each)) or shows("back_matter", each) for each in hit.headings[-2:])

    return list(filter(is_told, hits[: closing[-1] + 1] if closing else hits)) or list(hits)


def _main_sections(hits: Sequence[Hit], depth: int = 1) -> dict[str, list[Hit]]:
    """The outermost sections by title, the opening under none. One that is most of the text gives way to its parts."""
    found: dict[str, list[Hit]] = {}
    size = sum(len(hit.text) for hit in hits)
    for section in sections(hits, depth):
        title = " ".join(headings_of(section[0])[depth - 1 : depth])
        is_most = 2 * sum(len(hit.text) for hit in section) > size
        parts = _main_sections(section, depth + 1) if title and is_most else {}
        for name, part in parts.items() if len(parts) > 1 else [(title, section)]:
            name = name or (title if found else "")
            found.setdefault("" if shows("abstract", unnumbered(name)) else name, []).extend(part)
    return found


def _write_gist(page: Page, corpus: Corpus, hits: Sequence[Hit], words: int) -> None:
    """The sentences that are most typical of a section. Its first, and those that echo its heading, count for more."""
    found = blocks(corpus, hits[:_READ_CHUNKS])
    listed = {block.quotations[-1]: _items(block, found) for block in found}
    options = [q for block in found for q in block.quotations if (_states(q) or listed.get(q)) and not page.has(q)]
    items = {each for block in found if block.marker and not block.marker[0].isdigit() for each in block.quotations}
    options = [each for each in options if not each.leans and each not in items] or options
    counts = Counter(term for each in options for term in each.terms)
    title = set(content_terms(" ".join(hits[0].headings[-1:])))

    def worth(each: Quotation) -> float:
        typical = sum(counts[term] - 1 for term in each.terms) / math.sqrt(len(each.terms) * counts.total() or 1)
        typical /= math.sqrt(len(options))
        return (
            typical
            + _FIRST * (each is options[0])
            + _OPENS_A_PARAGRAPH * (not each.before)
            + _LIKE_HEADING * bool(title & each.terms)
        )

    chosen = sorted(within(words, sorted(options, key=worth, reverse=True)[:3]), key=lambda each: each.position)
    end = next((at + 1 for at, each in enumerate(chosen) if listed.get(each)), len(chosen))
    page.passage([Block(chosen[:end]), *listed.get(chosen[end - 1], [])] if chosen else [])


def _items(lead_in: Block, found: Sequence[Block]) -> list[Block]:
    """The first sentence of each item that a paragraph announces, if they are few enough for a summary."""
    if not lead_in.text.endswith((":", "：")) or lead_in.words < _STATEMENT_WORDS:
        return []
    under = [each for each in found if each.is_under(lead_in) and each.marker]
    parents = {each.parent for each in under}
    items = [
        replace(each, quotations=each.quotations[:1]) if each not in parents and _states(each.quotations[0]) else each
        for each in under
    ]
    return items if sum(each.words for each in items) <= _LIST_WORDS else []


def _states(quotation: Quotation) -> bool:
    return quotation.form == "sentence" and quotation.words >= _STATEMENT_WORDS and not shows("notice", quotation.text)
