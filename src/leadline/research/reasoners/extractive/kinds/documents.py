"""The documents that a request is about."""

from collections.abc import Iterable, Sequence

from leadline.core.records import Hit
from leadline.core.sources import path_words
from leadline.core.text.words import content_terms
from leadline.research.reasoners.extractive.contents import one_of_each
from leadline.research.reasoners.extractive.cues import CALLED
from leadline.research.state import ResearchState
from leadline.retrieval.corpus import Corpus
from leadline.retrieval.selecting.documents import named

NAMESAKES = 300
"""How many passages to look through for documents by the words of their titles."""


def meant(state: ResearchState, text: str) -> list[Hit]:
    """A passage of each document that these words name. Plain words, such as "the lease", may be all of its title."""
    corpus, terms = state.corpus, _telling(content_terms(text))
    if strengths := named(text, corpus).sources:
        every = corpus.first_passages(strengths)
        best = [hit for hit in every if strengths[hit.source] == 1]
        # One that accounts for every word beats one that does not, as "Charter 2.1" beats the latest charter.
        exact = [hit for hit in every if not beyond_names(terms, [hit], corpus)]
        return [hit for hit in best if hit in exact] or exact or best
    found = one_of_each(corpus.matching(text, NAMESAKES)) if terms else []
    return [hit for hit in found if terms <= set(content_terms(f"{hit.title} {path_words(hit.source)[0]}"))]


def beyond_names(terms: Iterable[str], documents: Iterable[Hit], corpus: Corpus) -> set[str]:
    """The terms that do more than name these documents."""
    return _telling(terms).difference(*(content_terms(corpus.label(hit)) for hit in documents))


def of_sides(state: ResearchState, names: Sequence[str], shared: str) -> list[Hit]:
    """The document that each side names, perhaps with words that the sides share. Empty unless each has its own."""
    for suffix in dict.fromkeys(("", shared)):
        found = [meant(state, f"{name} {suffix}".strip()) for name in names]
        documents = one_of_each(hits[0] for hits in found if len(hits) == 1)
        if len(documents) == len(names):
            return documents
    return []


def _telling(terms: Iterable[str]) -> set[str]:
    """Without those that any document might be called by."""
    return set(terms).difference(content_terms(CALLED))
