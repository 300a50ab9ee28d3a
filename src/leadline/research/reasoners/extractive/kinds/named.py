"""A section, a clause or a defined term that the question names, whole.

If the document has no section of that number, the status is `no_evidence`. A report says so when it leaves out the end
of a long section.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from leadline.core.answers import SURE
from leadline.core.records import Hit
from leadline.core.text.names import searchable_names
from leadline.core.text.words import content_terms
from leadline.parsers.clauses import count_of
from leadline.research.reasoners.extractive.contents import (
    Block,
    blocks,
    branch,
    chunks,
    document_of,
    headings_of,
    names_of,
    one_of_each,
    section_around,
    sections,
    with_items,
)
from leadline.research.reasoners.extractive.cues import cue, shows
from leadline.research.reasoners.extractive.kinds.documents import beyond_names, meant
from leadline.research.reasoners.extractive.page import MOST_WORDS, Page
from leadline.research.reasoners.extractive.request import Request
from leadline.research.state import ResearchState
from leadline.retrieval.corpus import Corpus
from leadline.retrieval.selecting.labels import Labelled

_DOCUMENTS = 3
_SEARCHED_DOCUMENTS = 6
_DEFINITION_WORDS = 300
_ANY_UNIT = ("section", "clause", "article", "paragraph", "§")
_FOOTNOTE = re.compile(r"\d+ [A-Z][a-z]*,? [a-z]")
_SIGNATURE = re.compile(r"\(.*\)|=\S*")

Part = tuple[tuple[str, ...], list[Block]]
"""The headings down to a part of a document, and its blocks."""


def write_section(page: Page, state: ResearchState, asked: Request) -> None:
    if not (number := cue("section_number").search(asked.question)):
        documents = meant(state, asked.subject) or _searched(state)
        _write(page, [part for hit in documents for part in _titled(state.corpus, hit, asked.terms, exactly=False)])
        return
    beside = [[word for word in run if not number.start() <= word.start < number.end()] for run in asked.slots]
    _write(page, _numbered_in(state, " ".join(map(asked.text, beside)).strip(), number))
    if not page.quoted:
        page.remark("no_section", text=number[0])


def parts_called(state: ResearchState, words: str) -> list[Part]:
    """The section that some words name by its number or its heading, or else the whole of the document that they do."""
    corpus = state.corpus
    if number := cue("section_number").search(words):
        found = _numbered_in(state, name := words.replace(number[0], " ").strip(), number)
        return [part for part in found if part[1] and not beyond_names(content_terms(name), [part[1][0].hit], corpus)]
    terms, documents = content_terms(cue("part").sub(" ", words)), meant(state, words)
    if not (documents or beyond_names(terms, (), corpus)):  # "This manual" can only be the one that there is.
        documents = corpus.first_passages(most=2)
        documents = documents if len(documents) == 1 else []
    if whole := [hit for hit in documents if not beyond_names(terms, [hit], corpus)]:
        return [((), blocks(corpus, chunks(corpus, hit))) for hit in whole[:_DOCUMENTS]]
    return [part for hit in documents or _searched(state) for part in _titled(corpus, hit, terms, exactly=True)]


def _numbered_in(state: ResearchState, name: str, number: re.Match[str]) -> list[Part]:
    return [part for hit in documents_called(state, name) for part in _numbered(state.corpus, hit, number)]


def documents_called(state: ResearchState, name: str) -> list[Hit]:
    """A passage of each document that goes by a name, which may be empty. Later editions come first."""
    corpus = state.corpus
    if not (documents := meant(state, name)):
        names = content_terms(" ".join(searchable_names(name)))
        others = one_of_each([*_searched(state), *corpus.first_passages(most=_SEARCHED_DOCUMENTS)])
        documents = [hit for hit in others if not beyond_names(names, [hit], corpus)]
    elif all(Labelled(hit, corpus).is_edition_of(Labelled(documents[0], corpus)) for hit in documents[1:]):
        documents.sort(key=lambda hit: Labelled(hit, corpus).edition.order, reverse=True)
    return documents


def write_definition(page: Page, state: ResearchState, asked: Request) -> None:
    if any(each.confidence >= SURE and each.text[0] in "$£€0123456789" for each in state.evidence.answers(0)[:1]):
        return  # "What is the fare?" asks for a value.
    corpus, documents = state.corpus, _searched(state)
    found = [part for hit in documents for part in _defined(corpus, chunks(corpus, hit), asked.terms)]
    found = found or [part for hit in documents for part in _titled(corpus, hit, asked.terms, exactly=True)]
    outlined = ((headings_of(hit), branch(corpus, hit, asked.subject)) for hit in state.evidence.of(0))
    _write(page, found or [part for part in outlined if part[1]][:1], _DEFINITION_WORDS)


def write_if_defined(page: Page, state: ResearchState, asked: Request) -> None:
    """However it is put, a question with no sure answer asks for a definition if a best hit defines just its words."""
    if not any(each.confidence >= SURE for each in state.evidence.answers(0)):
        hits = (hit for hit in state.evidence.of(0)[:_DOCUMENTS] if shows("defining", hit.text))
        found = [part for hit in hits for part in _defined(state.corpus, [hit], content_terms(asked.question))]
        _write(page, found[:1], _DEFINITION_WORDS)


def _searched(state: ResearchState) -> list[Hit]:
    return one_of_each(state.evidence.of(0))[:_SEARCHED_DOCUMENTS]


def _write(page: Page, parts: Sequence[Part], words: int = MOST_WORDS) -> None:
    parts = [part for part in parts if part[1]]
    names = names_of(found[0].hit for _, found in parts)
    for headings, found in parts[:_DOCUMENTS]:
        page.heading(": ".join((names[document_of(found[0].hit)], *headings[-1:])), names_source=True)
        page.passage(found, min(words, MOST_WORDS // len(parts[:_DOCUMENTS])), under=headings)
    if others := list(names.values())[_DOCUMENTS:]:
        page.remark("also_in", names=page.listed(others))


def _under(corpus: Corpus, document: Hit, fits: Callable[[Sequence[str]], object]) -> list[Part]:
    """The outermost section whose headings fit, with those under it."""
    hits = chunks(corpus, document)
    for depth in range(1, max(len(headings_of(hit)) for hit in hits) + 1):
        for section in sections(hits, depth):
            if len(headings := headings_of(section[0])[:depth]) == depth and fits(headings):
                return [(headings, blocks(corpus, section))]
    return []


def _titled(corpus: Corpus, document: Hit, terms: Sequence[str], exactly: bool) -> list[Part]:
    """The section with these terms for its heading, or failing that and unless `exactly`, among its heading's."""
    wanted = beyond_names(terms, [document], corpus)

    def is_called(headings: Sequence[str]) -> bool:
        titles = (set(content_terms(each)) for each in _SIGNATURE.sub("", unnumbered(headings[-1])).split(","))
        return any(
            title and (wanted <= title <= set(terms) or title - {*content_terms(document.title)} == wanted)
            for title in titles
        )

    def has_them(headings: Sequence[str]) -> bool:
        return wanted <= set(content_terms(headings[-1]))

    if not wanted:
        return []
    return _under(corpus, document, is_called) or ([] if exactly else _under(corpus, document, has_them))


def _defined(corpus: Corpus, hits: Sequence[Hit], terms: Sequence[str]) -> list[Part]:
    """The first paragraph of a document's chunks that defines what these terms name, with the list under it."""
    wanted = beyond_names(terms, hits[:1], corpus)

    def defines(text: str) -> bool:
        defined = (set(content_terms(found[found.lastindex or 0])) for found in cue("defining").finditer(text))
        return any(each and wanted <= each <= set(terms) for each in defined)

    holding = (hit for hit in hits if wanted and hit.kind == "prose" and defines(hit.text))
    return list(islice((part for hit in holding for part in _paragraphs(corpus, hit, lambda b: defines(b.text))), 1))


def _numbered(corpus: Corpus, document: Hit, asked: re.Match[str]) -> list[Part]:
    """A section by its number. Where none has a heading, it is a paragraph that opens with the number."""
    unit, number = _number(asked)

    def is_it(line: str, units: Sequence[str]) -> bool:
        found = cue("section_number").match(line) or cue("bare_number").match(line)
        return bool(found and _number(found) in [(each, number) for each in units])

    # People say "section" of whatever has a number, but "Appendix 2" is not "2. Terms".
    same = [unit] if shows("back_matter", unit) else [unit, "", *(_ANY_UNIT if unit in _ANY_UNIT else ())]
    exact = _under(corpus, document, lambda above: is_it(above[-1], [unit]))
    if found := exact or _under(corpus, document, lambda above: is_it(above[-1], same)):
        return found
    for hit in chunks(corpus, document):
        lines = (line.strip() for line in hit.text.split("\n") if not _FOOTNOTE.match(line))
        if hit.kind == "prose" and any(is_it(line, same) for line in lines):
            outermost = _paragraphs(corpus, hit, lambda b: not b.parent and is_it(f"{b.marker} {b.text}".strip(), same))
            if found := list(outermost):
                return found
    return []


def _paragraphs(corpus: Corpus, hit: Hit, fits: Callable[[Block], bool]) -> Iterator[Part]:
    found = blocks(corpus, section_around(corpus, hit))
    for block in filter(fits, found):
        yield headings_of(hit), with_items(block, found)


def _number(found: re.Match[str]) -> tuple[str, str]:
    """The word for a section, if there is one, and its number in figures."""
    parts = found.groupdict()
    unit, number = parts.get("unit") or parts.get("after") or "", parts["number"] or parts["count"]
    return unit.lower(), number.lower() if number.isascii() else str(count_of(number))


def unnumbered(heading: str) -> str:
    found = cue("section_number").match(heading) or cue("bare_number").match(heading)
    return heading[found.end() if found else 0 :].strip(" .:：-–—、")
