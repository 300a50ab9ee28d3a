"""Holding the reader's words to the type of answer that a question wants. English only.

A reader gives the likeliest words even if none are of the right sort, and may stop short of a name's end.
"""

import re
from collections.abc import Sequence

from leadline.core.answers import Candidate
from leadline.core.records import Hit
from leadline.core.text.names import mentions, names
from leadline.core.text.words import content_terms, spelling
from leadline.research.reasoners.extractive.countries import country_words
from leadline.research.reasoners.extractive.cues import cue, shows
from leadline.retrieval.answering.features import alike
from leadline.retrieval.answering.question import Question
from leadline.retrieval.answering.quotations import years_in
from leadline.retrieval.relevance import coverage, setting

_THE_REST = 0.8
_DASH = re.compile(r"\s*[–—]\s*|\s+-\s*|(?<=\d{4})-\s*")


def fitting(candidates: Sequence[Candidate], hit: Hit, question: Question) -> Candidate | None:
    """The first of a hit's candidates that is of the wanted type, cut or extended to it."""
    own = (each for each in candidates if each.hit == hit.id)
    return next(filter(None, (_fitted(each, hit, question) if each.kind == "span" else each for each in own)), None)


def _fitted(candidate: Candidate, hit: Hit, question: Question) -> Candidate | None:
    text, origin = candidate.text, hit.start or 0
    before, after = hit.text[: candidate.start - origin], hit.text[candidate.end - origin :]
    if _is_a_guess(text, hit, question) or _is_one_of_several(text, after, question):
        return None
    if shows("wants_country", question.text):
        words = country_words(text)
        return _part(candidate, words[0].start(), words[-1].end()) if words else None
    if shows("wants_place", question.text):
        is_person = shows("born_as", before) or any(mentions(name, text) for name in question.names)
        is_adjective = shows("article", before) and [word[0] for word in country_words(text)] == [text]
        return None if is_person or is_adjective else candidate
    if question.wants == "date" and len(years_in(text)) == 2 and (dash := _DASH.search(text)):
        # The dates after a name are those of a birth and a death.
        if re.search(r"\b(born|birth)", question.text):
            return _part(candidate, 0, dash.start())
        if re.search(r"\bdie\b", question.text):
            return _part(candidate, dash.end(), len(text))
    if question.wants == "name" and names(text) and (style := cue("style").match(after)):
        return candidate.replace(text=text + style[0], end=candidate.end + style.end())
    return None if _is_an_echo(text, question) else candidate


def _is_a_guess(text: str, hit: Hit, question: Question) -> bool:
    """Asked "A or B?", a reader names whichever a passage is about. That counts only if it has the rest as well."""
    sides = [
        name
        for name in question.names
        if re.search(rf"{re.escape(name)}\W{{0,2}} or | or (the )?\W?{re.escape(name)}", question.text)
    ]
    named = question.focus.union(content_terms(" ".join(sides)))
    rest = {term: weight for term, weight in question.weights.items() if term not in named}
    held = alike(question, frozenset(content_terms(f"{setting(hit)} {hit.text}")))
    is_a_side = any(mentions(text, name) or mentions(name, text) for name in sides)
    return is_a_side and bool(rest) and coverage(rest, held) < _THE_REST


def _is_one_of_several(text: str, after: str, question: Question) -> bool:
    """Whether the question says how many things it wants, and the sentence goes on from one of them to another."""
    return shows("so_many", question.text) and not shows("several_things", text) and shows("goes_on", after)


def _is_an_echo(text: str, question: Question) -> bool:
    """Whether it only repeats the question's words, or one of its names with a middle name."""
    words = spelling(text)
    ends = ([*each[:1], *each[-1:]] for each in map(spelling, question.names) if 1 < len(each) <= len(words) <= 3)
    repeats = mentions(question.text, text) or ([*words[:1], *words[-1:]] in ends and names(text) == [text])
    return repeats and not shows("may_echo", question.text)


def _part(candidate: Candidate, start: int, end: int) -> Candidate:
    return candidate.replace(text=candidate.text[start:end], start=candidate.start + start, end=candidate.start + end)
