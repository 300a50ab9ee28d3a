"""The question and the passages as `follow` reads them: their terms, their names and what they are about."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from math import fsum
from typing import NamedTuple

from leadline.core.bm25 import idf
from leadline.core.records import Hit, Scope
from leadline.core.text.names import name_key, opening_keys, subject_keys, title_key
from leadline.core.text.words import content_words, normalize, spelling, stem, terms
from leadline.index.base import Searchable

READ_CHARS = 2000
"""How much of a question or a passage is read. Only a pasted page or a huge table row is longer."""
_HEAD_WORDS = 10


class Question:
    """A query's terms, each with its share of the query: the rarer a term, the larger."""

    def __init__(self, query: str, store: Searchable, scope: Scope) -> None:
        self.text = normalize(query[:READ_CHARS])
        self.spelled = f" {name_key(self.text)} "
        self.words = {stem(word): word for word in content_words(self.text)}
        holders, chunks = store.frequencies(self.words, scope)
        idfs = {term: idf(holders.get(term, 0), chunks) for term in self.words}
        total = sum(idfs.values())
        self.shares: Mapping[str, float] = {term: weight / total for term, weight in idfs.items()}

    def share(self, held: Iterable[str]) -> float:
        """How much of the question these terms, which must be its own and distinct, amount to."""
        return fsum(map(self.shares.__getitem__, held))

    def held_by(self, text: str) -> frozenset[str]:
        """The question's terms that a text holds."""
        return frozenset(self.shares.keys() & terms(text))

    def without(self, held: frozenset[str]) -> str:
        """The rest of the question, as a query."""
        return " ".join(word for term, word in self.words.items() if term not in held)


class Pooled(NamedTuple):
    """A hit, prepared for many comparisons with names. Names are compared by their keys."""

    hit: Hit
    held: frozenset[str]
    """The question's terms that it holds."""
    spelled: str
    """Its words, with a space at each end, so that `f" {key} " in spelled` finds a name."""
    above: str
    """Those of its title, headings and context alone."""
    head: frozenset[str]
    """The words of its title, of its own heading and of its opening."""
    labels: frozenset[str]
    """The names of its title and of its own heading."""
    subjects: frozenset[str]
    """Those, and every other name that it seems to be about."""
    own_name: str
    """The name by which another passage would most likely mention it."""

    @property
    def document(self) -> tuple[str, str, str]:
        return self.hit.collection, self.hit.source, self.hit.document_id


def read(hit: Hit, question: Question) -> Pooled:
    own_terms, *rest = _read(hit.title, hit.headings, hit.context, hit.text[:READ_CHARS])
    return Pooled._make((hit, frozenset(question.shares.keys() & own_terms), *rest))


@lru_cache(maxsize=512)  # the steps of one piece of research meet the same passages again and again
def _read(
    title: str, headings: tuple[str, ...], context: str, text: str
) -> tuple[list[str], str, str, frozenset[str], frozenset[str], frozenset[str], str]:
    """A passage's terms, and the fields of `Pooled` that do not depend on the question."""
    above = " ".join((title, *headings, context))
    words = spelling(text)
    labels = [key for key in map(title_key, (*headings[-1:], title)) if key]
    opening = opening_keys(text)
    return (
        terms(f"{above} {text}"),
        f" {' '.join(words)} {name_key(above)} ",
        f" {name_key(above)} ",
        frozenset(words[:_HEAD_WORDS]).union(*(key.split() for key in labels)),
        frozenset(labels),
        frozenset(subject_keys(title, headings[-1:], "")).union(opening),
        next(iter(labels + opening), ""),
    )
