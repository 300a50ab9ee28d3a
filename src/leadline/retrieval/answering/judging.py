"""Having the ranker and the reader go through the best hits."""

from collections.abc import Sequence

from leadline.core.records import Hit
from leadline.core.text.language import language
from leadline.core.text.words import fold
from leadline.models.base import Extract, Ranker, Reader
from leadline.retrieval.answering.cells import look_up
from leadline.retrieval.answering.features import Judged
from leadline.retrieval.answering.question import Question
from leadline.retrieval.answering.quotations import Quotation, is_in_words
from leadline.retrieval.answering.reading import Found, Reading, in_context
from leadline.retrieval.corpus import Corpus
from leadline.retrieval.rank import labelled, log_odds
from leadline.retrieval.relevance import coverage

SENTENCES = 5
"""How many of a hit's sentences the ranker reads, besides those that the reader points at."""
_LED = 8
_SKIMMED = 12
_FAR_BEHIND = 7.0
"""In the ranker's log-odds. Such a hit is not worth the reader's time, unless `follow` thinks that it may be needed."""


def shortlist(question: Question, hits: Sequence[Hit], top: int, corpus: Corpus) -> list[Hit]:
    """The first hits, with places kept for those that the ranker liked best, or else that a name led to.

    No step asks a Chinese question again of a name, so its second hop must be read here, however the ranker likes it.
    """
    led = [hit for hit in hits[:_LED] if hit.via and question.language != "en" and question.focus]
    hops = [hit for hit in led if all(term in fold(hit.text) for term in question.focus)][:1]
    liked = sorted(hits, key=lambda hit: (hit not in hops, -hit.signals.get("rank", 0.0), hit.via is None))
    first = list({hit.id: hit for hit in (*hits[: max(top - 2, 1)], *liked[:2], *hits)}.values())[:top]
    floor = max((log_odds(hit.signals.get("rank", 0.0)) for hit in first), default=0.0) - _FAR_BEHIND

    def is_worth_reading(hit: Hit) -> bool:
        needed = hit in hops or hit.signals.get("follow", 0) > 0.1 or "located" in hit.signals
        return needed or log_odds(hit.signals.get("rank", 1.0)) >= floor

    return list({hit.id: hit for hit in (*filter(is_worth_reading, first), *_buried(question, hits, corpus))}.values())


def _buried(question: Question, hits: Sequence[Hit], corpus: Corpus) -> list[Hit]:
    """The hit with the sentence that has most of the question. A ranker overlooks one that ends a long paragraph."""
    shares = {
        each: (coverage(question.weights, each.terms) + coverage(question.weights, each.placed_terms)) / 2
        for hit in hits[:_SKIMMED]
        for each in corpus.quotations(hit)
    }
    best = sorted(shares, key=lambda each: -shares[each])[:1]
    return [each.hit for each in best if shares[each] >= 1 / 2]


def judge(
    question: Question, hits: Sequence[Hit], top: int, corpus: Corpus, ranker: Ranker, reader: Reader | None
) -> list[Judged]:
    legible = [hit for hit in hits if all(model.reads(language(hit.text)) for model in (ranker, reader) if model)]
    if not any("rank" in hit.signals for hit in legible):  # No ranker has put those on the question's names first.
        legible.sort(key=lambda hit: not (hit.via or all(name in labelled(hit) for name in question.names)))
    readings = [Reading(hit, hits, question, corpus) for hit in shortlist(question, legible, top, corpus)]
    readings = [each for each in readings if each.quotations]
    passages = {each: each.reaching(_by_coverage(each, question)[0]) for each in readings}
    texts = [text for each in readings for text in (passages[each], each.label)]
    in_words = [each for each in readings if is_in_words(each.quotations)]  # A reader mixes up a table's figures.
    extracts = _read(question, in_words, reader) if reader else {}
    located = [_located(reading, extracts.get(reading, ()), question) for reading in readings]
    sentences = [
        {each: reading.before + in_context(each) for each in _likeliest(reading, spans, question)}
        for reading, spans in zip(readings, located, strict=True)
    ]
    texts = list(dict.fromkeys([*texts, *(text for each in sentences for text in each.values())]))
    odds = dict(zip(texts, map(log_odds, ranker.score(question.text, texts)), strict=True))
    return [
        Judged(
            reading=reading,
            rank=odds[passages[reading]],
            label_rank=odds[reading.label],
            sentences={each: odds[text] for each, text in own.items()},
            spans=spans,
            points_away=any(each.start < len(reading.before) for each in extracts.get(reading, ())[:1]),
        )
        for reading, own, spans in zip(readings, sentences, located, strict=True)
    ]


def _read(question: Question, readings: Sequence[Reading], reader: Reader) -> dict[Reading, list[Extract]]:
    """Each reading's spans, in its `text`. Two hits that are both needed are read as one text."""
    pair = [each for each in readings if each.partner]
    pair = pair if len(pair) == 2 else []
    alone = [each for each in readings if each not in pair]
    joined = "\n".join(each.own for each in pair)
    together, *others = reader.read(question.text, [joined, *(each.text for each in alone)])
    found = dict(zip(alone, others, strict=True))
    for reading, at in zip(pair, (0, joined.rfind(pair[1].own)) if pair else (), strict=True):
        shift = len(reading.before) - at
        own = (each for each in together if at <= each.start < at + len(reading.own))
        found[reading] = [each.replace(start=each.start + shift, end=each.end + shift) for each in own]
    return found


def _located(
    reading: Reading, extracts: Sequence[Extract], question: Question
) -> dict[Quotation, tuple[Found, Extract]]:
    """Each sentence's best span. One in a label goes with the sentence that has most of the question."""
    spans: dict[Quotation, tuple[Found, Extract]] = {}
    for extract in extracts:
        if found := reading.locate(extract.start, extract.end):
            spans.setdefault(found.quotation or _by_coverage(reading, question)[0], (found, extract))
    rows = _by_coverage(reading, question)[:SENTENCES] if reading.hit.kind == "table" else ()
    return {row: cells for row in rows if (cells := look_up(question, row))} | spans


def _likeliest(reading: Reading, spans: dict[Quotation, tuple[Found, Extract]], question: Question) -> list[Quotation]:
    chosen = {*_by_coverage(reading, question)[:SENTENCES], *spans}
    return [each for each in reading.quotations if each in chosen]


def _by_coverage(reading: Reading, question: Question) -> list[Quotation]:
    return sorted(
        reading.quotations, key=lambda each: 0.2 * (each.form == "fragment") - coverage(question.weights, each.terms)
    )
