"""What changed between two editions of a document: the sections that were added, removed and reworded."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from leadline.core.records import Hit
from leadline.core.text.editions import without_edition
from leadline.core.text.names import name_key
from leadline.core.text.words import content_terms
from leadline.research.phrases import phrase
from leadline.research.reasoners.extractive.contents import (
    blocks,
    chunks,
    document_of,
    headings_of,
    names_of,
    one_of_each,
    sections,
)
from leadline.research.reasoners.extractive.cues import shows
from leadline.research.reasoners.extractive.kinds.documents import NAMESAKES, beyond_names, meant, of_sides
from leadline.research.reasoners.extractive.kinds.named import unnumbered
from leadline.research.reasoners.extractive.kinds.sides import sides
from leadline.research.reasoners.extractive.page import Page, likeness
from leadline.research.reasoners.extractive.request import Request
from leadline.research.state import ResearchState
from leadline.retrieval.answering.quotations import Quotation
from leadline.retrieval.corpus import Corpus
from leadline.retrieval.selecting.labels import Labelled

# The two below were set by reading reports.
_SAME_SECTION = 0.4
_SAME_SENTENCE = 0.45
_WORDS = 800

Line = tuple[str, list[Quotation]]
Change = list[Line]


@dataclass(eq=False)
class _Section:
    title: str
    quotations: list[Quotation]

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(content_terms(self.title)).union(*(each.terms for each in self.quotations))

    @cached_property
    def key(self) -> str:
        return name_key(unnumbered(self.title))


def write(page: Page, state: ResearchState, asked: Request) -> None:
    corpus = state.corpus
    documents = of_sides(state, *sides(asked)) or meant(state, asked.subject) or corpus.first_passages(most=3)
    if len(documents) == 1:
        documents = [*_earlier(corpus, documents[0])[-1:], *documents]
    elif len(documents) > 2 and are_editions(corpus, *documents[:2]) and meant(state, asked.subject):
        documents = _in_order(corpus, documents)[-2:]
    if len(documents) == 2 and (of_sides(state, *sides(asked)) or are_editions(corpus, *documents)):
        terms = set(asked.terms) & set(content_terms(without_edition(asked.subject)))
        write_changes(page, corpus, documents, beyond_names(terms, documents, corpus))


def are_editions(corpus: Corpus, one: Hit, other: Hit) -> bool:
    return Labelled(one, corpus).is_edition_of(Labelled(other, corpus))


def write_changes(page: Page, corpus: Corpus, documents: Sequence[Hit], terms: set[str]) -> None:
    """With `terms`, only the changes that have them."""
    question, documents = page.question, _in_order(corpus, documents)
    old, new = (_sections(corpus, hit) for hit in documents)
    before, after = ({name_key(q.text) for each in side for q in each.quotations} for side in (old, new))

    def only(section: _Section, others: set[str]) -> list[Quotation]:
        found = [q for q in section.quotations if name_key(q.text) not in others and terms <= q.placed_terms]
        found = [each for each in found if not shows("notice", each.text)]
        return sorted(found, key=lambda each: each.form == "fragment")

    pairs = _aligned(old, new)
    groups = {
        "added": [(each, [[(each.title, [q])] for q in only(each, before)[:1]]) for each in new if each not in pairs],
        "removed": [
            (each, [[(each.title, [q])] for q in only(each, after)[:1]]) for each in old if each not in pairs.values()
        ],
        "reworded": [
            (each, list(_reworded(each.title, only(pairs[each], after), only(each, before), question)))
            for each in new
            if each in pairs
        ],
    }
    groups = {name: kept for name, group in groups.items() if (kept := [each for each in group if each[1]])}
    if not groups and terms:
        return
    first, second = (names_of(documents)[document_of(hit)] for hit in documents)
    page.remark("editions" if groups else "unchanged", old=first, new=second)
    shown = _fitting([changes for group in groups.values() for _, changes in group])
    for name, group in groups.items():
        page.heading(phrase(name, question), names_source=True)
        page.bullets([line for _, changes in group for each in changes if id(each) in shown for line in each])
        if left := [section.title for section, changes in group if any(id(each) not in shown for each in changes)]:
            page.remark("more_changes", names=page.listed(each or phrase("overview", question) for each in left))


def _in_order(corpus: Corpus, documents: Sequence[Hit]) -> list[Hit]:
    return sorted(documents, key=lambda hit: Labelled(hit, corpus).edition.order)


def _earlier(corpus: Corpus, document: Hit) -> list[Hit]:
    alike = one_of_each(corpus.matching(without_edition(corpus.label(document)), NAMESAKES))
    ordered = _in_order(corpus, [document, *(hit for hit in alike if are_editions(corpus, hit, document))])
    return ordered[: ordered.index(document)]


def _sections(corpus: Corpus, document: Hit) -> list[_Section]:
    return [
        _Section(_title(hits[0]), [q for b in blocks(corpus, hits) for q in b.quotations])
        for hits in sections(chunks(corpus, document))
    ]


def _title(hit: Hit) -> str:
    heading = " ".join(headings_of(hit)[-1:])
    return f"§ {heading}" if heading[:1].isdigit() and not unnumbered(heading) else heading


def _aligned(old: Sequence[_Section], new: Sequence[_Section]) -> dict[_Section, _Section]:
    """The old section that each new one stands in for: the one with its title, or else with most of its words."""
    scored = [
        (bool(one.key == other.key and (one.key or not one.title)) + likeness(one.terms, other.terms), one, other)
        for one in new
        for other in old
    ]
    pairs: dict[_Section, _Section] = {}
    taken = set[_Section]()
    for score, one, other in sorted(scored, key=lambda each: -each[0]):
        if score >= _SAME_SECTION and one not in pairs and other not in taken:
            pairs[one] = other
            taken.add(other)
    return pairs


def _reworded(title: str, old: list[Quotation], new: list[Quotation], question: str) -> Iterator[Change]:
    """A section's changes, each a sentence with the one that it replaced, or one that came or went."""

    def line(kind: str, quotation: Quotation) -> Line:
        return phrase("comma", question).join(filter(None, (title.rstrip("."), phrase(kind, question)))), [quotation]

    alike = [(likeness(was.terms, now.terms), was, now) for was in old for now in new]
    for share, was, now in sorted(
        alike, key=lambda each: (each[2].form == "fragment", -each[0] * math.log(1 + each[2].words))
    ):
        if share >= _SAME_SENTENCE and was in old and now in new:
            old.remove(was)
            new.remove(now)
            yield [line("was", was), line("now", now)]
    yield from ([line("came", each)] for each in new)
    yield from ([line("went", each)] for each in old)


def _fitting(sections: Sequence[Sequence[Change]]) -> set[int]:
    """The ids of the changes that there is room for. Every section shows one before any shows two."""
    shown, left = set(), _WORDS
    for _, change in sorted(((at, each) for some in sections for at, each in enumerate(some)), key=lambda e: e[0]):
        if (words := sum(each.words for _, run in change for each in run)) <= left:
            shown.add(id(change))
            left -= words
    return shown
