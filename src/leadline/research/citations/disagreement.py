"""Noticing that two documents answer a question in ways that cannot both be true.

The report quotes both documents with their dates, and warns with the code `sources_disagree`. Any short answer is then
only a possibility. Only passages that answer the question itself are compared. Words pick the suspects and the
entailment model decides, so a question whose sources agree never loads it.
"""

from pathlib import PurePath
from typing import NamedTuple

from leadline.core.answers import Answer
from leadline.core.errors import ModelError
from leadline.core.records import Hit
from leadline.core.text.language import language
from leadline.core.text.names import mentions
from leadline.core.text.words import negations
from leadline.research.citations.figures import missing_figures
from leadline.research.citations.support import CONTRADICTS
from leadline.research.state import ResearchState
from leadline.retrieval.answering.question import Question, analyse
from leadline.retrieval.answering.quotations import Quotation
from leadline.retrieval.relevance import coverage, setting

_ANSWERS = 0.5
"""Each side must be likelier than not to answer the question."""
_AS_MUCH = 0.75
_SURELY_ANSWERS = 0.85
"""Each side must have about as much of the question as the other, unless both are this likely to answer it."""
_SHORT_ANSWER_WORDS = 6
"""Longer answers differ in their wording even when they agree."""
_ALIKE = 0.6
"""Two sentences that share this much of the shorter one's terms speak of the same thing."""
_SWAPPED_TERMS = 2
_DISPUTED = 0.5


class _Side(NamedTuple):
    quotation: Quotation
    answer: str


def disagreement(state: ResearchState) -> list[tuple[str, Quotation]]:
    """The sentence that answers best and those of other documents that contradict it, each with whose it is and its
    date. It is empty if the sources agree, and it blocks.
    """
    hits = [hit for hit in state.evidence.of(0) if hit.signals.get("answer", 0) >= _ANSWERS and hit.spans]
    confidences = {each.hit: each.confidence for each in reversed(state.evidence.answers(0))}
    best: dict[tuple[str, str], Hit] = {}
    for hit in sorted(hits, key=lambda hit: -hit.signals["answer"] - confidences.get(hit.id, 0)):
        best.setdefault((hit.source, hit.document_id), hit)
    sides = [side for hit in best.values() if len(best) > 1 and (side := _side(hit, state))]
    if len(sides) < 2:
        return []
    question, (first, *others) = analyse(state.question, state.corpus), sides
    rivals = [
        other.quotation
        for other in others
        if _same_subject(first.quotation, other.quotation, question)
        and _same_occasion(first, other)
        and _differ(first, other)
        and _contradict(first.quotation.text, other.quotation.text, state)
    ]
    if not rivals:
        return []
    state.warn("The sources disagree, and the report gives each side.", "sources_disagree")
    return _labelled([first.quotation, *rivals])


def disputed(answer: Answer | None) -> Answer | None:
    """One side's answer is no more than a possibility."""
    return answer and answer.replace(confidence=min(answer.confidence, _DISPUTED))


def _side(hit: Hit, state: ResearchState) -> _Side | None:
    found = next((each for each in state.evidence.answers(0) if each.hit == hit.id), None)
    at = (found or max(hit.spans, key=lambda span: span.score)).start - (hit.start or 0)
    quotation = next((each for each in state.corpus.quotations(hit) if at < each.end), None)
    short = found.text if found and len(found.text.split()) <= _SHORT_ANSWER_WORDS else ""
    return _Side(quotation, short) if quotation and quotation.form != "fragment" else None


def _same_subject(one: Quotation, other: Quotation, question: Question) -> bool:
    """The model takes two ships' different lengths for a contradiction, so it is not left to judge this."""
    placed = [f"{setting(each.hit)} {each.text}" for each in (one, other)]
    named = all(mentions(text, name) for text in placed for name in question.names)
    asked = [coverage(question.asked, each.placed_terms) for each in (one, other)]
    dated = all(question.figures <= each.placed_terms for each in (one, other))
    sure = all(each.hit.signals["answer"] >= _SURELY_ANSWERS for each in (one, other))
    return named and dated and (sure or min(asked) >= _AS_MUCH * max(asked) > 0)


def _same_occasion(one: _Side, other: _Side) -> bool:
    """Sentences that each have a figure of their own besides the answer are about different days, years or items."""
    first, second = one.quotation.text, other.quotation.text
    if one.answer and other.answer:
        first, second, disputed_figures = first.replace(one.answer, " "), second.replace(other.answer, " "), 0
    else:
        disputed_figures = 1
    return min(len(missing_figures(first, second)), len(missing_figures(second, first))) <= disputed_figures


def _differ(one: _Side, other: _Side) -> bool:
    first, second = one.quotation, other.quotation
    denies = bool(negations(first.text)) != bool(negations(second.text))
    if one.answer and other.answer:
        return denies or not (_says(first.text, other.answer) or _says(second.text, one.answer))
    if len(first.terms & second.terms) < _ALIKE * min(len(first.terms), len(second.terms)):
        return False
    figures = missing_figures(first.text, second.text) and missing_figures(second.text, first.text)
    swapped = all(0 < len(own) <= _SWAPPED_TERMS for own in (first.terms - second.terms, second.terms - first.terms))
    return denies or bool(figures) or swapped


def _says(sentence: str, answer: str) -> bool:
    has_figures = bool(missing_figures(answer, ""))
    return mentions(sentence, answer) or (has_figures and not missing_figures(answer, sentence))


def _contradict(one: str, other: str, state: ResearchState) -> bool:
    try:
        model = state.services.models.entailer(language(one), language(other))
    except ModelError as error:
        state.warn(f"Two sources may disagree, which could not be checked. {error}", "unchecked_claims")
        return False
    return any(model.infer(*pair).contradiction >= CONTRADICTS for pair in ((one, other), (other, one)))


def _labelled(sides: list[Quotation]) -> list[tuple[str, Quotation]]:
    """Editions of one document share a title, and are told apart by their files' names."""
    titles = [each.hit.title for each in sides]
    labelled = []
    for side in sides:
        hit = side.hit
        name = hit.title if hit.title and titles.count(hit.title) == 1 else PurePath(hit.source).name or hit.id
        labelled.append((f"{name} ({date})" if (date := hit.metadata.get("date")) else name, side))
    return labelled
