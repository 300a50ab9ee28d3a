"""The last stage: reading the best hits for the answer, and saying how likely it is that they have one."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
from pydantic import Field

from leadline.core.errors import ModelError
from leadline.core.records import Hit
from leadline.core.text.language import language
from leadline.flow.fields import ModelName
from leadline.flow.processor import Context, Transform
from leadline.models.address import is_hosted
from leadline.models.base import ENGLISH_RANKER, Inference
from leadline.retrieval.answering.abbreviations import spelled_out
from leadline.retrieval.answering.cues import shows
from leadline.retrieval.answering.editions import Chances, pooled
from leadline.retrieval.answering.features import FEATURES, Judged, rows
from leadline.retrieval.answering.implied import implied, leading
from leadline.retrieval.answering.judging import judge
from leadline.retrieval.answering.near_misses import is_near_miss, of_the_version_asked
from leadline.retrieval.answering.parallels import PARALLEL, parallel
from leadline.retrieval.answering.question import Question, analyse
from leadline.retrieval.answering.rewording import reworded
from leadline.retrieval.answering.sifting import misleads, sifted
from leadline.retrieval.answering.subjects import is_of_a_stranger
from leadline.retrieval.answering.verifying import POSSIBLY, VERIFIED, Signs, best_guess
from leadline.retrieval.answering.weighed import Weighed, distinct
from leadline.retrieval.corpus import Corpus
from leadline.retrieval.network import Network
from leadline.retrieval.rank import as_named
from leadline.retrieval.relevance import ANSWER_FLOOR
from leadline.retrieval.tables.answers import with_tables

WEIGHTS = Path(__file__).parent / "answering" / "weights.json"
"""Fitted by benchmarks/fit_answer.py, and then fit_verify.py."""
_AT_BEST = 0.999
"""About the highest chance that an entailment model gives."""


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
        weighed = self._weighed(ctx, question, question, readable, corpus)
        bare, own = implied(query, [hit for hit in hits if hit.id in weighed], ctx.variables.get("named"), corpus)
        for id_, again in self._weighed(ctx, analyse(bare, corpus), question, own, corpus).items() if own else ():
            if not (again.is_near_miss or is_of_a_stranger(question, again.judged, again.judged.likeliest, corpus)):
                weighed[id_] = max(weighed[id_], again, key=lambda each: each.chance)
        if all(each.chance < ANSWER_FLOOR for each in weighed.values()):
            weighed |= _second_opinion(ctx, question, list(weighed.values()), hits[: self.top], corpus)
        editions = pooled([each.chances for each in weighed.values()], question, corpus)
        weighed = {id_: replace(weighed[id_], chances=chances) for id_, chances in zip(weighed, editions, strict=True)}
        hits = [weighed[hit.id].marked(hit) if hit.id in weighed else hit for hit in hits]
        candidates = [candidate for each in weighed.values() for candidate in each.candidates()]
        guessed = shows("yes_or_no", question.text) or shows("comparative", question.text)
        hits, candidates = leading({hit.id for hit in own}, hits, candidates)
        hits, candidates = with_tables(query, hits, [] if guessed else distinct(candidates), corpus, ctx.allowed)
        ctx.answer(candidates)
        return hits

    def _weighed(
        self, ctx: Context, question: Question, whole: Question, hits: Sequence[Hit], corpus: Corpus
    ) -> dict[str, Weighed]:
        """The hits that were read, by id. `question` may be a part of the `whole`, which decides on near misses."""
        judged, was_read = self._judged(ctx, question, hits, corpus)
        estimates = _chances(question, judged, was_read)
        sound = [sifted(question, *each, partial(_infer, ctx)) for each in zip(judged, estimates, strict=True)]
        kept = [after or before for before, after in zip(judged, sound, strict=True)]
        estimates = estimates if kept == judged else _chances(question, kept, was_read)
        return {
            each.reading.hit.id: Weighed(each, chances, not is_sound or is_near_miss(ctx.query, whole, each, corpus))
            for each, chances, is_sound in zip(kept, estimates, sound, strict=True)
        }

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
def shipped(head: str, features: tuple[str, ...] = FEATURES) -> Network:
    return Network(json.loads(WEIGHTS.read_bytes())[head], features)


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


def _second_opinion(
    ctx: Context, question: Question, weighed: Sequence[Weighed], hits: Sequence[Hit], corpus: Corpus
) -> dict[str, Weighed]:
    """The hit, if any, that answers after all. The entailment model is loaded only where it could say so."""
    infer = partial(_infer, ctx)
    if weighed and (sentence := parallel(ctx.query, (first := weighed[0].judged), hits, corpus, infer)):
        return {first.reading.hit.id: Weighed(first, {sentence: (PARALLEL, 1.0, 0.0)})}
    guess = best_guess(question, [each.judged for each in weighed])
    if not guess or weighed[guess.place].is_near_miss or not guess.can_be_verified:
        return {}
    if guess.may_be_of_a_stranger and is_of_a_stranger(question, guess.judged, guess.sentence, corpus):
        return {}

    def chance(entailment: float) -> float:
        return float(shipped("verified", Signs._fields).chances(np.array([guess.signs(entailment)], np.float32))[0])

    if chance(_AT_BEST) < VERIFIED or misleads(question, guess.judged, guess.sentence, infer):
        return {}
    if chance(infer(guess.premise, guess.claim).entailment) < VERIFIED:
        return {}
    return {guess.judged.reading.hit.id: Weighed(guess.judged, {guess.sentence: (POSSIBLY, 1.0, POSSIBLY)})}
