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
from leadline.retrieval.answering.quotations import Quotation
from leadline.retrieval.corpus import Corpus

_ASPECT_WORDS = 300
_OPENING_WORDS = 90
_SECTIONS = 3


def write(page: Page, state: ResearchState, asked: Request) -> None:
    corpus, found, (names, aspect) = state.corpus, state.evidence.best_first(), sides(asked)
    documents = of_sides(state, names, aspect)
    terms = beyond_names(content_terms(aspect), documents, corpus)
    if len(documents) == 2 and not terms and editions.are_editions(corpus, *documents):
        editions.write_changes(page, corpus, documents, terms)
        return
    if documents:
        own = [chunks(corpus, hit) for hit in documents]
    else:
        own = [_about(corpus, found, name) for name in names]
        terms = beyond_names(terms, [hits[0] for hits in own if hits], corpus)
    said = [_on(corpus, hits, terms, found) if terms else opening(corpus, hits, _OPENING_WORDS) for hits in own]
    if not (documents or terms):
        said = [
            next(filter(None, (branch(corpus, hit, name) for hit in found)), some)
            for name, some in zip(names, said, strict=True)
        ]
    both: list[Quotation] = []
    if not documents:  # Where a thing has no section of its own, the sentences that name it must do.
        every = [q for hit in found for q in corpus.quotations(hit) if q.form == "sentence" and _share(terms, q.terms)]
        answering = (each.best for each in findings(state, state.steps[0]))
        both = [each for each in answering if all(mentions(each.text, name) for name in names)][:1]
        naming = (
            [each for each in every if mentions(each.text, name) and each.text not in [q.text for q in both]]
            for name in names
        )
        said = [
            some or [Block([q]) for q in within(_OPENING_WORDS, more)] for some, more in zip(said, naming, strict=True)
        ]
    if sum(map(bool, said)) < (1 if documents else 2):
        return
    for name, some in zip(names, said, strict=True):
        page.heading(name, names_source=bool(documents))
        page.passage(some, _ASPECT_WORDS)
        if not some:
            page.remark("nothing_on", text=aspect or name)
    if both and not page.has(both[0]):
        page.remark("together")
        page.paragraph(both[0].with_lead_in() or both)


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
