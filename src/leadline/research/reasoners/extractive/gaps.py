"""Whether the best sentences answer at all, and what the documents leave out."""

from collections.abc import Sequence

from leadline.records import Hit
from leadline.research.phrases import phrase
from leadline.research.reasoners.extractive.answers import Candidate
from leadline.research.reasoners.extractive.page import Page
from leadline.research.reasoners.extractive.question import Question
from leadline.research.relevance import coverage, setting
from leadline.text.language import language
from leadline.text.words import content_terms

_CONSIDERED = 3
# Pairs of a model's match and the share of the question's terms that the passages hold: the surer the one, the less is
# needed of the other. Set by reading the replies to questions that had answers, and to near misses that had none.
_RANKER_BARS = ((0.9, 0.0), (0.5, 0.45), (0.05, 0.7), (0.015, 0.85))
_EMBEDDER_BARS = ((0.8, 0.3), (0.55, 0.5), (0.0, 0.65))
_FOREIGN_COSINE = 0.42
_NAMED = 0.7


def answered(question: Question, found: Sequence[Candidate], ranked: bool) -> bool:
    """Whether one of the likeliest sentences is about what was asked, and not only near it."""
    return any(_fits(question, each, ranked) for each in found[:_CONSIDERED])


def _fits(question: Question, candidate: Candidate, ranked: bool) -> bool:
    hit, match = candidate.quotation.hit, max(candidate.direct, candidate.onward)
    if "pinned" in hit.signals:
        return True
    if language(hit.text) != question.language and not ranked and match >= _FOREIGN_COSINE:
        return not any(name.isascii() and question.absent.issuperset(content_terms(name)) for name in question.names)
    passages = (hit, *(link.bridge.hit for link in candidate.trail))
    held = candidate.chain_terms.union(*(content_terms(each.text) for each in passages))
    # A sentence can answer the very same question about someone else.
    of_names = [{term: question.weights.get(term, 1.0) for term in content_terms(name)} for name in question.names]
    if of_names and all(coverage(weights, held) < _NAMED for weights in of_names):
        return False
    covered = coverage(question.weights, held)
    return any(match >= sure and covered >= share for sure, share in (_RANKER_BARS if ranked else _EMBEDDER_BARS))


def note_gaps(page: Page, question: Question, hits: Sequence[Hit]) -> None:
    """Close a report by naming what was asked about and not found. Across languages, words prove nothing."""
    if any(language(hit.text) == question.language for hit in hits):
        seen = {term for hit in hits for term in content_terms(f"{setting(hit)} {hit.text}")}
        if missing := [name for name in question.names if not seen.intersection(content_terms(name))]:
            page.remark(phrase("not_found", question.text, words=_listed(missing, question)))


def _listed(words: Sequence[str], question: Question) -> str:
    return phrase("comma", question.text).join(phrase("quoted", question.text, text=word) for word in words)
