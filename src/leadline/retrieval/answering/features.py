"""The signs that a sentence, and the words that the reader points at in it, answer a question."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from leadline.core.text.language import language
from leadline.core.text.names import name_key, names
from leadline.core.text.words import content_terms, family
from leadline.models.base import Extract
from leadline.retrieval.answering.cues import shows
from leadline.retrieval.answering.question import PATTERNED, Question
from leadline.retrieval.answering.quotations import Quotation
from leadline.retrieval.answering.reading import Found, Reading
from leadline.retrieval.relevance import coverage

_NO_SPAN = Extract(0, 0, -15.0, 0.0)


@dataclass(frozen=True)
class Judged:
    """The ranker's log-odds for a hit, for its labels alone and for its likeliest sentences, and the reader's spans."""

    reading: Reading
    rank: float
    label_rank: float
    sentences: dict[Quotation, float]
    spans: dict[Quotation, tuple[Found, Extract]]
    points_away: bool
    """Whether the reader's best span lies in the bridge, which is another hit's sentence."""

    @property
    def likeliest(self) -> Quotation:
        return max(self.sentences, key=self.sentences.__getitem__)

    @property
    def margin(self) -> float:
        return max((extract.margin for _, extract in self.spans.values()), default=_NO_SPAN.margin)


class Asked(NamedTuple):
    length: float
    reason: bool
    typed: bool
    arithmetic: bool
    several: bool
    absent: float


class InPassage(NamedTuple):
    """Log-odds are divided by 10, so that every sign is of about the same size."""

    rank: float
    label_rank: float
    """A passage that scores little more than its title is only on the subject."""
    rank_behind: float
    margin: float
    margin_behind: float
    best_sentence: float
    place: float
    follow: float
    dense: float
    coverage: float
    asked_coverage: float
    focus_lacking: bool
    rarest_lacking: float
    names_lacking: float
    names_met: bool
    figures_lacking: bool
    title_asked: float
    bridged: float
    points_away: bool
    paired: bool
    pair_adds: float
    table: bool
    paged: bool
    """A long document has many passages on one subject, so `follow` and `place` say less of each."""
    located: bool
    foreign: bool


class InSentence(NamedTuple):
    sentence_rank: float
    sentence_behind: float
    sentence_coverage: float
    sentence_asked_coverage: float
    own_coverage: float
    coverage_behind: float
    word_pairs: float
    sentence_names_lacking: float
    sentence_figures_lacking: bool
    other_name: bool
    opens: bool
    fragment: bool
    type_lacking: bool


class InSpan(NamedTuple):
    span_margin: float
    span_behind: float
    share: float
    span_length: float
    echo: float
    wrong_type: bool
    agreed: bool
    label: bool
    cell: float
    cell_margin: float


FEATURES = (*Asked._fields, *InPassage._fields, *InSentence._fields, *InSpan._fields)


def rows(question: Question, judged: Sequence[Judged]) -> list[tuple[float, ...]]:
    """A row of `FEATURES` for each judged sentence, in order."""
    asked = _asked(question)
    return [
        (*asked, *passage, *_sentence(question, each, quotation), *_span(question, each, quotation, judged))
        for place, each in enumerate(judged)
        for passage in [_passage(question, each, place, judged)]
        for quotation in each.sentences
    ]


def _asked(question: Question) -> Asked:
    return Asked(
        length=math.log1p(len(question.weights)) - 1.5,
        reason=question.wants == "reason",
        typed=question.wants in (*PATTERNED, "name"),
        arithmetic=shows("arithmetic", question.text),
        several=shows("several", question.text),
        absent=coverage(question.weights, question.absent),
    )


def _passage(question: Question, own: Judged, place: int, judged: Sequence[Judged]) -> InPassage:
    hit, bridge = own.reading.hit, own.reading.bridge
    partner = own.reading.partner
    beside = frozenset(content_terms(f"{partner.title} {partner.text}") if partner else ())
    foreign = language(hit.text) != question.language
    held = alike(question, own.reading.terms | (bridge.placed_terms if bridge else set()))
    lacking = [weight for term, weight in question.weights.items() if term not in held]
    titles = [set(content_terms(each.title)) for each in (hit, bridge.hit if bridge else hit)]
    names_lacking = _names_lacking(question, held, foreign)
    parent = (at for at, each in enumerate(judged) if bridge and hit.via and each.reading.hit.id == hit.via.hit)
    return InPassage(
        rank=own.rank / 10,
        label_rank=own.label_rank / 10,
        rank_behind=(max(each.rank for each in judged) - own.rank) / 10,
        margin=own.margin / 10,
        margin_behind=(max(each.margin for each in judged) - own.margin) / 10,
        best_sentence=max(own.sentences.values()) / 10,
        place=1 / (1 + min([place, *parent])),
        follow=hit.signals.get("follow", 0.5),
        dense=hit.signals.get("dense", 0.4),
        coverage=coverage(question.weights, held),
        asked_coverage=1 - coverage(question.asked, question.asked.keys() - held),
        focus_lacking=not (foreign or question.focus <= held),
        rarest_lacking=max(lacking, default=0.0) / max(question.weights.values(), default=1.0),
        names_lacking=names_lacking,
        names_met=bool(question.names) and not names_lacking,
        figures_lacking=not question.figures <= held,
        title_asked=max(len(title & question.weights.keys()) / (len(title) or 1) for title in titles),
        bridged=coverage(question.weights, held - alike(question, own.reading.terms)),
        points_away=own.points_away,
        paired=bool(partner),
        pair_adds=coverage(question.weights, alike(question, beside) - held),
        table=hit.kind == "table",
        paged=hit.page is not None,
        located="located" in hit.signals,
        foreign=foreign,
    )


def _sentence(question: Question, own: Judged, quotation: Quotation) -> InSentence:
    bridge = own.reading.bridge
    held = alike(question, quotation.placed_terms | (bridge.placed_terms if bridge else set()))
    names_lacking = _names_lacking(question, held, language(quotation.text) != question.language)
    pairs = _pairs(question.text)
    return InSentence(
        sentence_rank=own.sentences[quotation] / 10,
        sentence_behind=(max(own.sentences.values()) - own.sentences[quotation]) / 10,
        sentence_coverage=coverage(question.weights, held),
        sentence_asked_coverage=1 - coverage(question.asked, question.asked.keys() - held),
        own_coverage=coverage(question.weights, alike(question, quotation.terms)),
        coverage_behind=max(coverage(question.weights, each.terms) for each in own.sentences)
        - coverage(question.weights, quotation.terms),
        word_pairs=len(pairs & _pairs(quotation.text)) / (len(pairs) + 1),
        sentence_names_lacking=names_lacking,
        sentence_figures_lacking=not question.figures <= held,
        other_name=bool(names_lacking and names(quotation.text)),
        opens=quotation is own.reading.quotations[0],
        fragment=quotation.form == "fragment",
        type_lacking=not question.is_met_by(quotation.text, question.wants),
    )


def _span(question: Question, own: Judged, quotation: Quotation, judged: Sequence[Judged]) -> InSpan:
    found, extract = own.spans.get(quotation) or (Found("", quotation), _NO_SPAN)
    terms = content_terms(found.text)
    others = (span for each in judged if each is not own for span in each.spans.values())
    return InSpan(
        span_margin=extract.margin / 10,
        span_behind=(max(each.margin for each in judged) - extract.margin) / 10,
        share=extract.share,
        span_length=math.log1p(len(terms)) / 2,
        echo=sum(term in question.weights for term in terms) / len(terms) if terms else 0.0,
        wrong_type=bool(found.text) and not question.is_met_by(found.text, question.wants),
        agreed=any(read.margin > 0 and name_key(other.text) == name_key(found.text) for other, read in others),
        label=found.quotation is None,
        cell=extract.share if found.is_cell else 0.0,
        cell_margin=extract.margin / 10 if found.is_cell else 0.0,
    )


def alike(question: Question, terms: frozenset[str]) -> frozenset[str]:
    """The question's terms that these match, as "invented" does "inventor"."""
    families = {family(term) for term in terms if term.isalpha()}
    # A sentence's terms have every pair of Chinese characters, and a long word is known by its first pair.
    return frozenset(
        term
        for term in question.weights
        if term in terms or family(term) in families or (not term.isascii() and term[:2] in terms)
    )


def _names_lacking(question: Question, held: frozenset[str], foreign: bool) -> float:
    """How much is lacking of the name that is least there. Another language may spell any name otherwise."""
    spelled = ({term: question.weights.get(term, 0.0) for term in content_terms(name)} for name in question.names)
    return 0.0 if foreign else max((1 - coverage(each, held) for each in spelled if any(each.values())), default=0.0)


def _pairs(text: str) -> set[tuple[str, str]]:
    return set(pairwise(content_terms(text)))
