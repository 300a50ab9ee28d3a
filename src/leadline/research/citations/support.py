"""Whether evidence supports a claim: by their likeness, by an entailment model, and by the claim's figures."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from leadline.core.errors import ModelError
from leadline.core.events import Warned
from leadline.core.records import Record
from leadline.core.text.language import language
from leadline.core.text.sentences import sentence_spans
from leadline.core.text.words import content_terms
from leadline.flow.services import Services
from leadline.models.address import is_hosted
from leadline.models.base import Entailer, Inference, Ranker
from leadline.research.citations.figures import missing_figures
from leadline.research.citations.records import Verdict
from leadline.retrieval.rank import log_odds

SENTENCES = 4
"""A claim may draw on this many sentences. With more, a long page would support any claim made of its words."""
WEAK = 0.5
RANKER_SHARE = 0.5
"""On WiCE any share from 0.3 to 0.7 separates claims better than either measure alone."""
RANKER_RANGE = 10.0
"""The log-odds that count as certain, either way."""
BIAS, LIKENESS, ENTAILMENT = -2.7, 6.2, 0.57
"""A logistic regression, fitted on every other claim of WiCE and SciFact. The bias passes four true ones in five."""
SHORT_CLAIM = 8
"""In terms. Entailment models learn from short hypotheses, so their word on a longer claim counts for less."""
CONTRADICTS = 0.8
"""The chance of contradiction that makes a verdict. A claim is only unsupported between a half and this."""
RULED_OUT = 0.003
"""With less chance of entailment than this, a claim adds something of its own, however alike the words are."""
DOUBTED = 0.45
"""What is left of the score of a claim that has a missing figure, or that the model rejects: less than `WEAK`."""
PASSAGE_CHARACTERS = 1200
PARAPHRASE = 0.8
"""A paraphrase's words may pick the wrong sentences, so a passage is read whole too. It must entail this surely."""
FOREIGN_WINDOWS = 12
"""No words show where evidence in another language bears on a claim, so it is read in turn, up to this many parts."""


class Support(Record, frozen=True):
    """`support` runs from 0 to 1, and is `weak` under a half. `missing` has the figures that the evidence lacks.

    An `unchecked` claim is scored by likeness alone, and across languages not at all.
    """

    support: float | None
    weak: bool
    missing: tuple[str, ...] = ()
    verdict: Verdict = "unchecked"


@dataclass(frozen=True, eq=False)
class Sentence:
    """A sentence of a text, by its offsets."""

    start: int
    end: int
    text: str
    terms: frozenset[str]

    @classmethod
    def of(cls, text: str, start: int = 0, end: int = 0) -> "Sentence":
        return cls(start, end, text, frozenset(content_terms(text)))


def sentences(text: str) -> list[Sentence]:
    return [Sentence.of(text[start:end], start, end) for start, end in sentence_spans(text)]


def cover(claim: str, offered: Sequence[Sentence], label: str = "") -> tuple[float, list[Sentence]]:
    """The share of the claim's terms in the label and the few sentences that hold most, and those, best first."""
    wanted = set(content_terms(claim))
    left = wanted - set(content_terms(label))
    chosen: list[Sentence] = []
    while offered and len(chosen) < SENTENCES:
        best = max(offered, key=lambda each: (len(each.terms & left), len(each.terms & wanted)))
        if not best.terms & (left if chosen else wanted):
            break
        chosen.append(best)
        left -= best.terms
    return 1 - len(left) / len(wanted) if wanted else 0.0, chosen


def backing(claim: str, offered: Sequence[Sentence]) -> list[Sentence]:
    """The sentences that hold a claim's words, best first. After the best, one word alone is chance."""
    left, kept = set(content_terms(claim)), list[Sentence]()
    for sentence in cover(claim, sorted(offered, key=lambda each: len(each.terms)))[1]:
        if not kept or len(sentence.terms & left) > 1:
            kept.append(sentence)
        left -= sentence.terms
    return kept


class Scorer:
    """It goes on without a model that cannot be had, and `faults` says so."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self.faults: dict[str, Warned] = {}

    def judge(self, claim: str, evidence: Sequence[Sentence], label: str = "") -> tuple[Support, Sequence[Sentence]]:
        """The verdict, and the sentences that it rests on. `label` places the evidence, as its titles do. It blocks."""
        if same := [each for each in evidence if each.terms and each.text.rstrip(".。") == claim.rstrip(".。")]:
            return Support(1.0, False, verdict="supported"), same[:1]
        whole = _premise(label, evidence)
        missing = tuple(max(figure, key=len) for figure in missing_figures(claim, whole))
        share, chosen = cover(claim, evidence, label)
        if evidence and all(language(each.text) != language(claim) for each in chosen or evidence) and share < WEAK:
            return self._across_languages(claim, evidence, label, missing)
        short = len(whole) <= PASSAGE_CHARACTERS
        if not (chosen := sorted(chosen, key=evidence.index) or list(evidence if short else ())):
            return Support(0.0, True, missing, "unsupported"), ()
        premise = _premise(label, chosen)
        likeness = self._likeness(claim, premise, share)
        if not (model := self._entailer(claim, premise)):
            return _support(likeness, missing, None), chosen
        inference = model.infer(premise, claim)
        # The models also call two texts contradictory if they are merely about different things.
        result = _support(_score(claim, likeness, inference), missing, inference, related=likeness >= WEAK)
        if result.weak and short and (again := model.infer(whole, claim)).entailment >= PARAPHRASE:
            result = _support(again.entailment, missing, again)
        return result, chosen

    def _across_languages(
        self, claim: str, evidence: Sequence[Sentence], label: str, missing: tuple[str, ...]
    ) -> tuple[Support, Sequence[Sentence]]:
        unchecked = Support(None, bool(missing), missing, "unsupported" if missing else "unchecked")
        if not (model := self._entailer(claim, *(each.text for each in evidence))):
            return unchecked, ()
        windows = [evidence[at : at + SENTENCES] for at in range(0, max(len(evidence) - 1, 1), SENTENCES - 1)]
        read = []
        for window in windows[:FOREIGN_WINDOWS]:
            inference = model.infer(_premise(label, window), claim)
            if inference.entailment >= WEAK:
                return _support(inference.entailment, missing, inference), window
            read.append((inference, window))
        if len(windows) > FOREIGN_WINDOWS:
            return unchecked, ()
        inference, window = max(read, key=lambda each: each[0].contradiction)
        return _support(inference.entailment, missing, inference), window

    def _likeness(self, claim: str, premise: str, share: float) -> float:
        if not ((ranker := self._ranker()) and ranker.reads(language(claim))):
            return share
        [relevance] = ranker.score(claim, [premise])
        judged = min(max(0.5 + log_odds(relevance) / RANKER_RANGE / 2, 0), 1)
        return share + RANKER_SHARE * (judged - share)

    def _ranker(self) -> Ranker | None:
        # A rerank service would charge for every claim, on a scale of its own.
        if "ranker" in self.faults or is_hosted(self._services.settings.ranker):
            return None
        try:
            return self._services.models.ranker()
        except ModelError as error:
            self.faults["ranker"] = Warned(f"Support was scored without the cross-encoder. {error}")
            return None

    def _entailer(self, *texts: str) -> Entailer | None:
        languages = sorted(set(map(language, texts)))
        if (key := " ".join(languages)) in self.faults:
            return None
        try:
            return self._services.models.entailer(*languages)
        except ModelError as error:
            message = f"Claims were not checked for contradiction, only for their words and figures. {error}"
            self.faults[key] = Warned(message, "unchecked_claims")
            return None


def _premise(label: str, evidence: Sequence[Sentence]) -> str:
    return " ".join([f"{label}:"] * bool(label) + [each.text for each in evidence])


def _score(claim: str, likeness: float, inference: Inference) -> float:
    say = SHORT_CLAIM / max(len(set(content_terms(claim))), SHORT_CLAIM)
    leaning = say * math.log(inference.entailment / inference.contradiction)
    return 1 / (1 + math.exp(-(BIAS + LIKENESS * likeness + ENTAILMENT * leaning)))


def _support(score: float, missing: tuple[str, ...], inference: Inference | None, related: bool = True) -> Support:
    against = inference.contradiction if inference else 0.0
    rejected = inference and (against >= WEAK or inference.entailment < RULED_OUT)
    score = round(score * (DOUBTED if missing or rejected else 1), 3)
    verdict: Verdict = "unsupported" if score < WEAK else "supported" if inference else "unchecked"
    return Support(score, score < WEAK, missing, "contradicted" if related and against >= CONTRADICTS else verdict)
