"""A timeline: the sentences that date an event of the subject, in order of date."""

from collections import Counter
from collections.abc import Sequence

from leadline.core.text.names import searchable_names
from leadline.core.text.words import content_terms, family
from leadline.research.reasoners.extractive.contents import chunks, document_of, headings_of, one_of_each
from leadline.research.reasoners.extractive.cues import shows
from leadline.research.reasoners.extractive.kinds.documents import beyond_names, meant
from leadline.research.reasoners.extractive.page import Page, likeness
from leadline.research.reasoners.extractive.request import Request
from leadline.research.reasoners.extractive.subject import Subject
from leadline.research.state import ResearchState
from leadline.retrieval.answering.quotations import Quotation, date_in, years_in
from leadline.retrieval.corpus import Corpus
from leadline.retrieval.rank import log_odds

_DOCUMENTS = 3
_EVENTS = 24
_FEWEST_EVENTS = 2
_JUDGED = 120
"""How many sentences the ranker reads, to find those that tell of the subject in other words."""
# The constants below were set by reading reports.
_RELEVANT = 0.5
_MARGIN = -2.0
_SAME_EVENT = 0.4
_CROWDING = 0.8


def write(page: Page, state: ResearchState, asked: Request) -> None:
    worth = _events(state, asked)
    chosen: list[Quotation] = []
    years = Counter[int | None]()
    while worth and len(chosen) < _EVENTS:
        best = max(worth, key=lambda each: worth[each] * _CROWDING ** years[each.year])
        chosen.append(best)
        years[best.year] += 1
        worth = {each: value for each, value in worth.items() if not _is_same_event(each, best)}
    if len(chosen) >= _FEWEST_EVENTS:
        chosen.sort(key=lambda each: (each.year, date_in(each.text)[1:], each.position))
        page.bullets([(_when(each), _with_subject(each)) for each in chosen])
        page.remark("more_events" if worth else "dated_events", count=len(worth))


def _events(state: ResearchState, asked: Request) -> dict[Quotation, float]:
    """The dated sentences on the subject, each with how much it tells."""
    corpus, subject, found = state.corpus, Subject(state), state.evidence.best_first()
    documents = (meant(state, asked.subject) if asked.terms else corpus.first_passages(most=_DOCUMENTS))[:_DOCUMENTS]
    documents = one_of_each([*documents, *found[:1]] if documents else found)[:_DOCUMENTS]
    hits = {hit.id: hit for hit in [*found, *(each for hit in documents for each in chunks(corpus, hit))]}
    dated = [
        each
        for hit in hits.values()
        if hit.kind != "code" and not any(shows("apparatus", heading) for heading in hit.headings)
        for each in corpus.quotations(hit)
        if each.year and each.form != "fragment"
    ]
    # All of a document that is named for the subject is about it.
    devoted = {document_of(hit) for hit in documents if not beyond_names(asked.terms, [hit], corpus)}
    names, terms = set(content_terms(" ".join(searchable_names(asked.subject)))), set(map(family, asked.terms))
    sure = {each for each in dated if document_of(each.hit) in devoted or terms <= set(map(family, _told(each)))}
    if devoted:
        sure = {each for each in sure if document_of(each.hit) in devoted}
    elif sure:
        others = [each for each in dated if each not in sure and names <= each.placed_terms]
        others = sorted(others, key=lambda each: -max(likeness(each.terms, one.terms) for one in sure))[:_JUDGED]
        sure.update(_in_other_words(corpus, others, asked.subject))
    return {each: 1 + subject.telling(each) + _as_an_event(each) for each in dated if each in sure}


def _told(quotation: Quotation) -> frozenset[str]:
    """A heading is no sign: most of what stands under "First films and awards" is no award."""
    return quotation.terms.union(content_terms(quotation.hit.title))


def _in_other_words(corpus: Corpus, quotations: Sequence[Quotation], subject: str) -> list[Quotation]:
    """Those that the ranker finds relevant to the subject, and not far more relevant to its names alone."""
    chances = dict(zip(quotations, corpus.relevance(subject, [each.text for each in quotations]), strict=True))
    kept = [each for each in quotations if chances[each] >= _RELEVANT]
    if not (names := " ".join(searchable_names(subject))):
        return kept
    plain = corpus.relevance(names, [each.text for each in kept])
    return [q for q, chance in zip(kept, plain, strict=True) if log_odds(chances[q]) - log_odds(chance) >= _MARGIN]


def _as_an_event(quotation: Quotation) -> float:
    """A sentence is likelier to tell of one event if it has one date and that is exact, or the introduction has it."""
    exact, several = len(date_in(quotation.text)) > 1, len(set(years_in(quotation.text))) > 1
    return (
        0.3 * exact - 0.5 * several + 0.4 * (not headings_of(quotation.hit)) + 0.3 * shows("milestone", quotation.text)
    )


def _is_same_event(one: Quotation, other: Quotation) -> bool:
    alike = one.form != "row" and one.year == other.year and likeness(one.terms, other.terms) >= _SAME_EVENT
    return one is other or (alike and date_in(one.text)[1:2] in ([], date_in(other.text)[1:2]))


def _when(quotation: Quotation) -> str:
    decade = f"{quotation.year}s"
    return decade if decade in quotation.text else str(quotation.year)


def _with_subject(quotation: Quotation) -> list[Quotation]:
    """With the sentence that it leans on, unless that is an event of its own."""
    run = quotation.with_lead_in(most=1) or [quotation]
    return [quotation] if run[0].year else run
