"""The parts of a document that a question points at: a page, a numbered table or section, or a heading."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from leadline.core.records import Hit
from leadline.core.text.words import content_terms, fold
from leadline.retrieval.corpus import Corpus
from leadline.retrieval.relevance import coverage
from leadline.retrieval.selecting.synonyms import synonyms

_CARDINALS = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen twenty"
)
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth"
_NUMBERS = {word: at for words in (_CARDINALS, _ORDINALS) for at, word in enumerate(words.split(), 1)}
_NUMBERS |= {"cover": 1, "title": 1, "front": 1, "last": -1, "final": -1, "封面": 1, "首页": 1}
_WORD = "|".join(_NUMBERS)
_PAGE = re.compile(
    rf"\b(?:page|slide|p\.) ?(\d+|{_WORD})\b|第(\d+)页|(封面|首页)"
    rf"|\bthe (\d+(?=st|nd|rd|th)|{_WORD})\w* (?:cover )?(?:page|slide)\b"
)
_NUMBERED = re.compile(
    r"\b(table|figure|section|chapter|appendix|annex|article|clause|item|note|exhibit|part|schedule) "
    r"(\d+[a-z]?(?:\.\d+)*|[ivx]+|[b-z]|a(?! \w))\b(?!\.\d)|([表图]) ?(\d+)"
)
_OF_HEADING = 0.7
"""Words of a question name a heading if they have this share of it, by IDF."""

Place = Sequence[Hit]


def pages(question: str, last: int) -> set[int]:
    """The pages that a question names, in a document whose last is `last`."""
    words = (found[found.lastindex or 0] for found in _PAGE.finditer(fold(question)))
    return {last if (page := _NUMBERS.get(word) or int(word)) == -1 else page for word in words}


def places(question: str, hit: Hit, corpus: Corpus) -> Iterator[Place]:
    """Those in a hit's document, each as its passages. A page or a number is more exact than a heading's words."""
    passages = [each for each in corpus.chunks(hit.collection, hit.source, hit.document_id) if each.kind != "debris"]
    exact = [*_on_pages(question, passages), *_numbered(question, passages)]
    yield from exact or _headed([question, *synonyms(question)], passages, corpus)


def _on_pages(question: str, passages: Sequence[Hit]) -> Iterator[Place]:
    for page in sorted(pages(question, max((each.page or 0 for each in passages), default=0))):
        if found := [each for each in passages if each.page == page]:
            yield found


def _numbered(question: str, passages: Sequence[Hit]) -> Iterator[Place]:
    """A section is known by its heading, which may have the number alone, and a table or a figure by its caption."""
    for found in _NUMBERED.finditer(fold(question)):
        word, number = map(re.escape, filter(None, found.groups()))
        label = rf"\W*{word} ?{number}\b(?!\.\d)"
        bare = rf"|{number}\.? " * (word in ("section", "chapter", "clause", "article"))
        heading, caption = re.compile(label + bare), re.compile(rf"(?m)^{label}(?:[:.]|$)")
        if place := [
            each
            for each in passages
            if any(heading.match(fold(line)) for line in (*each.headings, *each.context.split("\n")[:1]))
            or caption.search(fold(each.text))
        ]:
            yield place


def _headed(phrases: Sequence[str], passages: Sequence[Hit], corpus: Corpus) -> Iterator[Place]:
    """For each run of two or more words that names headings, the sections under those headings."""
    sections: dict[frozenset[str], list[Hit]] = {}
    for heading, group in groupby(passages, key=lambda each: each.headings[-1:]):
        sections.setdefault(_heading_terms("".join(heading)), []).extend(group)
    weights, _ = corpus.weights(term for own in sections for term in own)
    for asked in map(content_terms, phrases):
        at = 0
        while at < len(asked):
            sizes = {own: _run(asked[at:], own) for own in sections}
            named = [
                own
                for own, size in sizes.items()
                if size > 1 and coverage({term: weights[term] for term in own}, asked[at : at + size]) >= _OF_HEADING
            ]
            longest = max((sizes[own] for own in named), default=1)
            if named:
                yield [each for own in named if sizes[own] == longest for each in sections[own]]
            at += longest


def _heading_terms(heading: str) -> frozenset[str]:
    return frozenset(term for term in content_terms(re.sub(r"\(.*?\)", "", heading)) if not term[0].isdigit())


def _run(terms: Sequence[str], among: frozenset[str]) -> int:
    """How many of the first terms are among these, each once."""
    return next((at for at, term in enumerate(terms) if term not in among or term in terms[:at]), len(terms))
