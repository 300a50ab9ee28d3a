"""The report on a how or why question: the stretches of text that explain it, each in its own order."""

from collections.abc import Sequence
from itertools import groupby

from leadline.core.records import Hit
from leadline.research.reasoners.extractive.answers import Candidate, by_own_match, in_context
from leadline.research.reasoners.extractive.cues import shows
from leadline.research.reasoners.extractive.gaps import best_answer, note_gaps
from leadline.research.reasoners.extractive.links import mentions
from leadline.research.reasoners.extractive.page import Page, repeats
from leadline.research.reasoners.extractive.quotations import Quotation
from leadline.research.reasoners.extractive.reading import Reader
from leadline.research.relevance import coverage, setting

_PASSAGES = 5
_SENTENCES_PER_PASSAGE = 12
_WORDS = 170
# The four below were set by reading reports. An explanation runs on, so a sentence inherits from the one before it.
_CARRIED = 0.8
_SHARE_OF_BEST = 0.6
_LATER_PASSAGE = 0.9
_UNDER_THE_NAME = 0.3


def write_explanation(page: Page, hits: Sequence[Hit], reader: Reader) -> None:
    question, hits = reader.question, _nearest(hits, reader.question.names)
    ranked = reader.ranks(hits)
    pool = [each for hit in hits for each in _readable(hit, reader)]
    texts = [in_context(each) for each in pool]
    matches = (reader.relevance if ranked else reader.similarity)(question.text, texts)
    places = {hit.id: place for place, hit in enumerate(hits)}
    own: dict[Quotation, float] = {}
    for quotation, match in zip(pool, matches, strict=True):
        worth = (
            max(match, 0) + coverage(question.weights, quotation.placed_terms) + 0.1 * shows("cause", quotation.text)
        )
        worth += _UNDER_THE_NAME * (
            quotation.hit is hits[0] and any(name in quotation.outline for name in question.names)
        )
        own[quotation] = worth * _LATER_PASSAGE ** places[quotation.hit.id]
    judged = sorted(map(Candidate, pool, [[] for _ in pool], matches), key=lambda each: -own[each.quotation])
    if not best_answer(question, judged, ranked):
        return

    scores: dict[Quotation, float] = {}
    for quotation in pool:
        carried = scores.get(quotation.before, 0.0) if quotation.before else 0.0
        scores[quotation] = max(own[quotation], _CARRIED * carried + 0.15 * own[quotation])
    # Neighbouring text on the same matter may be about something other than what the question names.
    named = {each: score for each, score in scores.items() if _is_on(each, question.names)}
    _set_down(page, _choose(named or scores))
    note_gaps(page, question, hits)


def _nearest(hits: Sequence[Hit], names: Sequence[str]) -> list[Hit]:
    """The passages that match best by themselves, those that hold one of these names first."""
    ranked = by_own_match(hits)
    named = [hit for hit in ranked if any(mentions(f"{setting(hit)} {hit.text}", name) for name in names)]
    # An outline explains an item right under it, in words that need not repeat the question's.
    listed = [hit for hit in named if any(f"- {name}\n".casefold() in hit.text.casefold() for name in names)]
    return list({hit.id: hit for hit in (*listed[:1], *named, *ranked)}.values())[:_PASSAGES]


def _readable(hit: Hit, reader: Reader) -> list[Quotation]:
    every = reader.quotations(hit)
    whole = [each for each in every if each.form != "fragment"] or every
    kept = sorted(whole, key=lambda each: -coverage(reader.question.weights, each.terms))[:_SENTENCES_PER_PASSAGE]
    return [each for each in whole if each in kept]


def _is_on(quotation: Quotation, names: Sequence[str]) -> bool:
    """Whether one of these names is above a quotation, in it, or earlier in its paragraph."""
    text, earlier = " ".join((setting(quotation.hit), *quotation.outline, quotation.text)), quotation.before
    return any(mentions(text, name) for name in names) or bool(earlier and _is_on(earlier, names))


def _choose(scores: dict[Quotation, float]) -> list[Quotation]:
    chosen: list[Quotation] = []
    floor = _SHARE_OF_BEST * max(scores.values())
    for quotation in sorted(scores, key=lambda each: -scores[each]):
        run = [each for each in quotation.with_lead_in() or [quotation] if each not in chosen]
        fits = not chosen or sum(each.words for each in (*chosen, *run)) <= _WORDS
        if scores[quotation] >= floor and fits and not any(repeats(quotation, other) for other in chosen):
            chosen += run
    return chosen


def _set_down(page: Page, chosen: Sequence[Quotation]) -> None:
    """A paragraph or a list for each section of a document, the best first."""
    sections: dict[object, list[Quotation]] = {}
    for quotation in chosen:
        hit = quotation.hit
        sections.setdefault((hit.source, hit.document_id, hit.headings), []).append(quotation)
    for section in sections.values():
        section.sort(key=lambda each: each.position)
        for listed, group in groupby(section, key=lambda each: each.form != "sentence" or bool(each.outline)):
            run = list(group)
            if listed:
                page.outline(run)
            else:
                page.paragraph(run, run[0].topic if run[0].leans else "")
