"""Hits that can match a question in every other way, and still cannot answer it.

They are too rare among labelled questions for fitted weights to learn, and too harmful to leave to chance.
"""

import re

from leadline.core.text.language import language
from leadline.core.text.words import content_terms, family
from leadline.retrieval.answering.cues import shows
from leadline.retrieval.answering.features import Judged, alike
from leadline.retrieval.answering.question import Question
from leadline.retrieval.answering.reading import Reading
from leadline.retrieval.corpus import Corpus
from leadline.retrieval.rank import labelled

_YEAR = re.compile(r"(?<![\d,.])(?:1[5-9]|20)\d\d(?!\d)")


def is_near_miss(question: Question, judged: Judged, corpus: Corpus) -> bool:
    reading = judged.reading
    if language(reading.hit.text) != question.language:  # Across languages, words prove nothing.
        return False
    return _is_about_another(question, reading, corpus) or _tells_something_else(question, judged)


def _is_about_another(question: Question, reading: Reading, corpus: Corpus) -> bool:
    """Whether one of the question's names is nowhere near the hit, or the hit has years and none of the question's.

    A document's opening counts as near, since a company's report need not repeat the company's name.
    """
    near = f"{reading.text} {reading.hit.context} {labelled(reading.partner) if reading.partner else ''}"
    lacking = [name for name in question.names if not _YEAR.search(name) and _lacks(near, name)]
    wanted, given = set(_YEAR.findall(question.text)), set(_YEAR.findall(near))
    other_years = bool(wanted and given and wanted.isdisjoint(given)) and not shows("span_of_time", question.text)
    if not (lacking or other_years):
        return False
    opening = corpus.opening(reading.hit)
    return any(_lacks(opening, name) for name in lacking) or (other_years and wanted.isdisjoint(_YEAR.findall(opening)))


def _tells_something_else(question: Question, judged: Judged) -> bool:
    """Whether it lacks the word that a factual question on a name turns on.

    A ranker is as pleased with where someone was born as with where they died. A reader may know better, since an
    answer need not repeat the question's words, but not of a hit that only another's sentence ties to the name.
    """
    reading, factual = judged.reading, question.wants in ("date", "number", "name") and bool(question.names)
    held = alike(question, reading.terms.union(reading.bridge.placed_terms if reading.bridge else ()))
    borrowed = question.asked.keys().isdisjoint(held) and any(_lacks(reading.own, name) for name in question.names)
    return factual and not question.focus <= held and (judged.margin < 0 or borrowed)


def _lacks(text: str, name: str) -> bool:
    terms = {family(term) for term in content_terms(name)}
    return bool(terms) and terms.isdisjoint(map(family, content_terms(text))) and name not in text
