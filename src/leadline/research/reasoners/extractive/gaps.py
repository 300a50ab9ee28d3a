"""Whether the best sentences answer at all, and what the documents leave out."""

import re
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
_RANK_SURE = 0.5
_RANK_LIKELY = 0.02
_COVERAGE_SURE = 0.8
_COVERAGE_LIKELY = 0.5
_COSINE_SURE = 0.7
_FOREIGN_COSINE = 0.42


def answered(question: Question, found: Sequence[Candidate], ranked: bool) -> bool:
    """Whether one of the likeliest sentences is about what was asked, and not only about its subject."""
    return any(_fits(question, each, ranked) for each in found[:_CONSIDERED])


def _fits(question: Question, candidate: Candidate, ranked: bool) -> bool:
    hit = candidate.quotation.hit
    match = max(candidate.direct, candidate.onward)
    if "pinned" in hit.signals:
        return True
    covered = coverage(question.weights, candidate.chain_terms.union(content_terms(hit.text)))
    if language(hit.text) != question.language and match >= _FOREIGN_COSINE:
        return True
    if not ranked:
        return covered >= _COVERAGE_LIKELY or match >= _COSINE_SURE
    return match >= _RANK_SURE or covered >= _COVERAGE_SURE or (match >= _RANK_LIKELY and covered >= _COVERAGE_LIKELY)


def unknown_names(question: Question) -> list[str]:
    """The question's names that have a word which no document in scope holds."""
    return [name for name in question.names if question.absent.intersection(content_terms(name))]


def note_gaps(page: Page, question: Question, hits: Sequence[Hit]) -> None:
    """Close a report by naming what was asked about and not found. Across languages, words prove nothing."""
    if any(language(hit.text) == question.language for hit in hits):
        seen = {term for hit in hits for term in content_terms(f"{setting(hit)} {hit.text}")}
        if missing := [name for name in question.names if not seen.intersection(content_terms(name))]:
            page.remark(phrase("not_found", question.text, words=listed(missing, question)))


def listed(words: Sequence[str], question: Question) -> str:
    return phrase("comma", question.text).join(phrase("quoted", question.text, text=word) for word in words)
