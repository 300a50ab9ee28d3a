"""Things or documents side by side: what is said of each, on the aspect that was asked about."""

from collections.abc import Iterable, Sequence

from leadline.core.records import Hit
from leadline.core.text.names import mentions
from leadline.core.text.words import content_terms, family
from leadline.research.reasoners.extractive.contents import (
    Block,
    blocks,
    branch,
    chunks,
    headings_of,
    section_around,
    sections,
)
from leadline.research.reasoners.extractive.findings import findings, is_about
from leadline.research.reasoners.extractive.kinds import editions
from leadline.research.reasoners.extractive.kinds.documents import beyond_names, of_sides
from leadline.research.reasoners.extractive.kinds.lists import introduced_by
from leadline.research.reasoners.extractive.kinds.sides import sides
from leadline.research.reasoners.extractive.kinds.summary import opening
from leadline.research.reasoners.extractive.page import Page, within
from leadline.research.reasoners.extractive.request import Request
from leadline.research.state import ResearchState
from leadline.retrieval.corpus import Corpus

_ASPECT_WORDS = 300
_OPENING_WORDS = 90
_SECTIONS = 3


def write(page: Page, state: ResearchState, asked: Request) -> None:
    corpus, (names, aspect) = state.corpus, sides(asked)
    if not (documents := of_sides(state, names, aspect)):
        _write_things(page, state, names, aspect)
        return
    terms, found = beyond_names(content_terms(aspect), documents, corpus), state.evidence.best_first()
    if len(documents) == 2 and not terms and editions.are_editions(corpus, *documents):
        editions.write_changes(page, corpus, documents, terms)
    elif any(said := [_on(corpus, chunks(corpus, hit), terms, found) for hit in documents]):
        _write_sides(page, dict(zip(names, said, strict=True)), aspect, are_documents=True)


def _write_things(page: Page, state: ResearchState, names: Sequence[str], aspect: str) -> None:
    """A thing is told of by its branch of an outline, by its section, or else by the sentences that name it."""
    corpus, found = state.corpus, state.evidence.best_first()
    own = {name: _about(corpus, found, name) for name in names}
    terms = beyond_names(content_terms(aspect), [hits[0] for hits in own.values() if hits], corpus)
    sentences = [q for hit in found for q in corpus.quotations(hit) if q.form == "sentence" and _share(terms, q.terms)]
    said = {}
    for name in names:
        branches = (branch(corpus, hit, name) for hit in found if not terms)
        # With no aspect to hold it to, a passing mention tells nothing of a thing.
        naming = (q for q in sentences if terms and [each for each in names if mentions(q.text, each)] == [name])
        told = next(filter(None, branches), None) or _on(corpus, own[name], terms, found)
        said[name] = told or [Block([each]) for each in within(_OPENING_WORDS, naming)]
    if sum(map(bool, said.values())) < 2:
        return
    _write_sides(page, said, aspect, are_documents=False)
    answering = (each.best for each in findings(state, state.steps[0]))
    if both := [q for q in answering if all(mentions(q.text, name) for name in names) and not page.has(q)][:1]:
        page.remark("together")
        page.paragraph(both[0].with_lead_in() or both)


def _write_sides(page: Page, said: dict[str, list[Block]], aspect: str, are_documents: bool) -> None:
    for name, some in said.items():
        page.heading(name, names_source=are_documents)
        page.passage(some, _ASPECT_WORDS)
        if not some:
            page.remark("nothing_on", text=aspect or name)


def _about(corpus: Corpus, found: Sequence[Hit], name: str) -> list[Hit]:
    """The chunks of the section that is most plainly about a thing."""
    about = [hit for hit in found if is_about(hit, name)]
    if not about:
        return []
    best = min(about, key=lambda hit: (not mentions(_label(hit), name), len(content_terms(_label(hit).split("(")[0]))))
    return section_around(corpus, best) if mentions(_label(best), name) else [best]


def _label(hit: Hit) -> str:
    return (hit.title, *hit.headings)[-1]


def _on(corpus: Corpus, hits: Sequence[Hit], terms: set[str], found: Sequence[Hit]) -> list[Block]:
    """The sections that have an aspect for their heading, or else the sentences on it where a search found most."""
    if not terms:
        return opening(corpus, hits, _OPENING_WORDS)
    every = sections(hits)
    for headings in (slice(-1, None), slice(None)):
        held = [len(terms.intersection(content_terms(" ".join(headings_of(each[0])[headings])))) for each in every]
        if 2 * (most := max(held, default=0)) >= len(terms):
            titled = (each for each, count in zip(every, held, strict=True) if count == most)
            return [block for section in titled for block in blocks(corpus, section)]
    places = {hit.id: at for at, hit in enumerate(found)}
    having = [each for each in every if any(_share(terms, content_terms(hit.text)) for hit in each)]
    said = []
    for section in sorted(having, key=lambda each: min(places.get(hit.id, len(found)) for hit in each))[:_SECTIONS]:
        for block in blocks(corpus, section):
            runs = (each.with_lead_in() or [each] for each in block.quotations if _share(terms, each.terms))
            if not block.code and (kept := list(dict.fromkeys(each for run in runs for each in run))):
                said += [Block(kept, block.marker), *introduced_by(corpus, kept[-1])]
    return list({each.quotations[0].position: each for each in said}.values())


def _share(terms: set[str], others: Iterable[str]) -> bool:
    """Whether more than half of an aspect's terms are there, in any form."""
    return not terms or 2 * len(set(map(family, terms)) & set(map(family, others))) > len(terms)
