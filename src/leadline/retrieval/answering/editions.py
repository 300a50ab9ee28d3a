"""Editions that say the same thing but for a figure are no rivals, though the fitted weights take them to be."""

from collections.abc import Sequence

from leadline.retrieval.answering.question import Question
from leadline.retrieval.answering.quotations import Quotation
from leadline.retrieval.corpus import Corpus
from leadline.retrieval.selecting.labels import Labelled

Chances = dict[Quotation, tuple[float, ...]]
"""For each sentence of a hit, the chances that the hit, the sentence and its span answer."""


def pooled(hits: Sequence[Chances], question: Question, corpus: Corpus) -> list[Chances]:
    """A sentence gets the chances of its counterpart in another edition, if that is the likeliest of its own hit."""
    likeliest = list(map(_likeliest, hits))

    def best(sentence: Quotation, own: tuple[float, ...]) -> tuple[float, ...]:
        return max([own, *(theirs for other, theirs in likeliest if _revises(sentence, other, question, corpus))])

    return [{sentence: best(sentence, own) for sentence, own in hit.items()} for hit in hits]


def _likeliest(hit: Chances) -> tuple[Quotation, tuple[float, ...]]:
    """With the chance of the hit as a whole, which is the highest that any of its sentences gives it."""
    sentence = max(hit, key=lambda each: hit[each][1])
    return sentence, (max(each[0] for each in hit.values()), *hit[sentence][1:])


def _revises(one: Quotation, other: Quotation, question: Question, corpus: Corpus) -> bool:
    """Whether they differ only in figures, and the question does not ask for one of the other's."""
    return (
        not any(term.isalpha() for term in one.terms ^ other.terms)
        and question.weights.keys().isdisjoint(other.terms - one.terms)
        and Labelled(one.hit, corpus).is_edition_of(Labelled(other.hit, corpus))
    )
