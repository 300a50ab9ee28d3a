"""The last stage: reading the best hits for the answer, and saying how likely it is that they have one."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import Field

from leadline.core.answers import Candidate
from leadline.core.errors import ModelError
from leadline.core.records import Hit, Span
from leadline.core.text.language import language
from leadline.core.text.names import name_key
from leadline.flow.fields import ModelName
from leadline.flow.processor import Context, Transform
from leadline.models.address import is_hosted
from leadline.models.base import ENGLISH_RANKER, Inference
from leadline.retrieval.answering.abbreviations import spelled_out
from leadline.retrieval.answering.cues import shows
from leadline.retrieval.answering.editions import Chances, pooled
from leadline.retrieval.answering.features import FEATURES, Judged, rows
from leadline.retrieval.answering.implied import implied, is_of_a_stranger, leading
from leadline.retrieval.answering.judging import judge
from leadline.retrieval.answering.near_misses import is_near_miss, of_the_version_asked
from leadline.retrieval.answering.parallels import PARALLEL, parallel
from leadline.retrieval.answering.question import Question, analyse
from leadline.retrieval.answering.reading import Found
from leadline.retrieval.answering.rewording import reworded
from leadline.retrieval.answering.sifting import sifted
from leadline.retrieval.corpus import Corpus
from leadline.retrieval.network import Network
from leadline.retrieval.rank import as_named
from leadline.retrieval.tables.answers import with_tables

WEIGHTS = Path(__file__).parent / "answering" / "weights.json"
"""Fitted by benchmarks/fit_answer.py."""
_NEAR_MISS = 0.4
"""What is left of the chance of a hit that lacks a key word of the question: never enough for an answer."""
_LONG_SHOT = 0.02
"""Below this chance a sentence is not marked, and words are not proposed."""


class Answer(Transform):
    """Reads the first hits with a question-answering model, and proposes the result's `answers`.

    Each hit that it reads gets the signal `answer`, the chance that it answers the query, and as its `spans` the
    sentences that may. Text that the model cannot read is judged by a multilingual ranker alone. A table is read whole,
    in code, for cells and for what can be computed from them. The order of the hits stays, except that those with an
    answer's cells come first. It does nothing if the flow's variable `answer` is false.
    """

    reads_node = False

    model: ModelName | None = None
    """The question-answering model, by hub name or folder. Unset, it is the `qa_model` setting."""
    top: int = Field(4, ge=1, le=20)
    """How many hits it reads. It adds a later hit if one of its sentences has more of the query than any of theirs."""

    def process(self, ctx: Context, hits: Sequence[Hit]) -> Sequence[Hit]:
        if not hits or ctx.variables.get("answer") is False:
            return hits
        if defined := spelled_out(ctx.query, hits):
            ctx.answer(defined[1:])
            return [defined[0] if hit.id == defined[0].id else hit for hit in hits]
        corpus = Corpus(ctx.services, ctx.scope)
        readable = of_the_version_asked(ctx.query, [as_named(hit, ctx.variables) for hit in hits], corpus)
        query = reworded(ctx.query, readable[: self.top], corpus)
        question = analyse(query, corpus)
        judged, estimates, sound = self._estimated(ctx, question, readable, corpus)
        left = [
            1.0 if each in sound and not is_near_miss(ctx.query, question, each, corpus) else _NEAR_MISS
            for each in judged
        ]
        places = {each.reading.hit.id: at for at, each in enumerate(judged)}
        bare, own = implied(query, [hit for hit in hits if hit.id in places], ctx.variables.get("named"), corpus)
        for each, chances in self._again(ctx, question, bare, own, corpus):
            at = places[each.reading.hit.id]
            if max(chances.values())[0] > left[at] * max(estimates[at].values())[0]:
                judged[at], estimates[at], left[at] = each, chances, 1.0
        known, read, candidates = {hit.id: hit for hit in hits}, {}, []
        passages = [share * chance for share, its in zip(left, estimates, strict=True) for chance, _, _ in its.values()]
        if judged and max(passages) < PARALLEL:
            with suppress(ModelError):  # Without the entailment model, the hit stays the near miss that it seems.
                if sentence := parallel(ctx.query, judged[0], hits[: self.top], corpus, ctx.services.models):
                    estimates[0], left[0] = {sentence: (PARALLEL, 1.0, 0.0)}, 1.0
        for each, chances, share in zip(judged, pooled(estimates, question, corpus), left, strict=True):
            hit = known[each.reading.hit.id]
            answers, origin = share * max(passage for passage, _, _ in chances.values()), hit.start or 0
            spans = [Span(origin + q.start, origin + q.end, chance) for q, (_, chance, _) in chances.items()]
            best = max(span.score for span in spans)
            read[hit.id] = hit.replace(
                signals=hit.signals | {"answer": answers},
                spans=tuple(span for span in spans if span.score >= min(best, _LONG_SHOT)),
            )
            candidates += [
                _candidate(found, hit, min(chances[q][2], answers))
                for q, (found, _) in each.spans.items()
                if found.quotation and q in chances
            ]
        guessed = shows("yes_or_no", question.text) or shows("comparative", question.text)
        hits, candidates = leading({hit.id for hit in own}, [read.get(hit.id, hit) for hit in hits], candidates)
        hits, candidates = with_tables(query, hits, [] if guessed else _distinct(candidates), corpus, ctx.allowed)
        ctx.answer(candidates)
        return hits

    def _again(
        self, ctx: Context, question: Question, bare: str, hits: Sequence[Hit], corpus: Corpus
    ) -> Iterator[tuple[Judged, Chances]]:
        """The hits as answers to the question without its file's name, but for near misses of the whole question."""
        judged, estimates, sound = self._estimated(ctx, analyse(bare, corpus), hits, corpus) if hits else ([], [], [])
        for each, chances in zip(judged, estimates, strict=True):
            if each in sound and not (
                is_near_miss(ctx.query, question, each, corpus) or is_of_a_stranger(question, each, corpus)
            ):
                yield each, chances

    def _estimated(
        self, ctx: Context, question: Question, hits: Sequence[Hit], corpus: Corpus
    ) -> tuple[list[Judged], list[Chances], list[Judged]]:
        """The hits as judged, their chances, and those of them that do not owe these to a misleading sentence."""
        judged, was_read = self._judged(ctx, question, hits, corpus)
        estimates = _chances(question, judged, was_read)
        sound = [sifted(question, *each, partial(_infer, ctx)) for each in zip(judged, estimates, strict=True)]
        kept = [after or before for before, after in zip(judged, sound, strict=True)]
        return kept, estimates if kept == judged else _chances(question, kept, was_read), list(filter(None, sound))

    def _judged(
        self, ctx: Context, question: Question, hits: Sequence[Hit], corpus: Corpus
    ) -> tuple[list[Judged], bool]:
        """What the models made of the hits, and whether the reader was among them."""
        models, named = ctx.services.models, ctx.services.settings.ranker
        languages = {question.language, language(hits[0].text)}
        # A rerank service would charge for every sentence, on a scale of its own.
        ranker = models.ranker_for(*languages, name=ENGLISH_RANKER if is_hosted(named) else named)
        if "other" in languages and not self.model:
            ctx.warn("No question-answering model reads this language, so a near miss may pass for an answer.")
        try:
            if (self.model or languages == {"en"}) and all(map((reader := models.reader(self.model)).reads, languages)):
                return judge(question, hits, self.top, corpus, ranker, reader), True
        except ModelError as error:
            judged = judge(question, hits, self.top, corpus, ranker, None)  # It fails again if the ranker is at fault.
            ctx.warn(f"The hits were judged without the question-answering model. {error}", degraded=True)
            return judged, False
        return judge(question, hits, self.top, corpus, ranker, None), False


@cache
def shipped(head: str) -> Network:
    return Network(json.loads(WEIGHTS.read_bytes())[head], FEATURES)


def _chances(question: Question, judged: Sequence[Judged], was_read: bool) -> list[Chances]:
    table = np.array(rows(question, judged), np.float32).reshape(-1, len(FEATURES))
    heads = ("passage", "sentence", "span") if was_read else ("unread passage", "unread sentence", "unread span")
    chances = zip(*(shipped(head).chances(table).tolist() for head in heads), strict=True)
    return [{quotation: next(chances) for quotation in each.sentences} for each in judged]


def _infer(ctx: Context, premise: str, claim: str) -> Inference:
    try:
        return ctx.services.models.entailer("en").infer(premise, claim)
    except ModelError as error:
        ctx.warn(f"A sentence in other words than the question's was taken for a near miss. {error}", degraded=True)
        return Inference(entailment=0.0, neutral=1.0, contradiction=0.0)


def _candidate(found: Found, hit: Hit, confidence: float) -> Candidate:
    start, end = ((hit.start or 0) + at for at in (found.start, found.end))
    kind: Literal["span", "cell"] = "cell" if found.is_cell else "span"
    return Candidate(text=found.text, kind=kind, confidence=round(confidence, 3), hit=hit.id, start=start, end=end)


def _distinct(candidates: Sequence[Candidate]) -> list[Candidate]:
    best: dict[str, Candidate] = {}
    for candidate in sorted(candidates, key=lambda each: -each.confidence):
        best.setdefault(name_key(candidate.text), candidate)
    return [candidate for candidate in best.values() if candidate.confidence >= _LONG_SHOT]
