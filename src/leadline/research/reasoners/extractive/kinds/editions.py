"""What changed between two editions of a document: the sections that were added, removed and reworded.

Editions are compared section by section, so a clause that was split or merged may be shown as removed and added.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, zip_longest

from leadline.core.records import Hit
from leadline.core.text.editions import without_edition
from leadline.core.text.names import name_key
from leadline.core.text.words import content_terms
from leadline.research.phrases import phrase
from leadline.research.reasoners.extractive.contents import (
    blocks,
    chunks,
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

# The three below were set by reading reports.
_SAME_SECTION = 0.4
_SAME_SENTENCE = 0.45
_MOVED = 0.8
_WORDS = 800
_COVER_CHARS = 1000

Change = tuple[tuple[str, Quotation], ...]
"""One sentence or two, each with the key of the phrase that labels it."""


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
    sided = of_sides(state, *sides(asked))
    named = sided or meant(state, asked.subject)
    documents = named or corpus.first_passages(most=3)
    if len(documents) == 1:
        documents = [*_earlier(corpus, documents[0])[-1:], *documents]
    elif named and not sided:
        documents = _in_order(corpus, documents)[-2:]
    if len(documents) == 2 and (sided or are_editions(corpus, *documents)):
        terms = set(asked.terms) & set(content_terms(without_edition(asked.subject)))
        write_changes(page, corpus, documents, beyond_names(terms, documents, corpus))


def are_editions(corpus: Corpus, one: Hit, other: Hit) -> bool:
    return Labelled(one, corpus).is_edition_of(Labelled(other, corpus))


def write_changes(page: Page, corpus: Corpus, documents: Sequence[Hit], terms: set[str]) -> None:
    """With `terms`, only the changes that have them."""
    documents = _in_order(corpus, documents)
    groups = _changes(_sections(corpus, documents[0]), _sections(corpus, documents[1]), terms)
    if not groups and terms:
        return
    old, new = names_of(documents).values()
    page.remark("editions" if groups else "unchanged", old=old, new=new)
    shown = _fitting([changes for group in groups.values() for changes in group.values()])
    for name, group in groups.items():
        page.heading(phrase(name, page.question), names_source=True)
        titles = {section: section.title or phrase("overview", page.question) for section in group}
        lines = [
            (titles[section], *line) for section in group for each in group[section] if each in shown for line in each
        ]
        page.bullets([(phrase(kind, page.question, title=title.rstrip(".。")), [said]) for title, kind, said in lines])
        if left := [titles[section] for section in group if not shown.issuperset(group[section])]:
            page.remark("more_changes", names=page.listed(left))


def _changes(old: list[_Section], new: list[_Section], terms: set[str]) -> dict[str, dict[_Section, list[Change]]]:
    """The sections that were added, removed and reworded, each with its changes."""
    pairs, gone, come = _aligned(old, new), _own(old, new, terms), _own(new, old, terms)
    elsewhere = [each for some in come.values() for each in some]
    groups: dict[str, dict[_Section, list[Change]]] = {
        "added": {each: [(("whole", q),) for q in come[each][:1]] for each in new if each not in pairs},
        "removed": {each: [(("whole", q),) for q in gone[each][:1]] for each in old if each not in pairs.values()},
        "reworded": {each: list(_reworded(gone[pairs[each]], come[each], elsewhere)) for each in new if each in pairs},
    }
    return {name: kept for name, group in groups.items() if (kept := {s: some for s, some in group.items() if some})}


def _own(side: list[_Section], other: list[_Section], terms: set[str]) -> dict[_Section, list[Quotation]]:
    """Each section's sentences that the other edition lacks, without the cover's lines and copyright notices."""
    shared = {name_key(each.text) for section in other for each in section.quotations}

    def is_own(each: Quotation) -> bool:
        on_cover = each.form == "fragment" and not headings_of(each.hit) and each.position[2] < _COVER_CHARS
        return (
            name_key(each.text) not in shared
            and terms <= each.placed_terms
            and not (on_cover or shows("notice", each.text))
        )

    return {each: sorted(filter(is_own, each.quotations), key=lambda q: q.form == "fragment") for each in side}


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


def _reworded(old: list[Quotation], new: list[Quotation], elsewhere: Sequence[Quotation]) -> Iterator[Change]:
    """A section's changes: each sentence with the one that it replaced, then those that came and those that went."""
    alike = [
        (share, was, now) for was in old for now in new if (share := likeness(was.terms, now.terms)) >= _SAME_SENTENCE
    ]
    paired = set[Quotation]()
    for _, was, now in sorted(alike, key=lambda each: (each[2].form == "fragment", -each[0])):
        if paired.isdisjoint((was, now)):
            paired.update((was, now))
            yield ("was", was), ("now", now)
    yield from ((("came", each),) for each in new if each not in paired)
    for each in old:
        if each not in paired and all(likeness(each.terms, other.terms) < _MOVED for other in elsewhere):
            yield (("went", each),)


def _fitting(sections: Sequence[Sequence[Change]]) -> set[Change]:
    """The changes that there is room for. Every section shows one before any shows two."""
    shown, left = set(), _WORDS
    for change in filter(None, chain.from_iterable(zip_longest(*sections))):
        if (words := sum(each.words for _, each in change)) <= left:
            shown.add(change)
            left -= words
    return shown
